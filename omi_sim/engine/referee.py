"""Checks that a transcript's plays are legal, and that the results it states are true."""

import itertools
from typing import NamedTuple

import numpy as np

from omi_sim.cards import card_text, cards_text, moves_text
from omi_sim.compilable import inlined
from omi_sim.engine import step
from omi_sim.engine.drivers import follow_hand
from omi_sim.engine.state import MAX_TRICKS, NOBODY, Arena, State
from omi_sim.engine.step import RecordedHand
from omi_sim.engine.stepped_game import Listener, Recorder, SteppedGame, new_arenas
from omi_sim.engine.view import blame_scoring
from omi_sim.errors import RefereeError
from omi_sim.game.rules import Rules
from omi_sim.game.transcript import Hand, Results, Transcript
from omi_sim.game.view import MAX_SEATS
from omi_sim.native.compiling import Kernel
from omi_sim.records import ByteMatrix, ByteVector, Matrix, Records, Vector, overlay


class Script(NamedTuple):
    """A script holds a transcript's deals and plays, as arrays for compiled code."""

    first_dealer: int
    decks: ByteMatrix  # [hand, place]
    cards: ByteVector  # the plays of all hands, one after another
    starts: Vector  # where each hand starts in `cards`, and then where the last one ends
    calls: Vector  # [hand]: the set of its calls


@inlined
def hand_in(script: Script, number: int) -> RecordedHand:
    start, stop = script.starts[number], script.starts[number + 1]
    return RecordedHand(
        script.decks[number], script.cards[start:], stop - start, script.calls[number]
    )


def _script_of(game: Transcript) -> Script:
    decks = np.frombuffer(b"".join([bytes(hand.deck) for hand in game.hands]), np.int8)
    plays = [bytes(hand.plays) for hand in game.hands]
    starts = np.fromiter(itertools.accumulate(map(len, plays), initial=0), np.int64)
    cards = np.frombuffer(b"".join(plays), np.int8)
    calls = np.array([hand.calls for hand in game.hands], np.int64)
    return Script(game.first_dealer, decks.reshape(-1, game.rules.deck), cards, starts, calls)


class _Found(NamedTuple):
    """Holds the moves and results that the referee finds when it follows a transcript."""

    made: Vector  # one number: how many moves there have been
    seats: Vector  # [move]
    moves: Vector
    tricks: Vector  # [hand]
    trick_winners: Matrix  # [hand, trick]
    points: Matrix  # [hand, seat]


@inlined
def _note_move(context: tuple[State, _Found], move: int) -> None:
    state, found = context
    found.seats[found.made[0]], found.moves[found.made[0]] = state.seat, move
    found.made[0] += 1


@Kernel
def _follow(arenas: Records[Arena], script: Script, found: _Found) -> int:
    """Returns how many hands were followed without a fault."""
    state = arenas[0].state
    step.start_game(state, script.first_dealer)
    found.made[0] = 0
    for hand in range(len(script.decks)):
        if not follow_hand(state, hand_in(script, hand), _note_move, (state, found)):
            return hand
        found.tricks[hand] = state.tricks_done
        for trick in range(state.tricks_done):
            found.trick_winners[hand, trick] = state.trick_winners[trick]
        for seat in range(state.rules.players):
            found.points[hand, seat] = state.scores[seat] - state.scores_at_deal[seat]
    return len(script.decks)


class Referee:
    """Checks one game at a time, at compiled speed.

    After `check`, `script` holds that game, `moves` its cards and calls, `seats` the seat of each
    of those, and `state` is as they left it.
    """

    def __init__(self) -> None:
        self._rules: Rules | None = None

    def check(self, game: Transcript) -> None:
        """Raises a RefereeError at the first illegal play, or else at the first wrong result."""
        if game.rules != self._rules:
            self.arenas, self._rules = new_arenas(game.rules), game.rules
            self.state = overlay(Arena, self.arenas).state
        self.script, hands = _script_of(game), len(game.hands)
        moves = len(self.script.cards) + 2 * hands  # a hand has at most two calls
        shapes = 1, moves, moves, hands, (hands, MAX_TRICKS), (hands, MAX_SEATS)
        found = _Found(*(np.empty(shape, np.int64) for shape in shapes))
        try:
            followed = _follow(self.arenas, self.script, found)
        except Exception as error:
            raise blame_scoring(self.state, error) from None
        self.seats, self.moves = found.seats[: found.made[0]], found.moves[: found.made[0]]
        if followed < hands:
            raise RefereeError(self._why_stopped(followed, game.hands[followed]))
        self._check_results(game, found)

    def accepted_hands(self, game: Transcript) -> list[Hand]:
        """Returns the hands of the game just checked, cut off where the check stopped."""
        hands = game.hands[: self.state.hand_number + 1]
        if hands:
            hands[-1] = Hand(
                hands[-1].deck, hands[-1].plays[: self.state.plays], {}, self.state.calls
            )
        return hands

    def _why_stopped(self, number: int, hand: Hand) -> str:
        state = self.state
        if state.hand_number < number:  # it was not dealt
            if state.over:
                return f"hand {number}: the game had already ended"
            return f"hand {number}: hand {number - 1} was not played to its end"
        if state.plays == len(hand.plays):
            return f"hand {number}: kapothi is stated, but {_why_no_kapothi(state)}"
        where, card = f"hand {number}, play {state.plays}", hand.plays[state.plays]
        if state.seat == NOBODY:
            ended = "game" if state.over else "hand"
            return f"{where}: {card_text(card)} comes after the end of the {ended}"
        hint = '\n  A hand states its call as "trumps": "hearts"' if step.is_call_due(state) else ""
        return (
            f"{where}: seat {state.seat} plays {card_text(card)}, "
            f"which {step.why_illegal(state, card)}\n"
            f"  held:  {cards_text(step.held_cards(state))}\n"
            f"  legal: {moves_text(state.legal)}{hint}"
        )

    def _check_results(self, game: Transcript, found: _Found) -> None:
        players = game.rules.players
        rows = found.tricks.tolist(), found.trick_winners.tolist(), found.points.tolist()
        for number, (tricks, winners, points) in enumerate(zip(*rows, strict=True)):
            true: Results = {"trick_winners": winners[:tricks], "points": points[:players]}
            _compare(f"hand {number}: ", game.hands[number].results, true)
        winner = None if self.state.winner == NOBODY else self.state.winner
        _compare("", game.results, {"scores": list(self.state.scores[:players]), "winner": winner})


def _why_no_kapothi(state: State) -> str:
    if not state.rules.kapothi_announced:
        return "that needs the rule kapothi=announced"
    return "no side came to the last two tricks having won all the others"


def _compare(where: str, stated: Results, true: Results) -> None:
    for key, value in stated.items():
        if value != true[key]:
            message = f"{where}{key} is stated as {value}, but the plays give {true[key]}"
            raise RefereeError(message.replace("None", "null"))


def check_and_tell(stated: Transcript, listener: Listener | None) -> tuple[Transcript, SteppedGame]:
    """Returns the transcript with its results filled in, and the game as its plays leave it.

    If the transcript has a fault, the listener hears the plays up to there before it is raised.
    """
    game, referee = SteppedGame(stated.rules), Referee()
    game.start(stated.first_dealer)
    try:
        referee.check(stated)
    finally:
        true = Recorder(game, stated.seats, listener).follow(referee.accepted_hands(stated))
    return true, game
