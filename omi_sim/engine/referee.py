"""Follows a `SteppedGame`, noting each trick; and checks a transcript that way."""

from collections.abc import Callable
from typing import NamedTuple

from omi_sim.cards import card_text, cards_text, contains
from omi_sim.engine.state import NOBODY
from omi_sim.engine.step import why_illegal
from omi_sim.engine.stepped_game import SteppedGame
from omi_sim.errors import RefereeError
from omi_sim.game.transcript import Hand, Results, Transcript


class Dealt(NamedTuple):
    """A hand has begun."""

    number: int
    dealer: int
    held: list[int]


class Trick(NamedTuple):
    """A trick's plays as (seat, card), and what each seat drew after it."""

    number: int
    plays: list[tuple[int, int]]
    winner: int | None  # None if the plays stop before the trick's end
    points: list[int]
    drawn: list[int]


class HandEnded(NamedTuple):
    """What each seat made in the hand, and has in the game."""

    points: list[int]
    scores: list[int]


Event = Dealt | Trick | HandEnded
Listener = Callable[[Event], None]


class Recorder:
    """Deals and plays in a game that has been started, and writes the transcript."""

    def __init__(
        self, game: SteppedGame, seats: list[str] | None, listener: Listener | None
    ) -> None:
        self.game = game
        self._transcript = Transcript(game.rules, game.state.dealer, [], seats)
        self._tell = listener or (lambda _: None)
        self._trick: list[tuple[int, int]] = []
        self._winners: list[int] = []

    def _held(self) -> list[int]:
        return [self.game.held(seat) for seat in range(self.game.rules.players)]

    def deal(self, deck: list[int] | None = None) -> None:
        """Starts the next hand."""
        state = self.game.state
        self.game.deal(deck)
        self._winners = []
        results: Results = {"trick_winners": self._winners, "points": self.game.hand_points}
        self._transcript.hands.append(Hand(list(state.deck[: self.game.rules.deck]), [], results))
        self._tell(Dealt(state.hand_number, state.dealer, self._held()))

    def play(self, card: int) -> None:
        """Plays a legal card."""
        game, hand = self.game, self._transcript.hands[-1]
        self._trick.append((game.seat, card))
        hand.plays.append(card)
        if len(hand.plays) < game.state.trick_end:
            game.play(card)
            return
        scores, held = game.scores, self._held()
        game.play(card)
        winners = self._winners
        number = len(winners)
        winners.append(game.state.trick_winners[number])
        hand.results["points"] = game.hand_points
        points = [after - before for before, after in zip(scores, game.scores, strict=True)]
        drawn = [after & ~before for before, after in zip(held, self._held(), strict=True)]
        self._tell(Trick(number, self._trick, winners[-1], points, drawn))
        self._trick = []
        if game.seat == NOBODY:
            self._tell(HandEnded(game.hand_points, game.scores))

    def finish(self) -> Transcript:
        """The transcript, with its results as far as the plays go."""
        if self._trick:
            self._tell(Trick(self.game.state.tricks_done, self._trick, None, [], []))
        self._transcript.results = {"scores": self.game.scores, "winner": self.game.winner}
        return self._transcript


def referee(stated: Transcript, listener: Listener | None = None) -> tuple[Transcript, SteppedGame]:
    """The transcript with its results filled in, and the game as its plays leave it."""
    game = SteppedGame(stated.rules)
    game.start(stated.first_dealer)
    recorder = Recorder(game, stated.seats, listener)
    try:
        for number, hand in enumerate(stated.hands):
            _referee_hand(recorder, number, hand)
    finally:
        true = recorder.finish()
    for number, (hand, true_hand) in enumerate(zip(stated.hands, true.hands, strict=True)):
        _check_results(f"hand {number}: ", hand.results, true_hand.results)
    _check_results("", stated.results, true.results)
    return true, game


def _referee_hand(recorder: Recorder, number: int, hand: Hand) -> None:
    game = recorder.game
    if game.over:
        raise RefereeError(f"hand {number}: the game had already ended")
    if game.seat != NOBODY:
        raise RefereeError(f"hand {number}: hand {number - 1} was not played to its end")
    recorder.deal(hand.deck)
    for play, card in enumerate(hand.plays):
        where = f"hand {number}, play {play}"
        if game.seat == NOBODY:
            ended = "game" if game.over else "hand"
            raise RefereeError(f"{where}: {card_text(card)} comes after the end of the {ended}")
        if not contains(game.legal, card):
            raise RefereeError(
                f"{where}: seat {game.seat} plays {card_text(card)}, "
                f"which {why_illegal(game.state, card)}\n"
                f"  held:  {cards_text(game.held(game.seat))}\n"
                f"  legal: {cards_text(game.legal)}"
            )
        recorder.play(card)


def _check_results(where: str, stated: Results, true: Results) -> None:
    for key, value in stated.items():
        if value != true[key]:
            message = f"{where}{key} is stated as {value}, but the plays give {true[key]}"
            raise RefereeError(message.replace("None", "null"))
