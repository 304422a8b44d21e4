"""Defines the options of `omi-sim advise`."""

from typing import Any

import click

import omi_sim
from omi_sim.commands import options
from omi_sim.commands.options import option
from omi_sim.render.console import say


@click.command(epilog=options.BOT_HELP)
@option("--held", "CARDS", 'The cards that the seat holds, such as "AH 10d 2C".', required=True)
@option("--table", "CARDS", "The cards played to this trick, in order.")
@option("--played", "CARDS", "The cards of this hand's earlier tricks, in order.")
@options.rules_options
@option("--scores", "N,N,...", "The scores now, from the seat that led this hand's first trick.")
@option("--scores-at-deal", "N,N,...", "The scores at the deal, if a scoring plugin reads them.")
@option("--trumps", "SUIT", "The suit that was called. Leave it out to be advised on the call.")
@option("--hand-number", "N", "How many hands came before this one.  [default: 0]")
@option("--waiting-tokens", "N", "Tokens that are waiting after ties.  [default: 0]")
@option("--announcer", "SEAT", "Who has announced Kapothi, or -1 if the leader passed.")
@option("--judge", "BOT", "The bot that plays the hands out.  [default: expert]")
@options.deals_option("8192")
@option("--seed", "N", "Another seed gives a second opinion.  [default: 0]")
@options.json_option
def advise(judge: str | None, deals: str | None, as_json: bool, **position: Any) -> None:
    """Say what each legal card is worth, in chances of winning.

    Seats are numbered clockwise from 0, which led this hand's first trick. The cards that you give
    show whose turn it is.
    """
    from omi_sim.render.progress import announce_compiling

    given = {name: value for name, value in position.items() if value is not None}
    for name in given.keys() & {"scores", "scores_at_deal"}:
        given[name] = given[name].replace(",", " ").split()
    with announce_compiling():
        advice = omi_sim.advise(omi_sim.make_view(**given), judge, given.get("seed", 0), deals)
    say(advice.to_json() if as_json else str(advice))
