"""Defines what plugins are given: a `View`, a `Batch` or a `Game`. It is the same when compiled."""

from __future__ import annotations

import array
from collections.abc import Callable, MutableSequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from omi_sim.bits import as_word, nth_bit, unlikely
from omi_sim.cards import ALL_CARDS, NO_CARD, card_text, count, in_suit, moves_text
from omi_sim.compilable import inlined
from omi_sim.game.rng import advance, number_below
from omi_sim.records import Ints

if TYPE_CHECKING:
    import numpy as np

    from omi_sim.game.slots import Slots

MAX_SEATS = 6
MEMORY_SLOTS = 64
# The arrays of a view, in the order in which they lie in `View.arrays`.
ARRAY_SIZES = {
    "scores": MAX_SEATS,
    "tricks": MAX_SEATS,
    "history_card": 52,
    "history_seat": 52,
    "scores_at_deal": MAX_SEATS,
}


class RulesView(NamedTuple):
    """This holds the rules in force. A switch whose values are words appears as flags, 0 or 1."""

    # Under `trumps=called` these two change from hand to hand. All the rest are fixed.
    trumps: int  # a suit, or -1
    trump_cards: int  # private
    players: int
    hand_size: int
    draw: int
    trick_points: int
    ace_points: int
    sweep_bonus: int
    lost_trick_penalty: int
    target: int
    max_hands: int
    led_ace_low: int
    led_ace_free: int
    leftover_aside: int
    sweep_first: int
    sweep_any: int
    finish_trick: int
    deck: int
    must_beat: int
    last_trick_bonus: int
    hands: int
    scoring: int  # whether a plugin decides what tricks pay
    negative_points: int  # whether some trick can score below zero by the switches
    partnership: int  # whether there are teams, called trumps or tokens
    teams: int
    sides: int  # the teams, or with no teams the players
    trumps_called: int
    call_after: int
    tokens: int
    caller_tokens: int
    defender_tokens: int
    kapothi_tokens: int
    tie_tokens: int
    ties_once: int
    kapothi_announced: int
    failed_kapothi_tokens: int
    # These two are private. They save the engine from working them out at every play.
    deck_cards: int
    house_points: int
    card_points: Annotated[Ints, 52]  # a tuple in uncompiled code


@inlined
def side_of(rules: RulesView, seat: int) -> int:
    """Returns a seat's side, which is also the number of that side's lowest seat."""
    return seat % rules.teams if unlikely(rules.teams) else seat


@inlined
def has_calls(rules: RulesView) -> bool:
    return rules.trumps_called + rules.kapothi_announced > 0


def with_trumps(rules: RulesView, suit: int) -> RulesView:
    """Returns the rules in a hand that has these trumps."""
    return rules._replace(trumps=suit, trump_cards=in_suit(ALL_CARDS, suit))


class View(NamedTuple):
    """A view is what one seat knows at one play. docs/bot-reference.md describes each field."""

    held: int
    legal: int
    beating: int
    table: int
    played: int
    unseen: int
    position: int
    trick_size: int
    led_suit: int
    winning_card: int
    winning_seat: int
    seat: int
    dealer: int
    hand_number: int
    players: int
    stock: int
    plays: int
    side: int
    partner_heads: int
    caller: int
    announcer: int
    waiting_tokens: int
    cards_only: int  # whether the engine makes this seat's calls
    rules: RulesView
    memory: Slots
    # The last three are private. The arrays stay packed because most plays never read them.
    stream: MutableSequence[int]
    arrays: bytes
    scoring: object = None  # the `Scoring` in force, for worlds sampled from it

    @property
    def scores(self) -> Slots:
        """Returns each seat's game total, up to the last finished trick."""
        return _unpack(self.arrays, "scores")

    @property
    def tricks(self) -> Slots:
        """Returns the tricks that each seat has won this hand."""
        return _unpack(self.arrays, "tricks")

    @property
    def history_card(self) -> Slots:
        """Returns this hand's cards in the order played. From index `plays` on, it holds -1."""
        return _unpack(self.arrays, "history_card")

    @property
    def history_seat(self) -> Slots:
        """Returns the seat that played each of `history_card`."""
        return _unpack(self.arrays, "history_seat")

    @property
    def scores_at_deal(self) -> Slots:
        """Returns each seat's game total when this hand was dealt."""
        return _unpack(self.arrays, "scores_at_deal")

    def __repr__(self) -> str:
        names = NUMBER_FIELDS if self.rules.partnership else _USUAL_FIELDS
        fields = {name: getattr(self, name) for name in names}
        fields |= {name: moves_text(fields[name]) for name in _SET_FIELDS}
        trick = self.history_card[self.plays - self.position : self.plays]
        fields["table"] = " ".join(map(card_text, trick))  # in the order of play
        fields["winning_card"] = card_text(self.winning_card) if self.position else None
        if self.rules.trumps_called:
            fields["trumps"] = self.rules.trumps
        return f"View({', '.join(f'{name}={value!r}' for name, value in fields.items())})"

    def __reduce__(self) -> tuple[type[View], tuple[object, ...]]:
        """Gives a copy its own memory and random stream. The original's belong to the engine."""
        own = self._replace(memory=self.memory.copy(), stream=array.array("q", self.stream))
        return View, tuple(own)


