"""Builds a report's HTML page from its tables, charts and text."""

import re
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from importlib import resources
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote

from omi_sim.render.layout import Block, Code, Illustration, TextTable
from omi_sim.render.tables import csv_bytes

if TYPE_CHECKING:
    from omi_sim.render.canvas import Chart

_WIDE_INCHES = 5.5
_MOST_ROWS_IN_SIGHT = 20  # a longer table scrolls under its header
_CLASSES = {"<": "", ">": ' class="right"', TextTable.PROSE: ' class="prose"'}


class _Html(NamedTuple):
    """Holds a piece of HTML. If it has a title, the table of contents links to it."""

    html: str
    title: str = ""


def _paragraphs(texts: Iterable[str], attributes: str = "") -> str:
    return "".join(f"<p{attributes}>{escape(text)}</p>\n" for text in texts)


def _heading(title: str) -> str:
    return f"<h3>{escape(title)}</h3>\n" if title else ""


def _row(table: TextTable, cells: Sequence[str] | str, is_header: bool = False) -> str:
    names, aligns = table.name_columns, table.alignments
    shown = [n for n, align in enumerate(aligns) if n >= names and align != TextTable.PICTURE]
    if isinstance(cells, str):
        heading = f'<th class="heading" colspan="{len(shown) + 1}"><div>{escape(cells)}</div></th>'
        return f"<tr>{heading}</tr>\n"
    scope, cell = ("col", "<th{}><div>{}</div></th>") if is_header else ("row", "<td{}>{}</td>")
    name = escape(" ".join(cells[:names]))
    rest = "".join(cell.format(_CLASSES[aligns[n]], escape(cells[n])) for n in shown)
    return f'<tr><th class="name" scope="{scope}"><div>{name}</div></th>{rest}</tr>\n'


def _block(block: Block) -> _Html:
    if isinstance(block, Code):
        return _Html(f"<pre>{escape(block)}</pre>\n")
    if isinstance(block, str):
        return _Html(_paragraphs([block]))
    if isinstance(block, Illustration):
        return _Html(f"{_heading(block.title)}{block.draw()}\n", block.title)
    table = block.on_page or block
    body = "".join(_row(table, cells) for cells in table.rows)
    classes = "scroll long" if block.on_page and len(table.rows) > _MOST_ROWS_IN_SIGHT else "scroll"
    heading = _heading(table.title)
    head, notes = _row(table, table.header, True), _paragraphs(table.notes, ' class="note"')
    grid = f"<table>\n<thead>{head}</thead>\n<tbody>{body}</tbody></table>"
    # For print, the style sheet shrinks the text until this many letters fit across the page.
    frame = f'class="{classes}" tabindex="0" style="--letters:{table.width}"'
    return _Html(f"{heading}<div {frame}>{grid}</div>\n{notes}", table.title)


def html_of(*blocks: Block) -> str:
    return "".join(_block(block).html for block in blocks)


def folded(summary: str, html: str) -> str:
    """Returns HTML that stays out of sight until its summary is clicked."""
    return f"<details><summary>{escape(summary)}</summary>\n{html}</details>\n"


def _figure(name: str, chart: "Chart") -> _Html:
    title, file = escape(chart.title), re.sub(r"\W+", "_", name)
    drawing = chart.to_svg().replace("<svg", f'<svg role="img" aria-label="{title}"', 1)
    data = csv_bytes(chart.data.columns, chart.data.itertuples(index=False))
    address = "data:text/csv;charset=utf-8," + quote(data, safe=",")
    link = f'<a class="data" download="{escape(file)}.csv" href="{address}">Data (CSV)</a>'
    wide = ' class="wide"' if chart.get_figwidth() > _WIDE_INCHES else ""
    caption = f"<figcaption>{title} {link}</figcaption>"
    return _Html(f"<figure{wide}>{caption}{drawing}</figure>\n", chart.title)


def _contents(parts: dict[str, list[_Html]]) -> str:
    items = ""
    for heading, blocks in parts.items():
        links = "".join(
            f'<li><a href="#{_anchor(heading)}-{number}">{escape(block.title)}</a></li>'
            for number, block in enumerate(blocks)
            if block.title
        )
        link = f'<a href="#{_anchor(heading)}">{heading}</a>'
        items += f"<li>{folded(heading, f'<ul>{links}</ul>') if links else link}</li>\n"
    return f"<nav><h2>Contents</h2>\n<ul>\n{items}</ul></nav>\n"


def _anchor(heading: str) -> str:
    return heading.lower().replace(" ", "-")


def _part(heading: str, blocks: list[_Html]) -> str:
    anchor = _anchor(heading)
    body = ""
    for number, (html, title) in enumerate(blocks):
        # The id goes on the block's own first tag, since a wrapper would break the grid of charts.
        body += re.sub(r"^<\w+", rf'\g<0> id="{anchor}-{number}"', html) if title else html
    layout = ' class="charts"' if body.startswith("<figure") else ""
    return f'<h2 id="{anchor}">{heading}</h2>\n<div{layout}>\n{body}</div>\n'


def fragment(
    title: str,
    answer: Sequence[Block],
    warnings: Sequence[str],
    first: Mapping[str, Sequence[Block]],
    charts: "dict[str, Chart]",
    details: Mapping[str, Sequence[Block]],
) -> str:
    """Returns a report's HTML: the answer, what must come `first`, the charts and the details."""
    parts = {heading: list(map(_block, blocks)) for heading, blocks in first.items()}
    parts["Figures"] = [_figure(*each) for each in charts.items()]
    parts |= {heading: list(map(_block, blocks)) for heading, blocks in details.items()}
    style = resources.files(__package__).joinpath("report.css").read_text(encoding="utf-8")
    parts = {heading: blocks for heading, blocks in parts.items() if blocks}
    return (
        f'<div class="omi"><style>{style}</style>\n<h1>{escape(title)}</h1>\n'
        + html_of(*answer)
        + _paragraphs((f"Warning: {warning}" for warning in warnings), ' class="warning"')
        + _contents(parts)
        + "".join(_part(*each) for each in parts.items())
        + "</div>\n"
    )


def document(title: str, body: str, head: str = "") -> str:
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(title)}</title>\n{head}</head>\n<body>\n{body}</body>\n</html>\n"
    )
