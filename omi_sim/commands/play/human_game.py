"""Plays a game with a person in seat 0, at the terminal."""

import contextlib
import itertools
import sys
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from omi_sim.cards import (
    CALLS,
    KAPOTHI,
    PASS,
    TRUMP_CALLS,
    contains,
    count,
    first,
    parse_card,
    trump_call,
)
from omi_sim.commands import running
from omi_sim.commands.arguments import read_seed
from omi_sim.commands.tournament.plan import TournamentPlan
from omi_sim.engine.step import why_illegal
from omi_sim.engine.stepped_game import Recorder
from omi_sim.errors import InputError
from omi_sim.game.rule_text import RulesLike, read_settings
from omi_sim.game.rules import Rules
from omi_sim.game.values import read_suit
from omi_sim.game.view import MAX_SEATS, View
from omi_sim.plugins.cross_check import LocalCrossChecks
from omi_sim.plugins.finding import find_bots
from omi_sim.plugins.learners import unlearned_rules
from omi_sim.plugins.players import Player
from omi_sim.plugins.scoring import read_rules
from omi_sim.render import layout
from omi_sim.render.console import encodable, warn
from omi_sim.render.game_text import SeatText, card_face
from omi_sim.render.progress import announce_compiling
from omi_sim.runs.plan import only_line_up
from omi_sim.runs.playing.blocks import keys_of, seating_plan_of
from omi_sim.runs.playing.single_game import SingleGame, fault_at

if TYPE_CHECKING:
    from omi_sim.advice.judge import Judge

_PERSON = 0
_HINT_DEALS = 4096
_DEFAULT_OPPONENT = "counter"
_ANSWERS = dict.fromkeys(("k", "y", "yes"), KAPOTHI) | dict.fromkeys(("p", "n", "no"), PASS)
_HOW = "Legal cards are in [brackets]. Type one, like QH or 10d; ? hints; q quits."


class _QuitError(Exception):
    """The person has left the game."""


def _show(text: str, newline: bool = True) -> None:
    click.echo(encodable(text, sys.stdout), nl=newline)  # drops the colours outside a terminal


def _on_tokens(rules: Rules) -> str:
    kapothi = f"Taking every trick is a Kapothi, worth {rules.kapothi_tokens}"
    if rules.kapothi == "announced":
        kapothi += (
            " if you announce it before the last two. If you then lose one, the others get "
            f"{rules.failed_kapothi_tokens}"
        )
    return (
        f" The side with more tricks wins tokens: {rules.caller_tokens} if it led first, and "
        f"otherwise {rules.defender_tokens}. {kapothi}. After a tie, the next hand's winner gets "
        f"{rules.tie_tokens} more."
    )


def _on_points(rules: Rules) -> str:
    aces = f", and each ace in it {rules.ace_points}" if rules.ace_points else ""
    sentences = [f" A trick scores {rules.trick_points}{aces}."]
    for name, points in rules.points:
        sentences.append(f" Each {name.removesuffix('s')} in it adds {points:+}.")
    if rules.last_trick_bonus:
        sentences.append(f" The last trick scores {rules.last_trick_bonus:+}.")
    if rules.scoring:
        sentences.append(f" Then {rules.scoring.name} decides what a trick pays.")
    return "".join(sentences)


def _introduction(rules: Rules, seed: int, teams: str) -> str:
    hands = "one hand" if rules.hands == 1 else f"{rules.hands} hands"
    length = f"over {hands}" if rules.hands else f"to {rules.target} {rules.score}"
    ace = "a led ace ranks lowest" if rules.led_ace == "low" else "a led ace wins"
    house = []
    if rules.trumps == "called":
        seen = min(rules.call_after, rules.hand_size)
        house.append(
            f" The first leader sees {seen} cards and calls trumps, which beat all other suits."
        )
    elif rules.trumps != "none":
        house.append(f" {rules.trumps.capitalize()} are trumps, which beat all other suits.")
    if rules.must_beat:
        house.append(" You must head the trick if you can.")
    return layout.paragraph(
        f"Omi {length} (rules {rules.as_text()}, seed {seed}).{teams} Follow suit if you can; the "
        f"highest card of the led suit wins, and {ace}.{''.join(house)}"
        + (_on_tokens(rules) if rules.has_tokens else _on_points(rules))
    )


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


