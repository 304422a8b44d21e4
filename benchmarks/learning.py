"""Measures how well learned players do: `python -m benchmarks.learning [PART...]`.

Every figure is of games that no training has seen: their seed is none of the trainings'.
"""

import contextlib
import json
import sys
import tempfile
from pathlib import Path
from statistics import fmean
from typing import Any

import omi_sim
from strategies._make_expert import expert_for_points

SEED = 2
SIZES = range(2, 7)
MASTER_GAMES = {4: 6000, 2: 3000, 3: 3000, 5: 5000, 6: 2400}  # by the number of players
UNDERDOG = f"players=2,hands=2,{Path(__file__).parents[1] / 'examples' / 'underdog.py'}"
RUN_WITH_WEAKER_COUNTER = Path(__file__).parents[1] / "tests" / "format_1" / "against" / "run.json"
HOUSE_RULES = (
    "trumps=spades",
    "deck=32",
    "must_beat=true",
    "trick_points=0,ace_points=0,sweep_bonus=0,points.hearts=-1,points.QS=-13,hands=4",
)


def tournament(bot: str, against: str, games: int, rules: str, **options: Any) -> Any:
    options |= {"against": against, "seed": SEED, "quiet": True}
    return omi_sim.tournament({"entrant": bot}, games, rules=rules, **options)


def win_rate(result: Any) -> str:
    """Returns the entrant's win rate in percent, with its interval."""
    row = result.standings.set_index("bot").loc["entrant"]
    ends = (100 * row[f"win_rate{end}"] for end in ("", "_low", "_high"))
    return "{:.1f} ({:.1f} to {:.1f})".format(*ends)


def wins(bot: str, against: str, games: int, rules: str = "standard", **options: Any) -> str:
    """Returns one bot's win rate alone among copies of another."""
    return win_rate(tournament(bot, against, games, rules, **options))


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
    for_points = str(expert_for_points(Path()))
    heading("Players", "Par", "Among `counter`", "Among the points-only player")
    for n in SIZES:
        others = ("counter", 200_000), (for_points, 1_000_000 if n == 5 else 400_000)
        line(n, f"{100 / n:.1f}", *(wins("expert", *each, f"players={n}") for each in others))


def master() -> None:
    """Counts the whole run's time as `master`'s, since the other bots take very little."""
    for_points = str(expert_for_points(Path()))
    tables = [(for_points, games, f"players={n}") for n, games in MASTER_GAMES.items()]
    heading("Rules", "`master`", "CPU seconds for a seat in a game")
    for against, games, rules in [*tables, ("expert", 1000, "sri-lankan")]:
        result = tournament("master", against, games, rules)
        run, seats = result.to_dict()["run"], games * (2 if rules == "sri-lankan" else 1)
        line(rules, win_rate(result), f"{run['seconds'] * run['jobs'] / seats:.2f}")


def strangers() -> None:
    """Seats the learned players with players that are unlike them."""
    heading("Table", "`counter`", "`expert`", "`master`")
    for against, rules, options in (
        ("counter", "sri-lankan", {"partner": "counter"}),
        ("random", "hands=1", {}),
        ("random", "sri-lankan,hands=1", {"partner": "random"}),
    ):
        games = 6000 if "hands=1" in rules else 1500
        bots = ("counter", 100_000), ("expert", 100_000), ("master", games)
        line((against, rules, options), *(wins(x, against, n, rules, **options) for x, n in bots))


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


def abuse() -> None:
    """Shows whether a trained player loses the first hand on purpose, under a catch-up rule."""
    sly = str(
        omi_sim.train("sly.py", "1M", rules=UNDERDOG, against="counter", games=4, seed=1).file
    )
    heading("Bot", "Games won", "First hands won")
    for number, bot in enumerate((sly, "expert")):
        file = Path(f"games_{number}.jsonl")
        result = tournament(bot, "counter", 10_000, UNDERDOG, transcripts=file)
        games = map(json.loads, file.read_text(encoding="utf-8").splitlines())
        firsts = [(game["hands"][0]["points"], game["seats"].index("entrant")) for game in games]
        won = fmean(points[seat] > points[1 - seat] for points, seat in firsts)
        line(bot, win_rate(result), f"{100 * won:.1f}")


PARTS = {
    part.__name__: part for part in (expert, master, strangers, slips, training, house_rules, abuse)
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for name in sys.argv[1:] or PARTS:
            PARTS[name]()
