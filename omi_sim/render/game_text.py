"""Writes a game as text: trick by trick for `replay`, and as one seat sees it for `play`.

Here and at the card table, a card is written as 10♥. Hands count from 0, as in `--hand` and in the
data, and tricks from 1.
"""

from collections.abc import Callable, Iterable, Sequence

import click

from omi_sim.cards import (
    CALLS,
    DIAMONDS,
    HEARTS,
    KAPOTHI,
    PASS,
    card_text,
    contains,
    each,
    only,
    suit_of,
)
from omi_sim.engine.stepped_game import Called, Dealt, Event, HandEnded, SteppedGame, Trick
from omi_sim.errors import without_controls
from omi_sim.game.rules import Rules
from omi_sim.game.values import SUITS
from omi_sim.game.view import View
from omi_sim.plugins.faults import Fault
from omi_sim.render.layout import face, hand_faces, sorted_cards
from omi_sim.render.terms import WAYS_TO_WIN


def _call_words(call: int, is_you: bool = False) -> str:
    """Returns what a seat does in making a call, or with `is_you` what "you" do."""
    do, s = ("do", "") if is_you else ("does", "s")
    if call == PASS:
        return f"{do} not announce Kapothi"
    return f"announce{s} Kapothi" if call == KAPOTHI else f"call{s} {card_text(call)}"


def _award_words(ended: HandEnded, sides: Sequence[str]) -> str:
    """Says where a hand's tokens went, given the name of each side."""
    first = ended.winner or 0
    tricks = f"{sum(ended.tricks[first::2])} to {sum(ended.tricks[1 - first :: 2])}"
    if ended.winner is None:
        return f"The tricks are tied, {tricks}. Waiting tokens: {ended.waiting_tokens}"
    won = f"{ended.points[ended.winner]} to {sides[ended.winner]}"
    return f"Tokens: {won} {WAYS_TO_WIN[ended.award]}. Tricks: {tricks}"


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
        self.sides = [f"team {side}" for side in range(rules.teams)] or self._names
        self._write(f"{title}: {rules.players} players, rules {rules.as_text()}")
        for side in range(rules.teams):
            self._write(f"  Team {side}: {' and '.join(self._names[side :: rules.teams])}")

    def tell(self, event: Event) -> None:
        """Writes the lines for one event. This is a listener for `Recorder`."""
        if isinstance(event, Dealt):
            self._hand, self._held = event.number, list(event.held)
        if self._only_hand not in (None, self._hand):
            return
        if isinstance(event, Dealt):
            self._write(f"\nHand {event.number}, dealt by {self._names[event.dealer]}")
            if self._rules.trumps != "called":
                self._tell_hands()
        elif isinstance(event, Called):
            self._tell_call(event)
        elif isinstance(event, Trick):
            self._write(self._trick(event))
            if self._with_cards:
                self._tell_cards(event)
        else:
            points = f"points  {self._by_side(event.points)}"
            points = _award_words(event, self.sides) if self._rules.has_tokens else points
            self._write(f"  {points}\n  scores  {self._by_side(event.scores)}")

    def tell_fault(self, fault: Fault, move: int) -> None:
        """Writes what a bot did wrong, and the move that was made for it."""
        if self._only_hand in (None, self._hand):
            made = f"The engine {'called' if fault.is_call else 'played'} {face(move)} for it"
            self._write(
                f"  Fault at play {fault.play}: {self._names[fault.seat]} {fault.problem}. {made}"
            )

    def _by_side(self, values: Sequence[int]) -> str:
        team = "team " if self._rules.teams else ""
        return "  ".join(f"{team}{side}:{values[side]}" for side in range(self._rules.sides))

    def _tell_hands(self) -> None:
        width = max(map(len, self._names))
        for name, held in zip(self._names, self._held, strict=True):
            self._write(f"  {name:<{width}}  {hand_faces(held)}")
        self._write("  trick  seat:card, with * on the winner")

    def _tell_call(self, called: Called) -> None:
        line = f"  {self._names[called.seat]} {_call_words(called.call)}"
        if called.call >= PASS:
            self._write(line)
            return
        self._write(f"{line}, having seen {hand_faces(self._held[called.seat])}")
        self._held = [held | dealt for held, dealt in zip(self._held, called.dealt, strict=True)]
        self._tell_hands()

    def _trick(self, trick: Trick) -> str:
        plays = " ".join(
            f"{seat}:{face(card) + ('*' if seat == trick.winner else ''):<4}"
            for seat, card in trick.plays
        )
        line = f"  {trick.number + 1:>5}  {plays:<{7 * self._rules.players}}"
        if trick.winner is None:
            return line.rstrip()
        points = "it" if self._rules.has_tokens else trick.points[trick.winner]
        line += f" seat {trick.winner} takes {points:<4}"
        draws = [f"{s}:{face(c)}" for s, cards in enumerate(trick.drawn) for c in each(cards)]
        return (f"{line} drawn {' '.join(draws)}" if draws else line).rstrip()

    def _tell_cards(self, trick: Trick) -> None:
        for seat, card in trick.plays:
            held = hand_faces(self._held[seat])
            self._write(f"{'':9}seat {seat} plays {face(card)} from {held}")
            self._held[seat] ^= only(card)
        for seat, cards in enumerate(trick.drawn):
            self._held[seat] |= cards

    def end(self, game: SteppedGame) -> None:
        scores, winner = game.scores, game.winner
        if self._only_hand is not None and self._only_hand > self._hand:
            self._write(f"\nThe game has hands 0 to {self._hand}, and no hand {self._only_hand}")
        if winner is not None:
            self._write(f"\nWinner: {self.sides[winner]} with {scores[winner]}")
        elif game.over:
            self._write(f"\nUnfinished: no winner after max_hands={self._rules.max_hands}")
        else:
            self._write(f"\nThe plays stop here, with the scores at {self._by_side(scores)}")


