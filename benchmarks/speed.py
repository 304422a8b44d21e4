"""Measures the speed of omi-sim and its peers side by side: `python -m benchmarks.speed [ROUNDS]`.

Machines are noisy, so everything is measured in turn, in several rounds. A figure is the median
over the rounds, and a ratio is the median of each round's own ratio.
"""

import contextlib
import os
import platform
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import omi_sim
from benchmarks import peers
from omi_sim import search
from omi_sim.cards import count
from omi_sim.engine.seats import GameKeys
from omi_sim.engine.state import NOBODY
from omi_sim.game.rules import Rules
from omi_sim.plugins.finding import find_bots
from omi_sim.plugins.origins import BUNDLED_FOLDER
from omi_sim.plugins.players import Player
from omi_sim.render.layout import TextTable
from omi_sim.runs.playing.single_game import SingleGame

ROUNDS = 3
SIMULATIONS = 1000
SMALL_RUN = [sys.executable, "-m", "omi_sim", "tournament", "--games", "100", "--quiet"]
CATCH_UP = Path(__file__).parents[1] / "examples" / "catch_up.py"
HOUSE_RULES = f"trumps=spades,points.Q=5,points.hearts=-1,{CATCH_UP}"
BOT_WITH_LISTS = """
from omi_sim import strategy
from omi_sim.cards import each, lowest, rank_of

@strategy
def low(view):
    cards = [card for card in each(view.legal) if rank_of(card) < 8]
    return cards[0] if cards else lowest(view.legal)
"""
# Each row has a description, the names of the two measurements to divide, and the goal.
RATIOS = (
    ("random bots against the C ceiling", "random", "ceiling", "at least 0.7"),
    ("random bots against OpenSpiel's rollouts", "random", "OpenSpiel", "at least 16"),
    ("random bots against the reference", "random", "uncompiled reference", ""),
    ("a user's copy of counter against counter", "copy of counter", "counter", "at least 0.9"),
    ("the tutorial's bot against random", "tutorial's bot", "random", ""),
    ("a bot that makes lists against random", "bot with lists", "random", ""),
    ("house rules against the standard game", "house rules", "random", "at least 0.7"),
    ("sri-lankan against its own C ceiling", "sri-lankan", "sri-lankan ceiling", "at least 0.6"),
    ("counter against random", "counter", "random", "at least 0.5"),
    ("expert against counter", "expert", "counter", "at least 0.15"),
    *((f"{n} players against 4", f"{n} players", "random", "at least 0.8") for n in (2, 3, 5, 6)),
    ("second core's gain against the ceiling's", "core gain", "ceiling's gain", "at least 0.9"),
    ("ismcts against OpenSpiel's", "ismcts", "OpenSpiel's ISMCTS", "at least 10"),
    ("vector_env against OpenSpiel's loop", "vector_env", "OpenSpiel's loop", "at least 4"),
)

Round = dict[str, float | None]


def tutorial_bot(name: str) -> str:
    """Returns the source of one of the bots in docs/bots.md."""
    tutorial = (Path(__file__).parents[1] / "docs" / "bots.md").read_text(encoding="utf-8")
    (source,) = re.findall(rf"```python\n# {name}\n(.*?)```", tutorial, re.DOTALL)
    return source


def hands_per_second(
    bot: str, players: int = 4, jobs: int = 1, hands: int = 3_000_000, rules: str = "standard"
) -> float:
    """Times a tournament as users run it. At any table size, 52 plays count as a hand."""
    games = hands * jobs // (2 * players - 1)
    result = omi_sim.tournament(
        [bot] * players, games, players, rules, seed=1, jobs=jobs, quiet=True
    )
    return result.hands_per_second or 0.0


def seconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def seconds_of(command: list[str], **environment: str) -> float:
    settings = os.environ | environment
    return seconds(lambda: subprocess.run(command, env=settings, check=True, capture_output=True))


def workload(*words: str) -> float:
    """Times a function of workloads.py on one core."""
    settings = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, Path(__file__).with_name("workloads.py"), *words]
    return float(subprocess.run(command, env=settings, check=True, capture_output=True).stdout)


