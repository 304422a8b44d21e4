"""Plays a game with a person in seat 0, at the terminal."""

import itertools
import sys
from collections.abc import Sequence
from typing import Any

import click

from omi_sim.cards import contains, count, first, parse_card
from omi_sim.commands import running
from omi_sim.commands.arguments import read_seed
from omi_sim.commands.tournament.plan import TournamentPlan
from omi_sim.engine.step import why_illegal
from omi_sim.engine.stepped_game import Recorder
from omi_sim.errors import InputError
from omi_sim.game.rule_text import RulesLike, read_settings
from omi_sim.game.rules import Rules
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

_PERSON = 0
_DEFAULT_OPPONENT = "counter"
_HOW = "Legal cards are in [brackets]. Type one, like QH or 10d; ? hints; q quits."


class _QuitError(Exception):
    """The person has left the game."""


def _show(text: str, newline: bool = True) -> None:
    click.echo(encodable(text, sys.stdout), nl=newline)  # drops the colours outside a terminal


def _introduction(rules: Rules, seed: int) -> str:
    hands = "one hand" if rules.hands == 1 else f"{rules.hands} hands"
    length = f"over {hands}" if rules.hands else f"to {rules.target} points"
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


class _HumanGame:
    """The bots take the other seats in turn. The bot `hint` advises from the person's own view."""

    def __init__(
        self, bots: Sequence[str], hint: str, players: str | None, rules: RulesLike, seed: int
    ) -> None:
        chosen = find_bots(bots or [_DEFAULT_OPPONENT])
        if len(chosen) >= MAX_SEATS:
            room = f"you and {MAX_SEATS - 1} bots"
            raise InputError(f"a table has room for {room}, not {len(chosen)}")
        size_is_open = players is None and "players" not in read_settings(rules)
        self.rules = read_rules(rules, len(chosen) + 1 if bots and size_is_open else players)
        if len(chosen) >= self.rules.players:
            raise InputError(f"you and {len(chosen)} bots do not fit {self.rules.players} seats")
        everyone = *find_bots([], [hint]), *chosen
        (line_up,) = only_line_up(len(everyone), self.rules)
        self._plan = TournamentPlan("tournament", seed, self.rules, 1, everyone, (line_up,))
        self.warnings = unlearned_rules(everyone, [self.rules])
        others = itertools.islice(itertools.cycle(line_up.bots[1:]), self.rules.players - 1)
        entrants, keys = [0, *others], keys_of(seating_plan_of(self._plan, line_up), 0, 0)
        self._seated = SingleGame(self.rules, entrants, keys, lambda bot: Player(everyone[bot]))
        self.game, self.checks = self._seated.game, LocalCrossChecks()
        self.seats = ["you", *(everyone[entrant].label for entrant in entrants[1:])]

    def ask_bot(self) -> int:
        """Returns the card of the bot on turn. In the person's seat, that is a hint."""
        player = self._seated.players[self.game.seat]
        self.checks.check_play(player.bot, self.game.view())
        try:
            return self._seated.ask()
        except Exception as error:
            fault = fault_at(0, self.game.arena, player, error, None)
            raise running.describe(fault, self._plan, None, repeat_with=None) from None

    def ask_person(self, view: View) -> int:
        """Asks until the person gives a legal card."""
        is_forced = count(view.legal) == 1
        prompt = "  Your card (Enter plays the only one): " if is_forced else "  Your card: "
        while True:
            _show(prompt, newline=False)
            line = sys.stdin.readline()
            answer = line.strip().lower()
            if not line or answer in ("q", "quit", "exit"):
                raise _QuitError
            if answer in ("?", "h", "hint", "help"):
                _show(f"  Hint: {card_face(self.ask_bot())}")
                continue
            if is_forced and not answer:
                return first(view.legal)
            try:
                card = parse_card(answer.replace(" ", ""))
            except InputError:
                _show(f"  {line.strip()!r} is not a card.\n  {_HOW}" if answer else f"  {_HOW}")
                continue
            if contains(view.legal, card):
                return card
            why = why_illegal(self.game.state, card).replace("does not", "you must")
            why = why if contains(view.held, card) else "you do not hold it"
            _show(f"  You cannot play {card_face(card)}: {why}.")


def play_at_the_terminal(seed: str | None, **table: Any) -> None:
    """Plays until the game ends or the person leaves."""
    number = read_seed(seed)
    with announce_compiling():
        human = _HumanGame(seed=number, **table)
    warn(*human.warnings)
    game, words = human.game, SeatText(human.seats, _PERSON)
    _show(f"{_introduction(human.rules, number)}\n{_HOW}")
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
