"""Writes a game as text: trick by trick for `replay`, and as one seat sees it for `play`."""

from collections.abc import Callable, Iterable, Sequence

import click

from omi_sim.cards import DIAMONDS, HEARTS, card_text, contains, each, only, suit_of
from omi_sim.engine.stepped_game import Dealt, Event, SteppedGame, Trick
from omi_sim.game.rules import Rules
from omi_sim.game.view import View
from omi_sim.render.console import without_controls
from omi_sim.render.layout import hand_text, sorted_cards

_SYMBOLS = "♣♦♥♠"


class Narrator:
    """A narrator turns a game's events into lines, for all hands or for `only_hand`.

    With `with_cards`, it also shows the cards that each seat held at each play.
    """

    def __init__(
        self, write: Callable[[str], None], with_cards: bool, only_hand: int | None
    ) -> None:
        self._write, self._with_cards, self._only_hand = write, with_cards, only_hand

    def begin(self, title: str, rules: Rules, seats: Sequence[str] | None) -> None:
        """Starts on a game, and writes its heading."""
        self._rules, self._hand, self._held = rules, -1, list[int]()
        self._names = [
            f"seat {seat}" + (f" ({without_controls(seats[seat])})" if seats else "")
            for seat in range(rules.players)
        ]
        self._write(f"{title}: {rules.players} players, rules {rules.as_text()}")

    def tell(self, event: Event) -> None:
        """Writes the lines for one event. This is a listener for `Recorder`."""
        if isinstance(event, Dealt):
            self._hand, self._held = event.number, list(event.held)
        if self._only_hand not in (None, self._hand):
            return
        if isinstance(event, Dealt):
            self._write(f"\nHand {event.number}, dealt by {self._names[event.dealer]}")
            width = max(map(len, self._names))
            for name, held in zip(self._names, event.held, strict=True):
                self._write(f"  {name:<{width}}  {hand_text(held)}")
            self._write("  trick  seat:card, with * on the winner")
        elif isinstance(event, Trick):
            self._write(self._trick(event))
            if self._with_cards:
                self._tell_cards(event)
        else:
            self._write(f"  points  {_by_seat(event.points)}\n  scores  {_by_seat(event.scores)}")

    def _trick(self, trick: Trick) -> str:
        plays = " ".join(
            f"{seat}:{card_text(card)}{'*' if seat == trick.winner else ' '}"
            for seat, card in trick.plays
        )
        line = f"  {trick.number + 1:>5}  {plays:<{6 * self._rules.players}}"
        if trick.winner is None:
            return line.rstrip()
        line += f" seat {trick.winner} takes {trick.points[trick.winner]:<4}"
        draws = [f"{s}:{card_text(c)}" for s, cards in enumerate(trick.drawn) for c in each(cards)]
        return (f"{line} drawn {' '.join(draws)}" if draws else line).rstrip()

    def _tell_cards(self, trick: Trick) -> None:
        for seat, card in trick.plays:
            held = hand_text(self._held[seat])
            self._write(f"{'':9}seat {seat} plays {card_text(card)} from {held}")
            self._held[seat] ^= only(card)
        for seat, cards in enumerate(trick.drawn):
            self._held[seat] |= cards

    def end(self, game: SteppedGame) -> None:
        scores, winner = game.scores, game.winner
        if self._only_hand is not None and self._only_hand > self._hand:
            self._write(f"\nThe game has hands 0 to {self._hand}, and no hand {self._only_hand}")
        if winner is not None:
            self._write(f"\nWinner: {self._names[winner]} with {scores[winner]}")
        elif game.over:
            self._write(f"\nUnfinished: no winner after max_hands={self._rules.max_hands}")
        else:
            self._write(f"\nThe plays stop here, with the scores at {_by_seat(scores)}")


def _by_seat(values: Sequence[int]) -> str:
    return "  ".join(f"{seat}:{value}" for seat, value in enumerate(values))


def card_face(card: int, legal: bool = True) -> str:
    """Returns a card as text such as 10♥. Black suits keep the terminal's own text colour."""
    face = card_text(card)[0].replace("T", "10") + _SYMBOLS[suit_of(card)]
    colour = "red" if suit_of(card) in (DIAMONDS, HEARTS) else None
    return click.style(face, fg=colour, bold=legal, dim=not legal)


class SeatText:
    """This describes a game to the person in `seat`, and shows only what that seat may know."""

    def __init__(self, labels: Sequence[str], seat: int) -> None:
        self._seat = seat
        self._names = [
            f"{label}#{number}" if labels.count(label) > 1 else label
            for number, label in enumerate(labels)
        ]

    def _plays(self, plays: Iterable[tuple[int, int]]) -> str:
        return ", ".join(f"{self._names[seat]} {card_face(card)}" for seat, card in plays)

    def scores(self, values: Iterable[int]) -> str:
        """Returns each seat's name with its number."""
        named = zip(self._names, values, strict=False)
        return ", ".join(f"{name}: {value}" for name, value in named)

    def event(self, event: Event) -> str:
        if isinstance(event, Dealt):
            dealer = self._names[event.dealer]
            return click.style(f"\nHand {event.number + 1}, dealt by {dealer}", bold=True)
        if isinstance(event, Trick):
            if event.winner is None:
                return ""
            taken = f"{event.points[event.winner]} to {self._names[event.winner]}"
            drawn = "".join(f". You draw {card_face(x)}" for x in each(event.drawn[self._seat]))
            return f"  Trick {event.number + 1}: {self._plays(event.plays)}\n    {taken}{drawn}"
        points, scores = self.scores(event.points), self.scores(event.scores)
        return f"\n  This hand:  {points}\n  Scores:     {scores}"

    def turn(self, view: View) -> str:
        """Shows the table and the hand, with the legal cards in brackets."""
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
        if winner is None:
            return "\nThe game is unfinished: nobody won within max_hands."
        return "\nYou win!" if winner == self._seat else f"\n{self._names[winner]} wins."