class Names:
    """Names the seats and sides of one game. `person` is a seat that is spoken to as "you"."""

    def __init__(
        self, labels: Sequence[str] | None, rules: Rules, person: int | None = None
    ) -> None:
        self.rules, self.person = rules, person
        labels = labels or [f"seat {seat}" for seat in range(rules.players)]
        self.seats = [
            without_controls(label) + (f"#{seat}" if labels.count(label) > 1 else "")
            for seat, label in enumerate(labels)
        ]
        teams = (" and ".join(self.seats[side :: rules.teams]) for side in range(rules.teams))
        self.sides = list(teams) or self.seats

    def team(self, side: int) -> str:
        """Returns a short name for a team."""
        if self.person is None or (self.rules.teams > 2 and side != self.person):
            return f"Team {side}"
        return "Your team" if side == self.person else "Opponents"

    def does(self, seat: int, verb: str) -> str:
        """Returns words such as "You play" or "greedy plays"."""
        return f"You {verb}" if seat == self.person else f"{self.seats[seat]} {verb}s"

    def calls(self, seat: int, call: int) -> str:
        if seat == self.person:
            return f"You {_call_words(call, is_you=True)}"
        return f"{self.seats[seat]} {_call_words(call)}"

    def by_side(self, values: Iterable[int]) -> str:
        """Returns each side's name with its number."""
        named = zip(self.sides, values, strict=False)
        return ", ".join(f"{name}: {value}" for name, value in named)

    def outcome(self, ended: HandEnded) -> str:
        """Says what each side got from a hand."""
        if self.rules.has_tokens:
            return _award_words(ended, self.sides)
        gains = (f"{name} {x:+}" for name, x in zip(self.sides, ended.points, strict=False))
        return f"This hand: {', '.join(gains)}"

    def ending(self, winner: int | None) -> str:
        if winner is None:
            return "The game is unfinished: nobody won within max_hands."
        if winner == self.person:
            return "You win!"
        return f"{self.sides[winner]} {'win' if self.rules.teams else 'wins'}."


def coloured_face(card: int, legal: bool = True) -> str:
    """Returns a card for the terminal. Black suits keep the terminal's own text colour."""
    if contains(CALLS, card):
        return face(card)
    colour = "red" if suit_of(card) in (DIAMONDS, HEARTS) else None
    return click.style(face(card), fg=colour, bold=legal, dim=not legal)


class SeatText:
    """Describes a game to the person in `seat`, and shows only what that seat may know."""

    def __init__(self, names: Names, seat: int) -> None:
        self._names, self._seat, self._rules = names, seat, names.rules

    def _plays(self, plays: Iterable[tuple[int, int]]) -> str:
        return ", ".join(f"{self._names.seats[seat]} {coloured_face(card)}" for seat, card in plays)

    def event(self, event: Event) -> str:
        names = self._names
        if isinstance(event, Dealt):
            dealer = names.seats[event.dealer]
            return click.style(f"\nHand {event.number}, dealt by {dealer}", bold=True)
        if isinstance(event, Called):
            return f"  {names.calls(event.seat, event.call)}"
        if isinstance(event, Trick):
            if event.winner is None:
                return ""
            points = "Trick" if self._rules.has_tokens else event.points[event.winner]
            taken = f"{points} to {names.seats[event.winner]}"
            drawn = "".join(f". You draw {coloured_face(x)}" for x in each(event.drawn[self._seat]))
            return f"  Trick {event.number + 1}: {self._plays(event.plays)}\n    {taken}{drawn}"
        return f"\n  {names.outcome(event)}\n  Scores: {names.by_side(event.scores)}"

    def _standing(self, view: View) -> str:
        """Returns the facts about the hand that matter under these rules."""
        rules, by_side = self._rules, self._names.by_side
        scores, facts = f"Scores: {by_side(view.scores)}", []
        if rules.draw or not rules.has_roles:
            scores += f".  Stock: {view.stock}"
        if rules.has_roles and view.rules.trumps >= 0:
            facts.append(f"Trumps: {SUITS[view.rules.trumps]}")
        if rules.has_tokens and view.plays:
            facts.append(f"Tricks: {by_side(sum(view.tricks[side::2]) for side in (0, 1))}")
        if view.waiting_tokens:
            facts.append(f"Waiting tokens: {view.waiting_tokens}")
        return f"{scores}\n  {'.  '.join(facts)}" if facts else scores

    def turn(self, view: View) -> str:
        """Shows the table and the hand, with the legal cards in brackets."""
        if view.legal & CALLS:
            hand = "".join(f" {coloured_face(card)} " for card in sorted_cards(view.held))
            return f"\n  {self._standing(view)}\n  Yours:  {hand}"
        trick = slice(view.plays - view.position, view.plays)
        plays = self._plays(zip(view.history_seat[trick], view.history_card[trick], strict=True))
        hand = "".join(
            f"[{coloured_face(card)}]"
            if contains(view.legal, card)
            else f" {coloured_face(card, False)} "
            for card in sorted_cards(view.held)
        )
        return f"\n  {self._standing(view)}\n  Table:  {plays or 'you lead'}\n  Yours:  {hand}"
