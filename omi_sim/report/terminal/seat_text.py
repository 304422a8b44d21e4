"""A game as one seat sees it, with coloured cards."""

from collections.abc import Iterable, Sequence

import click

from omi_sim.cards import DIAMONDS, HEARTS, card_text, contains, each, suit_of
from omi_sim.engine.referee import Dealt, Event, Trick
from omi_sim.game.hands import sorted_cards
from omi_sim.game.view import View

_SYMBOLS = "♣♦♥♠"


def card_face(card: int, legal: bool = True) -> str:
    """Such as 10♥. Black suits keep the terminal's own colour, which shows on any background."""
    face = card_text(card)[0].replace("T", "10") + _SYMBOLS[suit_of(card)]
    colour = "red" if suit_of(card) in (DIAMONDS, HEARTS) else None
    return click.style(face, fg=colour, bold=legal, dim=not legal)


class SeatText:
    """Words for what `seat` may know."""

    def __init__(self, labels: Sequence[str], seat: int) -> None:
        self._seat = seat
        self._names = [
            f"{label}#{number}" if labels.count(label) > 1 else label
            for number, label in enumerate(labels)
        ]

    def _plays(self, plays: Iterable[tuple[int, int]]) -> str:
        return ", ".join(f"{self._names[seat]} {card_face(card)}" for seat, card in plays)

    def scores(self, values: Iterable[int]) -> str:
        """A number for each seat."""
        return ", ".join(
            f"{name}: {value}" for name, value in zip(self._names, values, strict=False)
        )

    def event(self, event: Event) -> str:
        """What just happened."""
        if isinstance(event, Dealt):
            return click.style(
                f"\nHand {event.number + 1}, dealt by {self._names[event.dealer]}", bold=True
            )
        if isinstance(event, Trick) and event.winner is not None:
            taken = f"{event.points[event.winner]} to {self._names[event.winner]}"
            drawn = "".join(
                f". You draw {card_face(card)}" for card in each(event.drawn[self._seat])
            )
            return f"  Trick {event.number + 1}: {self._plays(event.plays)}\n    {taken}{drawn}"
        if isinstance(event, Trick):
            return ""
        points, scores = self.scores(event.points), self.scores(event.scores)
        return f"\n  This hand:  {points}\n  Scores:     {scores}"

    def turn(self, view: View) -> str:
        """The table and the hand, with the legal cards in brackets."""
        trick = slice(view.plays - view.position, view.plays)
        plays = self._plays(zip(view.history_seat[trick], view.history_card[trick], strict=True))
        hand = "".join(
            f"[{card_face(card)}]" if contains(view.legal, card) else f" {card_face(card, False)} "
            for card in sorted_cards(view.held)
        )
        return (
            f"\n  Scores: {self.scores(view.scores)}.  Stock: {view.stock}\n"
            f"  Table:  {plays or 'you lead'}\n  Yours:  {hand}"
        )

    def ending(self, winner: int | None) -> str:
        """The last line."""
        if winner is None:
            return "\nThe game is unfinished: nobody won within max_hands."
        return "\nYou win!" if winner == self._seat else f"\n{self._names[winner]} wins."
