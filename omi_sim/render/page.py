"""Builds a report's HTML page from its tables, charts and text."""

import re
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote

from omi_sim.render.layout import Block, Code, TextTable
from omi_sim.render.tables import csv_bytes

if TYPE_CHECKING:
    from omi_sim.render.canvas import Chart

# Every rule is under .omi, so that the same HTML can be shown inside a notebook.
_STYLE = """
.omi { font: 16px/1.5 system-ui, sans-serif; color: #1a1a1a; background: #fff; max-width: 66rem;
  margin: 0 auto; padding: 0.5rem 0.8rem 2rem; overflow-wrap: anywhere; }
.omi h1 { font-size: 1.5rem; line-height: 1.2; }
.omi h2 { font-size: 1.2rem; margin-top: 2rem; border-bottom: 1px solid #ddd; }
.omi p { max-width: 46rem; }
.omi .note, .omi .data, .omi nav ul ul { font-size: 0.85rem; }
.omi .note { color: #444; }
.omi .warning { border-left: 4px solid #1a1a1a; padding-left: 0.8rem; }
.omi nav ul { margin: 0; padding-left: 1.2rem; list-style: none; }
.omi nav summary { margin-left: -1rem; }
.omi .charts { display: grid; gap: 1.5rem 2rem; align-items: start;
  grid-template-columns: repeat(auto-fit, minmax(min(26rem, 100%), 1fr)); }
.omi figure { margin: 0; min-width: 0; }
.omi figure.wide { grid-column: 1 / -1; }
.omi figcaption, .omi h3 { font-size: 1rem; font-weight: 600; margin: 0.3rem 0; }
.omi h3 { margin-top: 1.5rem; }
.omi .data { font-weight: 400; white-space: nowrap; }
.omi svg { width: 100%; max-width: 32rem; height: auto; }
.omi .wide svg { max-width: 56rem; }
.omi .scroll { overflow-x: auto; }
.omi .scroll.long { max-height: 85vh; }
.omi table { border-collapse: separate; border-spacing: 0; font-size: 0.9rem;
  font-variant-numeric: tabular-nums; }
.omi th, .omi td { padding: 0.15rem 0.5rem; white-space: pre; text-align: left;
  vertical-align: top; background: #fff; }
.omi .right { text-align: right; }
.omi .prose { white-space: pre-wrap; }
.omi tbody tr:nth-child(even) > * { background: #f4f4f4; }
.omi thead th { position: sticky; top: 0; z-index: 1; vertical-align: bottom;
  border-bottom: 1px solid #888; }
.omi .name { position: sticky; left: 0; border-right: 1px solid #ddd; }
.omi thead .name { z-index: 2; }
.omi tbody .name { font-weight: 400; }
.omi .name div, .omi thead div { width: max-content; max-width: min(24rem, 34vw);
  white-space: pre-wrap; }
.omi thead div { max-width: min(9rem, 30vw); }
.omi thead .right div { margin-left: auto; }
.omi .heading div { position: sticky; left: 0.5rem; width: max-content; max-width: 90vw;
  white-space: pre-wrap; padding-top: 0.4rem; }
.omi pre { background: #f4f4f4; padding: 0.6rem; white-space: pre-wrap; }
"""

_WIDE_INCHES = 5.5
_MOST_ROWS_IN_SIGHT = 20  # a longer table scrolls under its header
_CLASSES = {"<": "", ">": ' class="right"', TextTable.PROSE: ' class="prose"'}


class _Html(NamedTuple):
    """Holds a piece of HTML. If it has a title, the table of contents links to it."""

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


def _block(block: Block) -> _Html:
    if isinstance(block, Code):
        return _Html(f"<pre>{escape(block)}</pre>\n")
    if isinstance(block, str):
        return _Html(_paragraphs([block]))
    table = block.on_page or block
    body = "".join(_row(table, cells) for cells in table.rows)
    classes = "scroll long" if block.on_page and len(table.rows) > _MOST_ROWS_IN_SIGHT else "scroll"
    heading = f"<h3>{escape(table.title)}</h3>\n" if table.title else ""
    head, notes = _row(table, table.header, True), _paragraphs(table.notes, ' class="note"')
    grid = f"<table>\n<thead>{head}</thead>\n<tbody>{body}</tbody></table>"
    return _Html(f'{heading}<div class="{classes}">{grid}</div>\n{notes}', table.title)


def _figure(name: str, chart: "Chart") -> _Html:
    title, file = escape(chart.title), re.sub(r"\W+", "_", name)
    drawing = chart.to_svg().replace("<svg", f'<svg role="img" aria-label="{title}"', 1)
    address = "data:text/csv;charset=utf-8," + quote(csv_bytes(chart.data), safe=",")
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
        inner = f"<details><summary>{link}</summary><ul>{links}</ul></details>" if links else link
        items += f"<li>{inner}</li>\n"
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
    charts: "dict[str, Chart]",
    details: Mapping[str, Sequence[Block]],
) -> str:
    """Returns a report's HTML: the answer, the charts, and the details under their headings."""
    parts = {"Figures": [_figure(*each) for each in charts.items()]}
    parts |= {heading: list(map(_block, blocks)) for heading, blocks in details.items()}
    parts = {heading: blocks for heading, blocks in parts.items() if blocks}
    return (
        f'<div class="omi"><style>{_STYLE}</style>\n<h1>{escape(title)}</h1>\n'
        + "".join(_block(block).html for block in answer)
        + _paragraphs((f"Warning: {warning}" for warning in warnings), ' class="warning"')
        + _contents(parts)
        + "".join(_part(*each) for each in parts.items())
        + "</div>\n"
    )


def document(title: str, body: str) -> str:
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(title)}</title>\n</head>\n<body>\n{body}</body>\n</html>\n"
    )
