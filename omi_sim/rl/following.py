"""Follows transcripts at compiled speed, to observe their plays."""

import itertools
from typing import NamedTuple

import numpy as np

from omi_sim.compilable import inlined
from omi_sim.engine import step
from omi_sim.engine.observation import Inputs, new_inputs, observe_seat
from omi_sim.engine.referee import referee
from omi_sim.engine.state import MAX_TRICKS, NOBODY, Arena, State
from omi_sim.engine.stepped_game import new_arenas
from omi_sim.game.rules import Rules
from omi_sim.game.transcript import Results, Transcript
from omi_sim.game.view import MAX_SEATS
from omi_sim.native.kernels import Kernel
from omi_sim.records import ByteVector, Matrix, Records, Vector, overlay

NO_ROW = -1
_NO_INPUTS = new_inputs(0)


class _Script(NamedTuple):
    """A transcript's hands, one after another."""

    first_dealer: int
    decks: ByteVector
    cards: ByteVector
    ends: Vector  # of each hand, among the cards


class _Found(NamedTuple):
    seats: Vector  # [play]
    tricks: Vector  # [hand]
    trick_winners: Matrix  # [hand, trick]
    points: Matrix  # [hand, seat]


@inlined
def _note_hand(state: State, found: _Found, hand: int) -> None:
    found.tricks[hand] = state.tricks_done
    for trick in range(state.tricks_done):
        found.trick_winners[hand, trick] = state.trick_winners[trick]
    for seat in range(state.rules.players):
        found.points[hand, seat] = state.scores[seat] - state.scores_at_deal[seat]


@Kernel
def _follow(
    arenas: Records[Arena], script: _Script, found: _Found, rows: Vector, inputs: Inputs
) -> bool:
    """Observes each play that has a row. Returns whether all could be played."""
    arena, state, play = arenas[0], arenas[0].state, 0
    step.start_game(state, script.first_dealer)
    for hand in range(len(script.ends)):
        if state.over or state.seat != NOBODY:
            return False
        for place in range(state.rules.deck):
            state.deck[place] = script.decks[hand * state.rules.deck + place]
        step.deal(state)
        while play < script.ends[hand]:
            card, row = int(script.cards[play]), rows[play]
            if not step.is_legal(state, card):
                return False
            if row != NO_ROW:
                observe_seat(arena, state.seat, inputs.observations[row], inputs.masks[row])
            found.seats[play] = state.seat
            step.play_card(state, card)
            play += 1
        _note_hand(state, found, hand)
    return True


class Follower:
    """Takes one game at a time. `cards`, `seats` and `winner` are of the latest."""

    def __init__(self) -> None:
        self._rules: Rules | None = None

    def take(self, game: Transcript) -> None:
        """Raises the referee's error for an illegal play or a wrong result."""
        if game.rules != self._rules:
            self._arenas, self._rules = new_arenas(game.rules), game.rules
            self._state = overlay(Arena, self._arenas).state
        decks = b"".join([bytes(hand.deck) for hand in game.hands])
        plays = [bytes(hand.plays) for hand in game.hands]
        self.cards, hands = np.frombuffer(b"".join(plays), np.int8), len(plays)
        ends = np.fromiter(itertools.accumulate(map(len, plays)), np.int64, hands)
        self._script = _Script(game.first_dealer, np.frombuffer(decks, np.int8), self.cards, ends)
        self.seats = np.empty(len(self.cards), np.int64)
        shapes = hands, (hands, MAX_TRICKS), (hands, MAX_SEATS)
        self._found = _Found(self.seats, *(np.empty(shape, np.int64) for shape in shapes))
        if not (self._can_be_played() and self._is_as_stated(game)):
            referee(game)  # which is slower, and can say what is wrong
            raise AssertionError("the referee found no fault")

    @property
    def winner(self) -> int:
        """NOBODY if the plays give none."""
        return self._state.winner

    def observe(self, rows: Vector, inputs: Inputs) -> bool:
        """Writes each play to its row of `inputs`, unless that is NO_ROW."""
        return _follow(self._arenas, self._script, self._found, rows, inputs)

    def _can_be_played(self) -> bool:
        try:
            return self.observe(np.full(len(self.cards), NO_ROW, np.int64), _NO_INPUTS)
        except Exception:  # a scoring plugin's
            return False

    def _is_as_stated(self, game: Transcript) -> bool:
        players, found = game.rules.players, (each.tolist() for each in self._found[1:])
        true: list[Results] = [
            {"trick_winners": winners[:tricks], "points": points[:players]}
            for tricks, winners, points in zip(*found, strict=True)
        ]
        winner = None if self.winner == NOBODY else self.winner
        true.append({"scores": list(self._state.scores[:players]), "winner": winner})
        stated = [*(hand.results for hand in game.hands), game.results]
        return all(said.items() <= own.items() for said, own in zip(stated, true, strict=True))
