"""Defines `omi-sim bench`, which prints the speed and the signature of fixed-seed play."""

import json
from typing import Any

import click

import omi_sim
from omi_sim.commands.options import complete_bot, json_option, rules_options
from omi_sim.render.console import say


@click.command()
@click.argument("bots", metavar="[BOT]...", nargs=-1, shell_complete=complete_bot)
@rules_options
@click.option("--games", metavar="N", default="500k", show_default=True, help="Games to time.")
@click.option("--jobs", metavar="N", default="1", show_default=True, help="Worker processes.")
@click.option("--quiet", is_flag=True, help="Do not say what is being compiled.")
@json_option
def bench(bots: tuple[str, ...], jobs: str, quiet: bool, as_json: bool, **arguments: Any) -> None:
    """Measure hands per second, and print the signature of fixed-seed play.

    With no BOT, four random bots play. The signature is the same on every machine.
    """
    from omi_sim.commands.bench.signature import signature

    digest = signature(jobs, quiet)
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
