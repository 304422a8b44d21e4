"""Follows a game on a `Table`, noting each trick; and checks a transcript that way."""

from collections.abc import Callable
from typing import Any, NamedTuple

from omi_sim.cards import card_text, cards_text, contains
from omi_sim.engine.state import NOBODY
from omi_sim.engine.table import Table, why_illegal
from omi_sim.errors import RefereeError
from omi_sim.game.transcript import Hand, Transcript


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
    """Deals and plays on a table that has been started, and writes the transcript."""

    def __init__(self, table: Table, seats: list[str] | None, listener: Listener | None) -> None:
        self.table = table
        self._transcript = Transcript(table.rules, int(table.state["dealer"]), [], seats)
        self._tell = listener or (lambda _: None)
        self._trick: list[tuple[int, int]] = []

    def _held(self) -> list[int]:
        return [self.table.held(seat) for seat in range(self.table.rules.players)]

    def deal(self, deck: list[int] | None = None) -> None:
        """Starts the next hand."""
        state = self.table.state
        self.table.deal(deck)
        results = {"trick_winners": [], "points": self.table.hand_points}
        self._transcript.hands.append(Hand(state["deck"].tolist(), [], results))
        self._tell(Dealt(int(state["hand_number"]), int(state["dealer"]), self._held()))

    def play(self, card: int) -> None:
        """Plays a legal card."""
        table, hand = self.table, self._transcript.hands[-1]
        self._trick.append((table.seat, card))
        hand.plays.append(card)
        if len(hand.plays) < table.state["trick_end"]:
            table.play(card)
            return
        scores, held = table.scores, self._held()
        table.play(card)
        winners = hand.results["trick_winners"]
        number = len(winners)
        winners.append(int(table.state["trick_winners"][number]))
        hand.results["points"] = table.hand_points
        points = [after - before for before, after in zip(scores, table.scores, strict=True)]
        drawn = [after & ~before for before, after in zip(held, self._held(), strict=True)]
        self._tell(Trick(number, self._trick, winners[-1], points, drawn))
        self._trick = []
        if table.seat == NOBODY:
            self._tell(HandEnded(table.hand_points, table.scores))

    def finish(self) -> Transcript:
        """The transcript, with its results as far as the plays go."""
        if self._trick:
            self._tell(Trick(int(self.table.state["tricks_done"]), self._trick, None, [], []))
        self._transcript.results = {"scores": self.table.scores, "winner": self.table.winner}
        return self._transcript


def referee(stated: Transcript, listener: Listener | None = None) -> tuple[Transcript, bool]:
    """The transcript with its results filled in, and whether the game is over at its end."""
    table = Table(stated.rules)
    table.start(stated.first_dealer)
    recorder = Recorder(table, stated.seats, listener)
    try:
        for number, hand in enumerate(stated.hands):
            _referee_hand(recorder, number, hand)
    finally:
        true = recorder.finish()
    for number, (hand, true_hand) in enumerate(zip(stated.hands, true.hands, strict=True)):
        _check_results(f"hand {number}: ", hand.results, true_hand.results)
    _check_results("", stated.results, true.results)
    return true, table.over


def _referee_hand(recorder: Recorder, number: int, hand: Hand) -> None:
    table = recorder.table
    if table.over:
        raise RefereeError(f"hand {number}: the game had already ended")
    if table.seat != NOBODY:
        raise RefereeError(f"hand {number}: hand {number - 1} was not played to its end")
    recorder.deal(hand.deck)
    for play, card in enumerate(hand.plays):
        where = f"hand {number}, play {play}"
        if table.seat == NOBODY:
            ended = "game" if table.over else "hand"
            raise RefereeError(f"{where}: {card_text(card)} comes after the end of the {ended}")
        if not contains(table.legal, card):
            raise RefereeError(
                f"{where}: seat {table.seat} plays {card_text(card)}, "
                f"which {why_illegal(table.state, card)}\n"
                f"  held:  {cards_text(table.held(table.seat))}\n"
                f"  legal: {cards_text(table.legal)}"
            )
        recorder.play(card)


def _check_results(where: str, stated: dict[str, Any], true: dict[str, Any]) -> None:
    for key, value in stated.items():
        if value != true[key]:
            message = f"{where}{key} is stated as {value}, but the plays give {true[key]}"
            raise RefereeError(message.replace("None", "null"))
