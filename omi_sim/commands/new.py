"""Defines `omi-sim new`, which writes a first bot from a template."""

import click

from omi_sim.commands.options import complete_file
from omi_sim.errors import InputError
from omi_sim.render.console import command_line, say

_TEMPLATE = '''"""A bot for omi-sim. Try it with `omi-sim check`, `review`, `tune` and `duel`."""

from omi_sim import cards, strategy


# Keyword defaults are parameters: try `FILE,patience=0` on the command line.
# The function is compiled. For dicts, classes or a model, use @strategy(compiled=False).
@strategy
def NAME(view, patience=8):
    """Takes tricks cheaply, and never leads an ace by choice."""
    # A set of cards is an integer: `a & ~b` removes b from a, and an empty set is false.
    if view.position == 0:
        # We lead. A led ace ranks lowest under the standard rules, so keep aces back.
        choices = without_aces(view.legal) if view.rules.led_ace_low else view.legal
        return cards.lowest(choices) if view.stock > patience else cards.highest(choices)

    # view.beating holds the legal cards that would head the trick as it stands.
    if view.beating & cards.ACES:
        return cards.highest(view.beating)  # an ace that follows suit wins, and scores itself
    if view.beating:
        return cards.lowest(view.beating)
    return cards.lowest(view.legal)

    # Ideas: view.unseen has the cards that may still beat yours, view.scores[seat] the totals,
    # and view.memory[0] to [63] is yours to write during a game.


def without_aces(choices):
    """Plain helper functions are compiled with the bot."""
    return choices & ~cards.ACES or choices
'''
_TAKEN = ("cards", "strategy", "without_aces")


@click.command()
@click.argument("name", metavar="FILE", shell_complete=complete_file)
def new(name: str) -> None:
    """Write a working, commented bot to start from."""
    from omi_sim.plugins.naming import new_bot_file

    file, function = new_bot_file(name, _TAKEN)
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("x", encoding="utf-8") as opened:
            opened.write(_TEMPLATE.replace("NAME", function))
    except FileExistsError as error:
        raise InputError(f"{error.filename} already exists. Choose another name") from None
    except OSError as error:
        raise InputError(f"cannot write {file}: {error.strerror}") from None
    say(f"Wrote {file}. Next:")
    for words in (("check", file), ("review", file), ("tune", file), ("duel", file, "greedy")):
        say(f"  {command_line(*words)}")
