"""Every run that the study rests on, each with its seed. A saved run is read, not played again."""

import functools
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import omi_sim

SAVED = Path("results/runs/study")
SIZES = range(2, 7)
DOUBLINGS = ("double-aces", "double-tricks", "double-points")
RULINGS = (
    "led_ace=high",
    "led_ace=free",
    "leftover=aside",
    "sweep=first",
    "sweep=any",
    "finish=trick",
)
PENALTIES = range(16)
# On a small budget, so that it can play enough games to check the fast bots' answers.
SEARCH = "pimc,worlds=48"
SEARCH_TABLE = {"pimc": SEARCH, **{f"counter {number}": "counter" for number in (1, 2, 3)}}


@functools.cache
def _loaded(folder: Path) -> Any:
    return omi_sim.load(folder)


def _run(
    name: str, play: Callable[..., Any], *arguments: Any, rows: bool = False, **options: Any
) -> Any:
    folder = SAVED / name.replace("=", "-").replace(",", "-")
    if not folder.exists():
        print(f"Playing {name}", file=sys.stderr)
        per_game = folder / "games.csv" if rows else None
        play(*arguments, out=folder, per_game=per_game, quiet=True, **options)
    elif not _loaded(folder).complete:
        return omi_sim.resume(folder, quiet=True)
    return _loaded(folder)


def fast_bots(players: int) -> Any:
    """The four fast bots together."""
    return _run(f"fast-{players}", omi_sim.tournament, games=100_000, players=players, seed=101)


def among_counters(bot: str, players: int) -> Any:
    """One search bot, at its default budget."""
    options = {"games": 900, "players": players, "against": "counter", "seed": 102}
    return _run(f"{bot}-{players}", omi_sim.tournament, bot, **options)


def doublings(ruling: str = "standard") -> Any:
    """The doubled scores, with the fast bots."""
    games, variants = (150_000, DOUBLINGS) if ruling == "standard" else (24_000, DOUBLINGS[:2])
    return _run(
        f"doublings-{ruling}", omi_sim.compare, variants, games=games, rules=ruling, seed=201
    )


def searched_doublings() -> Any:
    """The same with a search bot among counters, at the targets found for the fast bots."""
    targets = doublings().variants.query("variant in @DOUBLINGS[:2]")
    variants = [f"{row.variant},target={row.target}" for row in targets.itertuples()]
    options = {"games": 8000, "length_match": False, "seed": 202}
    return _run("doublings-search", omi_sim.compare, variants, SEARCH_TABLE, **options)


def penalty() -> Any:
    """The preset, and the trick value that it amounts to."""
    return _run("penalty", omi_sim.compare, ["penalty", "trick_points=12"], games=60_000, seed=301)


def searched_hands(rules: str) -> Any:
    """Single hands of a search bot among counters, on the same shuffles under any rules."""
    name = f"hands-{rules}"
    options = {"rules": f"{rules},max_hands=1,target=1", "against": "counter", "seed": 302}
    transcripts = SAVED / name.replace("=", "-") / "games.jsonl"
    return _run(name, omi_sim.tournament, SEARCH, 4000, transcripts=transcripts, **options)


def endless(players: int, amount: int) -> Any:
    """Equal bots under one penalty."""
    rules = {"players": players, "lost_trick_penalty": amount}
    return _run(
        f"endless-{players}-{amount}",
        omi_sim.tournament,
        "counter",
        600,
        rules=rules,
        seed=303,
        rows=True,
    )


def rulings(players: int) -> Any:
    """Each rival ruling against ours."""
    options = {"games": 30_000, "players": players, "length_match": False, "seed": 501}
    return _run(f"rulings-{players}", omi_sim.compare, RULINGS, **options)


def equal_seats(players: int, leftover: str = "play") -> Any:
    """Counters in every seat."""
    options = {"players": players, "rules": f"leftover={leftover}", "seed": 401}
    return _run(f"seats-{players}-{leftover}", omi_sim.tournament, "counter", 300_000, **options)


def single_hands(bot: str, players: int, leftover: str, games: int) -> Any:
    """One bot in every seat for one hand, with a row for each seat."""
    rules = f"players={players},leftover={leftover},max_hands=1,target=1"
    name = f"hand-{bot}-{players}-{leftover}"
    return _run(name, omi_sim.tournament, bot, games, rules=rules, seed=402, rows=True)


def searched_ruling(ruling: str) -> Any:
    """A search bot among counters, under one ruling."""
    options = {"rules": ruling, "against": "counter", "seed": 502}
    return _run(f"search-{ruling}", omi_sim.tournament, SEARCH, 1000, **options)


def search_duel(players: int) -> Any:
    """The two search bots sharing a table. It is too short for a second look."""
    return _run(
        f"duel-{players}", omi_sim.duel, "pimc", "ismcts", 1200 // players, players, seed=103
    )
