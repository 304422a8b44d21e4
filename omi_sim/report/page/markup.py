"""A result as HTML that needs nothing else: no script, font or image to fetch."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import TYPE_CHECKING

from omi_sim.report.terminal.layout import TextTable

if TYPE_CHECKING:
    from omi_sim.report.page.canvas import Chart

# Every rule is under .omi, so that the same HTML can sit in a notebook.
_STYLE = """
.omi { font: 16px/1.5 system-ui, sans-serif; color: #1a1a1a; background: #fff; max-width: 66rem;
  margin: 0 auto; padding: 0.5rem 0.8rem 2rem; overflow-wrap: anywhere; }
.omi h1 { font-size: 1.6rem; line-height: 1.2; }
.omi h2 { font-size: 1.2rem; margin-top: 2rem; border-bottom: 1px solid #ddd; }
.omi p { max-width: 46rem; }
.omi .warning { border-left: 4px solid #D55E00; padding-left: 0.8rem; }
.omi .charts { display: grid; gap: 1.5rem 2rem; align-items: start;
  grid-template-columns: repeat(auto-fit, minmax(min(26rem, 100%), 1fr)); }
.omi figure { margin: 0; min-width: 0; }
.omi figure.wide { grid-column: 1 / -1; }
.omi figcaption, .omi h3 { font-size: 1rem; font-weight: 600; margin: 0.3rem 0; }
.omi h3 { margin-top: 1.5rem; }
.omi svg { width: 100%; max-width: 32rem; height: auto; }
.omi .wide svg { min-width: 44rem; max-width: 56rem; }
.omi .scroll { overflow-x: auto; }
.omi table { border-collapse: collapse; font-size: 0.9rem; font-variant-numeric: tabular-nums; }
.omi th, .omi td { padding: 0.15rem 0.6rem; white-space: pre; text-align: left; }
.omi .right { text-align: right; }
.omi th { border-bottom: 1px solid #888; }
.omi tbody tr:nth-child(even) { background: #f4f4f4; }
.omi pre { background: #f4f4f4; padding: 0.6rem; white-space: pre-wrap; }
"""
_WIDE_INCHES = 5.5


def _paragraphs(texts: Iterable[str], attributes: str = "") -> str:
    return "".join(f"<p{attributes}>{escape(text)}</p>\n" for text in texts)


def _table(table: TextTable) -> str:
    shown = [column for column, side in enumerate(table.sides) if side != TextTable.PICTURE]

    def row(cells: Sequence[str], tag: str) -> str:
        classes = {"<": "", ">": ' class="right"'}
        return (
            "<tr>"
            + "".join(f"<{tag}{classes[table.sides[n]]}>{escape(cells[n])}</{tag}>" for n in shown)
            + "</tr>\n"
        )

    body = "".join(row(cells, "td") for cells in table.rows)
    return (
        f'<h3>{escape(table.title)}</h3>\n<div class="scroll"><table>\n'
        f"<thead>{row(table.header, 'th')}</thead>\n<tbody>{body}</tbody></table></div>\n"
        + _paragraphs(table.notes)
    )


def _figure(chart: "Chart") -> str:
    title = escape(chart.title)
    drawing = chart.to_svg().replace("<svg", f'<svg role="img" aria-label="{title}"', 1)
    wide = ' class="wide"' if chart.get_figwidth() > _WIDE_INCHES else ""
    caption = f"<figcaption>{title}</figcaption>"
    return f'<figure{wide}>{caption}<div class="scroll">{drawing}</div></figure>\n'


def fragment(
    title: str,
    findings: list[str],
    warnings: list[str],
    charts: Iterable["Chart"],
    sections: Iterable[TextTable | str],
    closing: list[str],
    command: str,
) -> str:
    """The findings first; then figures and tables; and last, how to get the same again."""
    details = (
        _table(each) if isinstance(each, TextTable) else _paragraphs([each]) for each in sections
    )
    return (
        f'<div class="omi"><style>{_STYLE}</style>\n<h1>{escape(title)}</h1>\n'
        + _paragraphs(findings)
        + _paragraphs((f"Warning: {warning}" for warning in warnings), ' class="warning"')
        + f'<h2>Figures</h2>\n<div class="charts">\n{"".join(map(_figure, charts))}</div>\n'
        + f"<h2>Tables</h2>\n{''.join(details)}"
        + f"<h2>To reproduce this</h2>\n{_paragraphs(closing)}"
        + f"<pre>{escape(command)}</pre>\n</div>\n"
    )


def document(title: str, body: str) -> str:
    """A whole page around a fragment."""
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(title)}</title>\n</head>\n<body>\n{body}</body>\n</html>\n"
    )