def ismcts_per_second() -> float:
    """Measures simulations per second, over the open choices in some hands."""
    player = Player(find_bots(f"ismcts,iterations={SIMULATIONS}")[0])
    done, spent = 0, 0.0
    for key in range(12):
        game = SingleGame(Rules(), [0] * 4, GameKeys(key, key), lambda _: player).game
        game.deal()
        while game.seat != NOBODY:
            if count(search.distinct_cards(game.view())) > 1:
                done += SIMULATIONS
            started = time.perf_counter()
            card = game.ask()
            spent += time.perf_counter() - started
            game.play(card)
    return done / spent


def one_round() -> Round:
    found = {
        "ceiling": peers.ceiling(),
        "random": hands_per_second("random", hands=7_000_000),  # a million games
        "OpenSpiel": peers.openspiel_rollouts(),
        **{f"{n} players": hands_per_second("random", n) for n in (2, 3, 5, 6)},
        "house rules": hands_per_second("random", rules=HOUSE_RULES),
        "sri-lankan ceiling": peers.ceiling(name="ceiling_sri_lankan"),
        "sri-lankan": hands_per_second("random", hands=7_000_000, rules="sri-lankan"),
        "counter": hands_per_second("counter"),
        "expert": hands_per_second("expert", hands=300_000),
        "copy of counter": hands_per_second("mine.py"),
        "tutorial's bot": hands_per_second("v1.py"),
        "bot with lists": hands_per_second("lists.py", hands=500_000),
        "uncompiled reference": peers.uncompiled_reference(),
        "ismcts": ismcts_per_second(),
        "OpenSpiel's ISMCTS": peers.openspiel_ismcts(SIMULATIONS),
    }
    omi_sim.tournament(games=1000, quiet=True)
    found["second call, s"] = seconds(lambda: omi_sim.tournament(games=1000, quiet=True))
    found["random, 2 cores"] = both = hands_per_second("random", jobs=2)
    found["core gain"] = both / hands_per_second("random")
    two, one = peers.ceiling(2), peers.ceiling()
    found["ceiling's gain"] = two / one if two and one else None
    return found | for_models()


def for_models() -> Round:
    return {
        "vector_env": workload("vector_env", "1024", "2000"),
        "OpenSpiel's loop": peers.openspiel_steps(),
        "batch bot": workload("network", "batch", "float32", "2048"),
        "uncompiled bot": workload("network", "uncompiled", "float32", "100"),
        "batch bot, float64": workload("network", "batch", "float64", "1024"),
        "PettingZoo": workload("pettingzoo", "200"),
        "samples": workload("samples"),
        "load_bot, counter": workload("sparring", "counter", "50000"),
        "load_bot, pimc": workload("sparring", "pimc", "1500"),
    }


def median_text(values: list[float | None]) -> list[str]:
    known = [value for value in values if value is not None]
    if not known:
        return ["not available", ""]
    form = ",.0f" if max(known) >= 100 else ".2f"
    return [f"{statistics.median(known):{form}}", f"{min(known):{form}} to {max(known):{form}}"]


def show(title: str, rounds: list[Round], compared: tuple[tuple[str, ...], ...]) -> None:
    figures = [[name, *median_text([each[name] for each in rounds])] for name in rounds[0]]
    print(TextTable(title, ["", "median", "range"], figures, "<>"), end="\n\n")
    ratios = []
    for name, top, bottom, goal in compared:
        pairs = [(each[top], each[bottom]) for each in rounds]
        ratios.append([name, *median_text([a / b if a and b else None for a, b in pairs]), goal])
    print(
        TextTable("Ratios", ["", "median", "range", "goal"], ratios, "<>"), end="\n\n", flush=True
    )


def main() -> None:
    print(f"{platform.platform()}, Python {platform.python_version()}, {os.cpu_count()} cores")
    Path("mine.py").write_text((BUNDLED_FOLDER / "counter.py").read_text() + "\nMINE = True\n")
    Path("v1.py").write_text(tutorial_bot("v1.py"))
    Path("lists.py").write_text(BOT_WITH_LISTS)
    for bot, rules in (("random", "standard"), ("random", "sri-lankan"), ("counter", "standard")):
        hands_per_second(bot, rules=rules)  # which fills the cache
    rounds = int(sys.argv[1]) if len(sys.argv) > 1 else ROUNDS
    title = "Hands, simulations, plays or steps per second, unless marked"
    show(title, [one_round() for _ in range(rounds)], RATIOS)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        main()
