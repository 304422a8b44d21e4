"""Measures how well learned players do: `python -m benchmarks.learning [PART...]`.

Every figure is of games that no training has seen: their seed is none of the trainings'.
"""

import contextlib
import json
import sys
import tempfile
from pathlib import Path

import omi_sim

SEED = 2
SIZES = range(2, 7)
RUN_WITH_WEAKER_COUNTER = Path(__file__).parents[1] / "tests" / "format_1" / "against" / "run.json"
HOUSE_RULES = (
    "trumps=spades",
    "deck=32",
    "must_beat=true",
    "trick_points=0,ace_points=0,sweep_bonus=0,points.hearts=-1,points.QS=-13,hands=4",
)


def wins(bot: str, against: str, games: int, players: int = 4, rules: str = "standard") -> str:
    """Returns one bot's win rate alone among copies of another, in percent, with its interval."""
    entrant = {"entrant": bot}
    result = omi_sim.tournament(
        entrant, games, players, rules, against=against, seed=SEED, quiet=True
    )
    row = result.standings.iloc[0]
    ends = (100 * row[f"win_rate{end}"] for end in ("", "_low", "_high"))
    return "{:.1f} ({:.1f} to {:.1f})".format(*ends)


def line(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(*cells: object) -> None:
    print()
    line(*cells)
    print("|---" * len(cells) + "|")


def first_counter() -> str:
    """Returns a file with the weaker `counter`, which misses aces that nobody can follow."""
    bots = json.loads(RUN_WITH_WEAKER_COUNTER.read_text(encoding="utf-8"))["bots"]
    (source,) = next(bot for bot in bots if bot["name"] == "counter")["sources"].values()
    Path("weaker_counter.py").write_text(source, encoding="utf-8")
    return "weaker_counter.py"


def expert() -> None:
    heading("Players", "Par", "`expert` among `counter`")
    for n in SIZES:
        line(n, f"{100 / n:.1f}", wins("expert", "counter", 200_000, n))


def search() -> None:
    heading("Players", "Par", "`pimc` among `expert`")
    for n in SIZES:
        line(n, f"{100 / n:.1f}", wins("pimc", "expert", 600 if n == 2 else 2000, n))
    heading("`master` among `expert`, at two")
    line(wins("master", "expert", 10_000, 2))


def slips() -> None:
    others = "expert", "counter", "greedy"
    heading("`slips`", *(f"Among `{other}`" for other in others))
    for share in (0, 0.05, 0.1, 0.2, 0.3, 0.5):
        line(share, *(wins(f"expert,slips={share}", other, 40_000) for other in others))


def training() -> None:
    heading("`omi-sim train`", "Among", "Wins, %", "Hands a second and core")
    for name, options, among in (
        ("default", {}, first_counter()),
        ("one_core", {"budget": "1M", "jobs": 1}, first_counter()),
        ("response", {"against": "expert", "start": "expert"}, "expert"),
    ):
        report = omi_sim.train(f"{name}.py", games=4, seed=1, **options).to_dict()
        speed = report["budget"] / report["run"]["training_seconds"] / report["run"]["jobs"]
        line(options, among, wins(f"{name}.py", among, 200_000), f"{speed:,.0f}")


def house_rules() -> None:
    heading(
        "Rules", "Trained, among `counter`", "`expert` among `counter`", "Trained, among `expert`"
    )
    for number, rules in enumerate(HOUSE_RULES):
        own = str(omi_sim.train(f"house_{number}.py", "1M", rules=rules, games=4, seed=1).file)
        pairs = (own, "counter"), ("expert", "counter"), (own, "expert")
        line(f"`{rules}`", *(wins(*pair, 40_000, rules=rules) for pair in pairs))


PARTS = {part.__name__: part for part in (expert, search, slips, training, house_rules)}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for name in sys.argv[1:] or PARTS:
            PARTS[name]()
