"""Plays the study, and writes results/ only if every conclusion holds."""

from pathlib import Path

from omi_sim.render import canvas
from study import figures, runs
from study.page import page
from study.results import Results

RESULTS = Path("results")


def main() -> None:
    if not __debug__:
        raise SystemExit("The conclusions are assertions, so the study cannot run under -O")
    tables = runs.played()
    results = Results(**tables)
    (RESULTS / "README.md").write_text(page(results), encoding="utf-8")
    for name, table in tables.items():
        table.to_csv(RESULTS / f"{name}.csv", index=False, lineterminator="\n")
    with canvas.styled():
        figure = figures.doublings(results)
        figure.savefig(RESULTS / "doublings.png", dpi=130, metadata={"Software": None})


main()