NUMBER_FIELDS = View._fields[: View._fields.index("rules")]
_USUAL_FIELDS = NUMBER_FIELDS[: NUMBER_FIELDS.index("side")]
_SET_FIELDS = ("held", "legal", "beating", "played", "unseen")
_ARRAY_STARTS = {
    name: sum(list(ARRAY_SIZES.values())[:index]) for index, name in enumerate(ARRAY_SIZES)
}


def _accept_first_layouts() -> None:
    """Lets views open that were pickled before there were teams, with their fields in order."""
    rules_fields = (
        "players hand_size draw trick_points ace_points sweep_bonus lost_trick_penalty target "
        "max_hands led_ace_low led_ace_free leftover_aside sweep_first sweep_any finish_trick deck "
        "trumps must_beat last_trick_bonus hands scoring negative_points trump_cards deck_cards "
        "house_points card_points"
    )
    rules_names, view_names = (
        rules_fields.split(),
        _USUAL_FIELDS + View._fields[len(NUMBER_FIELDS) :],
    )
    make_rules: Callable[..., RulesView] = RulesView.__new__
    make_view: Callable[..., View] = View.__new__

    def new_rules(cls: Any, *values: Any, **named: Any) -> RulesView:
        if len(values) != len(rules_names) or named:
            return make_rules(cls, *values, **named)
        old = dict(zip(rules_names, values, strict=True))
        added: dict[str, Any] = dict.fromkeys(RulesView._fields, 0) | {"sides": old["players"]}
        return make_rules(cls, **added | old)

    def new_view(cls: Any, *values: Any, **named: Any) -> View:
        if len(values) != len(view_names) or named:
            return make_view(cls, *values, **named)
        old = dict(zip(view_names, values, strict=True))
        old["arrays"] += old["arrays"][: 8 * MAX_SEATS]  # its scores stand for those at the deal
        roles = {"side": old["seat"], "caller": (old["dealer"] + 1) % old["players"]}
        added = dict.fromkeys(NUMBER_FIELDS, 0) | roles | {"announcer": -1}
        return make_view(cls, **added | old)

    RulesView.__new__, View.__new__ = new_rules, new_view  # type: ignore[method-assign, assignment]


_accept_first_layouts()


def _unpack(arrays: bytes, name: str) -> Slots:
    from omi_sim.game.slots import slots_over  # here, so that `import omi_sim` needs no numpy

    return slots_over(arrays, _ARRAY_STARTS[name], ARRAY_SIZES[name])


@inlined
def draw_below(view: View, n: int) -> int:
    """Does what `random_below` does, without checking that n is at least 1."""
    stream = advance(view.stream[0])
    view.stream[0] = stream
    return number_below(stream, n)


@inlined
def random_below(view: View, n: int) -> int:
    """Returns a random number from 0 to n - 1, from the seat's own seeded stream.

    >>> from omi_sim import make_view
    >>> view = make_view("2C 5D 9D JH QH KS AS", seed=1)
    >>> [random_below(view, 6) for _ in range(4)]
    [0, 3, 5, 5]
    """
    if n < 1:
        raise ValueError("random_below needs an n of at least 1")
    return draw_below(view, n)


@inlined
def random_card(view: View, cards: int) -> int:
    """Returns a random card of the set, or NO_CARD if the set is empty.

    It draws from the seat's own seeded stream.

    >>> from omi_sim import make_view
    >>> view = make_view("2C 5D 9D JH QH KS AS", table="3H", seed=1)
    >>> card_text(random_card(view, view.legal))
    'JH'
    """
    cards = as_word(cards) & ALL_CARDS
    if cards == 0:
        return NO_CARD
    return nth_bit(cards, draw_below(view, count(cards)))


@inlined
def slip(view: View, times: float, out_of: int) -> int:
    """Returns a random legal card so many `times` in every `out_of`, and otherwise NO_CARD.

    The draw depends on `out_of`, so saved runs need each caller to keep the value that it has.
    """
    if draw_below(view, out_of) < times:
        return random_card(view, view.legal)
    return NO_CARD


@dataclass(frozen=True)
class Batch:
    """A batch has a row for each game that awaits the bot, which may keep or change the arrays."""

    observations: np.ndarray  # float32, as from `observe`
    masks: np.ndarray  # int8, as from `action_mask`

    def __len__(self) -> int:
        return len(self.masks)

    if not TYPE_CHECKING:  # or mypy would accept any name as a field

        def __getattr__(self, name):
            raise AttributeError(
                f"a batch has `observations` and `masks`, and no `{name}`. A bot that takes a view "
                "must not say batch=True"
            )


def on_batch_field(name: str | None) -> str:
    """Returns a hint for a bot that asked its view for a field of `Batch`, or else ""."""
    if name not in Batch.__annotations__:
        return ""
    return f". Only a bot marked @strategy(batch=True) gets `{name}`"


class Game(NamedTuple):
    """A metric is given this record of a game, with its hidden cards: see docs/house-rules.md."""

    players: int
    rules: RulesView
    hands: int
    winner: int
    first_dealer: int
    scores: np.ndarray
    plays: np.ndarray
    trick_winners: np.ndarray
    cards: np.ndarray
    seats: np.ndarray
    held: np.ndarray
    legal: np.ndarray
    # These came later, and have defaults for tests that make a game of their own.
    trumps: np.ndarray = None  # type: ignore[assignment]
    announcers: np.ndarray = None  # type: ignore[assignment]
