"""Defines `omi-sim new`, which writes a first bot from a template."""

from pathlib import Path

import click

from omi_sim.commands.options import complete_file, option
from omi_sim.errors import InputError
from omi_sim.game.text_files import read_path
from omi_sim.render.console import command_line, quoted, say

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
_PARTNERSHIP_TEMPLATE = '''"""A bot for the partnership game. Try it with `omi-sim check`."""

from omi_sim import cards, strategy


# calls=True says that it calls trumps and announces for itself.
# Keyword defaults are parameters: try `FILE,bold=2` on the command line.
@strategy(calls=True)
def NAME(view, bold=3):
    """Calls its longest suit, takes tricks cheaply, and leaves its partner's tricks alone."""
    # A set of cards is an integer: `a & ~b` removes b from a, and an empty set is false.
    # When a call is due, view.legal holds calls in place of cards.
    if view.legal & cards.TRUMP_CALLS:
        suit = max(range(4), key=lambda suit: cards.count(cards.in_suit(view.held, suit)))
        return cards.trump_call(suit)
    if view.legal & cards.CALLS:
        return cards.PASS  # or cards.KAPOTHI, to promise the last two tricks

    trumps = cards.in_suit(view.legal, view.rules.trumps)
    others = view.legal & ~trumps or view.legal  # `x or y` falls back on y when x is empty
    if view.position == 0:
        return cards.highest(trumps if cards.count(trumps) >= bold else others)
    # view.beating holds the legal cards that would head the trick as it stands.
    if view.beating and not view.partner_heads:
        return cards.lowest(view.beating)
    return cards.lowest(others & ~view.beating or others)

    # Ideas: view.unseen has the cards that may still beat yours, view.caller the seat that
    # called, and view.memory[0] to [63] is yours to write during a game.
'''
_TAKEN = ("cards", "strategy", "without_aces")
_JAVASCRIPT = (".js", ".mjs", ".cjs")


@click.command()
@click.argument("name", metavar="FILE", shell_complete=complete_file)
@option("--rules", "RULES", "The game that it is for, such as sri-lankan.", multiple=True)
def new(name: str, rules: tuple[str, ...]) -> None:
    """Write a working, commented bot to start from: in JavaScript if FILE ends in .js."""
    from omi_sim.plugins.naming import PROGRAM_PREFIX, new_bot_file
    from omi_sim.plugins.scoring import read_rules

    template = _PARTNERSHIP_TEMPLATE if read_rules(rules).has_partnership_rules else _TEMPLATE
    if (file := read_path(name)).suffix.lower() in _JAVASCRIPT:
        text = Path(__file__).with_name("starter.js").read_text(encoding="utf-8")
        _write(file, text.replace("FILE", ascii(file.name)[1:-1], 1))
        bot = PROGRAM_PREFIX + quoted("node", file)
        steps: list[tuple[object, ...]] = [("check", bot), ("duel", bot, "greedy")]
    else:
        file, function = new_bot_file(name, _TAKEN)
        _write(file, template.replace("NAME", function))
        steps = [("check", file), ("review", file), ("tune", file), ("duel", file, "greedy")]
    say(f"Wrote {file}. Next:")
    for words in steps:
        say(f"  {command_line(*words, *(word for each in rules for word in ('--rules', each)))}")


def _write(file: Path, text: str) -> None:
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("x", encoding="utf-8") as opened:
            opened.write(text)
    except FileExistsError as error:
        raise InputError(f"{error.filename} already exists. Choose another name") from None
    except OSError as error:
        raise InputError(f"cannot write {file}: {error.strerror}") from None
