"""Writes the transcript of a `SteppedGame`, and tells a listener of each deal and trick."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from omi_sim.engine.state import NOBODY
from omi_sim.engine.stepped_game import SteppedGame
from omi_sim.game.transcript import Hand, Results, Transcript


class Dealt(NamedTuple):
    """This event says that a hand has begun."""

    number: int
    dealer: int
    held: list[int]


class Trick(NamedTuple):
    """This event gives a trick's plays as (seat, card), and what each seat drew after it."""

    number: int
    plays: list[tuple[int, int]]
    winner: int | None  # None if the plays stop before the trick's end
    points: list[int]
    drawn: list[int]


class HandEnded(NamedTuple):
    """This event gives each seat's points for the hand, and its score in the game."""

    points: list[int]
    scores: list[int]


Event = Dealt | Trick | HandEnded
Listener = Callable[[Event], None]


class Recorder:
    """A recorder deals and plays in a game that has been started, and writes the transcript."""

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

    def turns(self) -> Iterator[int]:
        """Yields the seat on turn until the game is over, and records each deal."""
        return self.game.turns(deal=self.deal)

    def follow(self, hands: Sequence[Hand]) -> Transcript:
        """Plays refereed hands, and returns the transcript."""
        try:
            for _, card in self.game.follow(hands, self.deal):
                self.play(card)
        finally:
            transcript = self.finish()
        return transcript

    def deal(self, deck: Sequence[int] | None = None) -> None:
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
        if not game.ends_trick:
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
        """Returns the transcript, with its results as far as the plays go."""
        if self._trick:
            self._tell(Trick(self.game.state.tricks_done, self._trick, None, [], []))
        self._transcript.results = {"scores": self.game.scores, "winner": self.game.winner}
        return self._transcript
