"""Plays a game with a person at the terminal."""

import contextlib
import sys
import textwrap

import click

from omi_sim.cards import CALLS, KAPOTHI, PASS, TRUMP_CALLS, count, first, parse_card, trump_call
from omi_sim.commands.play.human_game import PERSON, HumanGame, PlaySettings
from omi_sim.engine.stepped_game import Recorder
from omi_sim.errors import InputError
from omi_sim.game.values import read_suit
from omi_sim.game.view import View
from omi_sim.plugins.cross_check import LocalCrossChecks
from omi_sim.render import layout
from omi_sim.render.console import encodable
from omi_sim.render.game_text import SeatText, coloured_face
from omi_sim.render.rule_summary import rule_summary

_ANSWERS = dict.fromkeys(("k", "y", "yes"), KAPOTHI) | dict.fromkeys(("p", "n", "no"), PASS)
_HOW = "Legal cards are in [brackets]. Type one, like QH or 10d; ? hints; q quits."


class _QuitError(Exception):
    """The person has left the game."""


def _show(text: str, newline: bool = True) -> None:
    click.echo(encodable(text, sys.stdout), nl=newline)  # drops the colours outside a terminal


def _introduction(human: HumanGame) -> str:
    rules = human.settings.rules
    sentences = [f"Omi, with the rules {rules.as_text()} and seed {human.settings.seed}."]
    if rules.teams:
        sentences.append(f"The teams are {', against '.join(human.names.sides)}.")
    return layout.paragraph(" ".join([*sentences, *rule_summary(rules)]))


def _prompt(view: View) -> str:
    if view.legal & TRUMP_CALLS:
        return "  Call trumps (clubs, diamonds, hearts or spades): "
    if view.legal & CALLS:
        return "  Announce that you will take the last two tricks (kapothi or pass): "
    return "  Your card (Enter plays the only one): " if count(view.legal) == 1 else "  Your card: "


def _move_in(answer: str, view: View) -> int:
    """Reads a card or a call. A call may also be a suit's letter or sign, or yes or no."""
    with contextlib.suppress(InputError):
        if view.legal & TRUMP_CALLS:
            return trump_call(read_suit("trumps", answer))
    if view.legal >> PASS & 1 and answer in _ANSWERS:
        return _ANSWERS[answer]
    return parse_card(answer.replace(" ", ""))


def _hint(human: HumanGame, moves: list[int]) -> str:
    from omi_sim.render.advice_text import worth_table

    move, worths = human.hint(moves)
    table = textwrap.indent(str(worth_table(worths, human.settings.rules, as_faces=True)), "  ")
    return f"  Hint: {coloured_face(move)}\n{table}"


def _ask_person(human: HumanGame, moves: list[int]) -> int:
    """Asks until the person gives a legal card or call."""
    view = human.game.view()
    is_call = bool(view.legal & CALLS)
    how = "Type one of those; ? hints; q quits." if is_call else _HOW
    while True:
        _show(_prompt(view), newline=False)
        line = sys.stdin.readline()
        answer = line.strip().lower()
        if not line or answer in ("q", "quit", "exit"):
            raise _QuitError
        if answer in ("?", "hint", "help") or (answer == "h" and not view.legal & TRUMP_CALLS):
            _show(_hint(human, moves))
            continue
        if count(view.legal) == 1 and not answer:
            return first(view.legal)
        try:
            move = _move_in(answer, view)
        except InputError:
            wrong = f"  {line.strip()!r} is not a {'call' if is_call else 'card'}.\n"
            _show(f"{wrong if answer else ''}  {how}")
            continue
        if not (refusal := human.refusal(move)):
            return move
        _show(f"  {refusal}")


def play_at_the_terminal(settings: PlaySettings) -> None:
    """Plays until the game ends or the person leaves."""
    with contextlib.closing(HumanGame(settings)) as human:
        human.start()
        game, names, words = human.game, human.names, SeatText(human.names, PERSON)
        _show(f"{_introduction(human)}\n{_HOW}")
        recorder = Recorder(game, human.labels, lambda event: _show(words.event(event)))
        try:
            for seat in recorder.turns():
                if seat == PERSON:
                    _show(words.turn(game.view()))
                    recorder.play(_ask_person(human, recorder.moves))
                else:
                    recorder.play(human.ask_bot(recorder.moves))
        except _QuitError:
            _show(f"\nYou leave the game at {names.by_side(game.scores)}")
        else:
            _show(f"\n{names.ending(game.winner)}")
    LocalCrossChecks().check_scoring(recorder.finish())