class _HumanGame:
    """The bots take the other seats in turn. Any bot `hint` advises from the person's view."""

    def __init__(
        self,
        bots: Sequence[str],
        hint: str | None,
        players: str | None,
        rules: RulesLike,
        seed: int,
    ) -> None:
        chosen = find_bots(bots or [_DEFAULT_OPPONENT])
        if len(chosen) >= MAX_SEATS:
            room = f"you and {MAX_SEATS - 1} bots"
            raise InputError(f"a table has room for {room}, not {len(chosen)}")
        settings = read_settings(rules)
        size_is_open = players is None and "players" not in settings
        if settings.get("teams"):  # fewer bots take several seats each
            size_is_open &= len(chosen) + 1 in (4, MAX_SEATS)
        self.rules = read_rules(rules, len(chosen) + 1 if bots and size_is_open else players)
        if len(chosen) >= self.rules.players:
            raise InputError(f"you and {len(chosen)} bots do not fit {self.rules.players} seats")
        everyone = *find_bots([], [hint or _DEFAULT_OPPONENT]), *chosen
        self._has_hint_bot = hint is not None
        self._judge: Judge | None = None
        (line_up,) = only_line_up(len(everyone), self.rules)
        self._plan = TournamentPlan("tournament", seed, self.rules, 1, everyone, (line_up,))
        self.warnings = unlearned_rules(everyone, [self.rules])
        others = itertools.islice(itertools.cycle(line_up.bots[1:]), self.rules.players - 1)
        entrants, keys = [0, *others], keys_of(seating_plan_of(self._plan, line_up), 0, 0)
        self._seated = SingleGame(self.rules, entrants, keys, lambda bot: Player(everyone[bot]))
        self.game, self.checks = self._seated.game, LocalCrossChecks()
        self.seats = ["you", *(everyone[entrant].shown for entrant in entrants[1:])]

    def ask_bot(self) -> int:
        """Returns the move of the bot on turn. In the person's seat, that is a hint."""
        player = self._seated.players[self.game.seat]
        self.checks.check_play(player.bot, self.game.view())
        try:
            return self._seated.ask()
        except Exception as error:
            fault = fault_at(0, self.game.arena, player, error, None)
            raise running.describe(fault, self._plan, None, repeat_with=None) from None

    def hint(self, view: View) -> str:
        """Returns the best move, or the hint bot's, and a table of what each is worth."""
        from omi_sim.advice.judge import Judge
        from omi_sim.render.advice_text import worth_table

        if (judge := self._judge) is None:
            with announce_compiling():
                self._judge = judge = Judge(None, self.rules)
            warn(*judge.warnings)
        worths = judge.worths(view, judge.usual_deals(_HINT_DEALS), self._plan.seed)
        faces = [replace(x, card=click.unstyle(card_face(parse_card(x.card)))) for x in worths]
        table = textwrap.indent(str(worth_table(faces, self.rules)), "  ")
        move = self.ask_bot() if self._has_hint_bot else parse_card(worths[0].card)
        return f"  Hint: {card_face(move)}\n{table}"

    def ask_person(self, view: View) -> int:
        """Asks until the person gives a legal card or call."""
        is_call = bool(view.legal & CALLS)
        how = "Type one of those; ? hints; q quits." if is_call else _HOW
        while True:
            _show(_prompt(view), newline=False)
            line = sys.stdin.readline()
            answer = line.strip().lower()
            if not line or answer in ("q", "quit", "exit"):
                raise _QuitError
            if answer in ("?", "hint", "help") or (answer == "h" and not view.legal & TRUMP_CALLS):
                _show(self.hint(view))
                continue
            if count(view.legal) == 1 and not answer:
                return first(view.legal)
            try:
                move = _move_in(answer, view)
            except InputError:
                wrong = f"  {line.strip()!r} is not a {'call' if is_call else 'card'}.\n"
                _show(f"{wrong if answer else ''}  {how}")
                continue
            if contains(view.legal, move):
                return move
            why = why_illegal(self.game.state, move)
            if is_call or contains(CALLS, move):
                _show(f"  {card_face(move)} {why}.")
                continue
            why = (
                why.replace("does not", "you must")
                if contains(view.held, move)
                else "you do not hold it"
            )
            _show(f"  You cannot play {card_face(move)}: {why}.")


def play_at_the_terminal(seed: str | None, **table: Any) -> None:
    """Plays until the game ends or the person leaves."""
    number = read_seed(seed)
    with announce_compiling():
        human = _HumanGame(seed=number, **table)
    warn(*human.warnings)
    game, words = human.game, SeatText(human.seats, _PERSON, human.rules)
    _show(f"{_introduction(human.rules, number, words.teams())}\n{_HOW}")
    recorder = Recorder(game, human.seats, lambda event: _show(words.event(event)))
    try:
        for seat in recorder.turns():
            if seat == _PERSON:
                _show(words.turn(view := game.view()))
                recorder.play(human.ask_person(view))
            else:
                recorder.play(human.ask_bot())
    except _QuitError:
        _show(f"\nYou leave the game at {words.scores(game.scores)}")
    else:
        _show(words.ending(game.winner))
    human.checks.check_scoring(recorder.finish())
