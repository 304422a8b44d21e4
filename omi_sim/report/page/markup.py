"""A result as HTML that needs nothing else: no script, font or image to fetch."""

import re
from collections.abc import Iterable, Sequence
from html import escape
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote

from omi_sim.report.page.style import STYLE
from omi_sim.report.tables.rows import csv_bytes
from omi_sim.report.terminal.layout import Code, Section, TextTable

if TYPE_CHECKING:
    from omi_sim.report.page.canvas import Chart

_WIDE_INCHES = 5.5
_MOST_ROWS_IN_SIGHT = 20  # a longer table scrolls under its header
_CLASSES = {"<": "", ">": ' class="right"', TextTable.PROSE: ' class="prose"'}


class Page(NamedTuple):
    """What a page holds, in order."""

    title: str
    answer: Sequence[Section]
    warnings: Sequence[str]
    charts: "dict[str, Chart]"
    sections: Sequence[Section]
    meanings: Sequence[Section]
    closing: Sequence[str]
    command: str


class _Block(NamedTuple):
    """Some HTML. With a title, it has a place in the contents."""

    html: str
    title: str = ""


def _paragraphs(texts: Iterable[str], attributes: str = "") -> str:
    return "".join(f"<p{attributes}>{escape(text)}</p>\n" for text in texts)


def _row(table: TextTable, cells: Sequence[str] | str, is_header: bool = False) -> str:
    names = table.name_columns
    shown = [n for n, side in enumerate(table.sides) if n >= names and side != TextTable.PICTURE]
    if isinstance(cells, str):
        heading = f'<th class="heading" colspan="{len(shown) + 1}"><div>{escape(cells)}</div></th>'
        return f"<tr>{heading}</tr>\n"
    scope, cell = ("col", "<th{}><div>{}</div></th>") if is_header else ("row", "<td{}>{}</td>")
    name = escape(" ".join(cells[:names]))
    rest = "".join(cell.format(_CLASSES[table.sides[n]], escape(cells[n])) for n in shown)
    return f'<tr><th class="name" scope="{scope}"><div>{name}</div></th>{rest}</tr>\n'


def _section(section: Section) -> _Block:
    if isinstance(section, Code):
        return _Block(f"<pre>{escape(section)}</pre>\n")
    if isinstance(section, str):
        return _Block(_paragraphs([section]))
    table = section.on_page or section
    body = "".join(_row(table, cells) for cells in table.rows)
    classes = "scroll" + " long" * (len(table.rows) > _MOST_ROWS_IN_SIGHT and bool(section.on_page))
    return _Block(
        f"<h3>{escape(table.title)}</h3>\n" * bool(table.title)
        + f'<div class="{classes}"><table>\n<thead>{_row(table, table.header, True)}</thead>\n'
        + f"<tbody>{body}</tbody></table></div>\n"
        + _paragraphs(table.notes, ' class="note"'),
        table.title,
    )


def _figure(name: str, chart: "Chart") -> _Block:
    title, file = escape(chart.title), re.sub(r"\W+", "_", name)
    drawing = chart.to_svg().replace("<svg", f'<svg role="img" aria-label="{title}"', 1)
    address = "data:text/csv;charset=utf-8," + quote(csv_bytes(chart.data), safe=",")
    link = f'<a class="data" download="{escape(file)}.csv" href="{address}">Data (CSV)</a>'
    wide = ' class="wide"' if chart.get_figwidth() > _WIDE_INCHES else ""
    caption = f"<figcaption>{title} {link}</figcaption>"
    return _Block(f"<figure{wide}>{caption}{drawing}</figure>\n", chart.title)


def _contents(parts: dict[str, list[_Block]]) -> str:
    items = ""
    for heading, blocks in parts.items():
        links = "".join(
            f'<li><a href="#{_anchor(heading)}-{number}">{escape(block.title)}</a></li>'
            for number, block in enumerate(blocks)
            if block.title
        )
        link = f'<a href="#{_anchor(heading)}">{heading}</a>'
        inner = f"<details><summary>{link}</summary><ul>{links}</ul></details>" if links else link
        items += f"<li>{inner}</li>\n"
    return f"<nav><h2>Contents</h2>\n<ul>\n{items}</ul></nav>\n"


def _anchor(heading: str) -> str:
    return heading.lower().replace(" ", "-")


def _part(heading: str, blocks: list[_Block]) -> str:
    anchor = _anchor(heading)
    body = "".join(
        # The anchor goes on a titled block's own first tag, which a grid of charts must see.
        re.sub(r"^<\w+", rf'\g<0> id="{anchor}-{number}"', block.html)
        if block.title
        else block.html
        for number, block in enumerate(blocks)
    )
    layout = ' class="charts"' if body.startswith("<figure") else ""
    return f'<h2 id="{anchor}">{heading}</h2>\n<div{layout}>\n{body}</div>\n'


def fragment(page: Page) -> str:
    """The answer first; then the detail; and last, how to get the same again."""
    again = f"{_paragraphs(page.closing)}<pre>{escape(page.command)}</pre>\n"
    parts = {
        "Figures": [_figure(*each) for each in page.charts.items()],
        "Tables": list(map(_section, page.sections)),
        "What the words mean": list(map(_section, page.meanings)),
        "To make this page again": [_Block(again)],
    }
    parts = {heading: blocks for heading, blocks in parts.items() if blocks}
    return (
        f'<div class="omi"><style>{STYLE}</style>\n<h1>{escape(page.title)}</h1>\n'
        + "".join(_section(section).html for section in page.answer)
        + _paragraphs((f"Warning: {warning}" for warning in page.warnings), ' class="warning"')
        + _contents(parts)
        + "".join(_part(*each) for each in parts.items())
        + "</div>\n"
    )


def document(title: str, body: str) -> str:
    """A whole page around a fragment."""
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(title)}</title>\n</head>\n<body>\n{body}</body>\n</html>\n"
    )
