"""Fills in study/text.md, where `$name` is a function of `tables`, and writes it to results/."""

import re
from pathlib import Path

import pandas as pd

from omi_sim.report.page import canvas
from study import figures, tables

RESULTS = Path("results")


def tidy(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each cell, with its figure and the ends of its interval in columns of their own."""
    cells = table.melt(table.columns[0], var_name="figure", value_name="cell")
    parts = cells.pop("cell").str.extract(
        r"^(?P<value>.*?)(?: \((?P<low>\S+) to (?P<high>\S+)\))?$"
    )
    return cells.join(parts.apply(lambda column: column.str.removeprefix("+")))


def filled(name: str) -> str:
    value = getattr(tables, name)()
    if not isinstance(value, pd.DataFrame):
        return str(value)
    tidy(value).to_csv(RESULTS / f"{name}.csv", index=False, lineterminator="\n")
    lines = [value.columns, ["---"] * len(value.columns), *value.to_numpy()]
    return "\n".join("| " + " | ".join(map(str, cells)) + " |" for cells in lines)


def main() -> None:
    text = Path(__file__).with_name("text.md").read_text(encoding="utf-8")
    text = re.sub(r"\$(\w+)", lambda match: filled(match[1]), text)
    (RESULTS / "README.md").write_text(text, encoding="utf-8")
    with canvas.styled():
        for draw in (figures.doublings, figures.endless):
            draw().savefig(RESULTS / f"{draw.__name__}.png", dpi=130, metadata={"Software": None})


main()
