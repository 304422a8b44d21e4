"""Defines `omi-sim bench`, which prints the speed and the signature of fixed-seed play."""

import hashlib
import json
import tempfile
from pathlib import Path
from typing import Any

import click

import omi_sim
from omi_sim.cards import ACES, highest, lowest
from omi_sim.commands.options import bots_argument, json_option, option, rules_options
from omi_sim.game.transcript import read_transcripts
from omi_sim.render.console import say

_SIGNATURE_RULES = (
    "standard",
    "players=2,led_ace=free,sweep=any,finish=trick",
    "players=3,led_ace=high,leftover=aside,sweep=first,hand_size=3",
    "players=5,penalty,hand_size=10",
    "players=6,seven-tricks,double-points",
)


def _signature(jobs: str, quiet: bool) -> str:
    """Returns a digest of every seating, deck, play and score in a fixed set of games.

    The bots never change, so only the engine, the seating or the dealing can change it.
    """

    @omi_sim.strategy
    def greedy(view: omi_sim.View) -> int:
        """This is a fixed copy. It is local, so workers get its code like a user's bot."""
        if view.position == 0:
            return highest(view.legal & ~ACES or view.legal)
        return highest(view.beating) if view.beating else lowest(view.legal)

    digest = hashlib.sha256()
    with tempfile.TemporaryDirectory() as folder:
        for number, rules in enumerate(_SIGNATURE_RULES):
            file = Path(folder, f"{number}.jsonl")
            run: dict[str, Any] = {"seed": 1, "jobs": jobs, "transcripts": file, "quiet": quiet}
            omi_sim.tournament(["random", "lowest", greedy], 60, rules=rules, **run)
            for _, game in read_transcripts(file):
                hands = [(hand.deck, hand.plays) for hand in game.hands]
                digest.update(repr((game.seats, game.first_dealer, hands, game.results)).encode())
    return digest.hexdigest()[:16]


@click.command()
@bots_argument
@rules_options
@option("--games", "N", "Games to time.", default="500k")
@option("--jobs", "N", "Worker processes.", default="1")
@click.option("--quiet", is_flag=True, help="Do not say what is being compiled.")
@json_option
def bench(bots: tuple[str, ...], jobs: str, quiet: bool, as_json: bool, **arguments: Any) -> None:
    """Measure hands per second, and print the signature of fixed-seed play.

    With no BOT, four random bots play. The signature is the same on every machine.
    """
    digest = _signature(jobs, quiet)
    # This times an ordinary tournament, with every check and tally.
    result = omi_sim.tournament(bots or ["random"] * 4, seed=1, jobs=jobs, quiet=True, **arguments)
    run = result.to_dict()["run"]
    if as_json:
        speed = {"games": result.games, "hands": result.hands, "run": run}
        say(json.dumps({"format": 1, "signature": digest, **speed}))
        return
    say(f"{run['hands_per_second']:,.0f} hands per second with --jobs {run['jobs']}")
    say(f"{result.games:,} games, {result.hands:,} hands in {run['seconds']:.2f} s")
    say(f"Signature {digest}")
