"""Defines `omi-sim play`, in which a person plays at the terminal."""

import sys
from collections.abc import Callable

import click

from omi_sim.cards import contains, count, first, parse_card
from omi_sim.commands.options import BOT_HELP, complete_bot, rules_options, seed_option
from omi_sim.errors import InputError
from omi_sim.game.rules import Rules
from omi_sim.game.view import View
from omi_sim.render import layout
from omi_sim.render.console import note, printable

_HOW = "Legal cards are in [brackets]. Type one, like QH or 10d; ? hints; q quits."


class _QuitError(Exception):
    """The person has left the game."""


def _show(text: str, newline: bool = True) -> None:
    click.echo(printable(text, sys.stdout), nl=newline)  # drops the colours outside a terminal


def _introduction(rules: Rules, seed: int) -> str:
    length = f"over {rules.hands} hands" if rules.hands else f"to {rules.target} points"
    ace = "a led ace ranks lowest" if rules.led_ace == "low" else "a led ace wins"
    aces = f", and each ace in it {rules.ace_points}" if rules.ace_points else ""
    house = []
    if rules.trumps != "none":
        house.append(f" {rules.trumps.capitalize()} are trumps, which beat all other suits.")
    if rules.must_beat:
        house.append(" You must head the trick if you can.")
    for name, points in rules.points:
        house.append(f" Each {name.removesuffix('s')} in it adds {points:+}.")
    if rules.last_trick_bonus:
        house.append(f" The last trick scores {rules.last_trick_bonus:+}.")
    if rules.scoring:
        house.append(f" Then {rules.scoring.name} decides what a trick pays.")
    return layout.paragraph(
        f"Omi {length} (rules {rules.as_text()}, seed {seed}). Follow suit if you "
        f"can; the highest card of the led suit wins, and {ace}. A trick scores "
        f"{rules.trick_points}{aces}.{''.join(house)}"
    )


def _ask_person(view: View, hint: Callable[[], int], why_not: Callable[[int], str]) -> int:
    from omi_sim.render.game_text import card_face

    is_forced = count(view.legal) == 1
    prompt = "  Your card (Enter plays the only one): " if is_forced else "  Your card: "
    while True:
        _show(prompt, newline=False)
        line = sys.stdin.readline()
        answer = line.strip().lower()
        if not line or answer in ("q", "quit", "exit"):
            raise _QuitError
        if answer in ("?", "h", "hint", "help"):
            _show(f"  Hint: {card_face(hint())}")
            continue
        try:
            card = (
                first(view.legal)
                if is_forced and not answer
                else parse_card(answer.replace(" ", ""))
            )
        except InputError:
            _show(f"  {line.strip()!r} is not a card.\n  {_HOW}" if answer else f"  {_HOW}")
            continue
        if contains(view.legal, card):
            return card
        why = why_not(card).replace("does not", "you must")
        why = why if contains(view.held, card) else "you do not hold it"
        _show(f"  You cannot play {card_face(card)}: {why}.")


@click.command(epilog=BOT_HELP)
@click.argument("bots", metavar="[BOT]...", nargs=-1, shell_complete=complete_bot)
@rules_options
@seed_option
@click.option(
    "--hint",
    metavar="BOT",
    shell_complete=complete_bot,
    default="counter",
    show_default=True,
    help="Who gives hints.",
)
def play(
    bots: tuple[str, ...], players: str | None, rules: tuple[str, ...], hint: str, seed: str | None
) -> None:
    """Play a game yourself.

    Each BOT takes a seat, and they repeat to fill --players. With none, three counters play.
    """
    from omi_sim.commands.arguments import read_seed
    from omi_sim.commands.play.human_game import PERSON, HumanGame
    from omi_sim.render.game_text import SeatText
    from omi_sim.render.progress import announce_compiling

    number = read_seed(seed)
    with announce_compiling():
        human = HumanGame(bots, hint, players, rules, number)
    for warning in human.warnings:
        note(f"warning: {warning}")
    words = SeatText(human.seats, PERSON)

    def choose(view: View) -> int:
        _show(words.turn(view))
        return _ask_person(view, human.ask_bot, human.why_illegal)

    _show(f"{_introduction(human.rules, number)}\n{_HOW}")
    try:
        human.play(choose, lambda event: _show(words.event(event)))
    except _QuitError:
        _show(f"\nYou leave the game at {words.scores(human.game.scores)}")
        return
    _show(words.ending(human.game.winner))
