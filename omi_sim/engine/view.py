"""Shows plugins the state: a bot its `View`, and a scoring plugin its `Trick`.

Compiled code gets a window on the true state, and uncompiled code gets a copy. A state holds only
the addresses of its scoring plugin, so this module also keeps the plugins that have been loaded.
"""

import struct
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, cast

import numpy as np

from omi_sim.bits import choose, slot
from omi_sim.cards import suit_of
from omi_sim.compilable import inlined
from omi_sim.engine import step
from omi_sim.engine.state import NOBODY, Arena, SeatData, State
from omi_sim.errors import InputError
from omi_sim.game.scoring import Scorer, Scoring, Trick
from omi_sim.game.slots import Memory, slots_over
from omi_sim.game.view import (
    ARRAY_SIZES,
    MAX_SEATS,
    MEMORY_SLOTS,
    NUMBER_FIELDS,
    RulesView,
    View,
    side_of,
    with_trumps,
)
from omi_sim.native.compiling import Kernel
from omi_sim.native.python_calls import tuple_passer
from omi_sim.native.windows import Stored, Window
from omi_sim.records import Ints, Records, bytes_of, dtype_of, new_records, offset_of, overlay

_NUMBERS = len(NUMBER_FIELDS)
_PACKED_RULES = ("trumps", "target", "sides")
_pack_numbers = struct.Struct(f"{len(_PACKED_RULES) + _NUMBERS}q").pack
_unpack_numbers = struct.Struct(f"{_NUMBERS}q").unpack_from
_ARRAYS_START = offset_of(State, next(iter(ARRAY_SIZES)))
_ARRAYS = slice(_ARRAYS_START, _ARRAYS_START + 8 * sum(ARRAY_SIZES.values()))
_pass_view = tuple_passer(
    len(View._fields), View._fields.index("arrays"), _ARRAYS.stop - _ARRAYS.start
)

_scorers: dict[tuple[Scoring, str], Scorer] = {}  # by a plugin and the version of its code
_by_data: dict[int, Scoring] = {}  # by `State.scoring_data`

# The compiled view


def _beating(state: State) -> int:
    return state.legal & step.heading_cards(state)


def _unseen(state: State) -> int:
    return state.rules.deck_cards & ~(step.held_cards(state) | state.played)


def _position(state: State) -> int:
    return state.plays - state.trick_start


def _trick_size(state: State) -> int:
    return state.trick_end - state.trick_start


def _led_suit(state: State) -> int:
    return suit_of(state.history_card[slot(state.trick_start)])  # -1 until it is played


def _winning_seat(state: State) -> int:
    return choose(state.plays == state.trick_start, NOBODY, step.best_seat(state))


def _players(state: State) -> int:
    return state.rules.players


def _side(state: State) -> int:
    return side_of(state.rules, state.seat)


def _partner_heads(state: State) -> int:
    if not state.rules.teams or state.plays == state.trick_start:
        return 0
    head = step.best_seat(state)
    return int(
        head != state.seat and side_of(state.rules, head) == side_of(state.rules, state.seat)
    )


_RULES_WINDOW = Window("Rules", RulesView, [RulesView], dict.fromkeys(RulesView._fields, Stored()))
_VIEW = Window(
    "View",
    View,
    [State, SeatData],
    {
        **dict.fromkeys((*NUMBER_FIELDS, *ARRAY_SIZES), Stored()),
        "held": step.held_cards,
        "beating": _beating,
        "table": step.table_cards,
        "unseen": _unseen,
        "position": _position,
        "trick_size": _trick_size,
        "led_suit": _led_suit,
        "winning_card": step.best_card,
        "winning_seat": _winning_seat,
        "players": _players,
        "side": _side,
        "partner_heads": _partner_heads,
        "caller": step.caller_of,
        "cards_only": Stored(record=1),
        "rules": Stored(through=_RULES_WINDOW),
        **dict.fromkeys(("memory", "stream"), Stored(record=1, writable=True)),
    },
)

# Only the engine's compiled code may call these.
rules_on: Callable[[RulesView], RulesView] = _RULES_WINDOW.opener()
view_on: Callable[[State, SeatData], View] = _VIEW.opener()
state_of: Callable[[View], State] = _VIEW.record_getter(0)
seat_data_of: Callable[[View], SeatData] = _VIEW.record_getter(1)
_numbers_of: Callable[[View], tuple[int, ...]] = _VIEW.numbers_getter(NUMBER_FIELDS)


# The uncompiled view


@inlined
def take_snapshot(view: View) -> None:
    """Writes the view's numbers where uncompiled code can read them."""
    snapshot = seat_data_of(view).snapshot
    for index, number in enumerate(_numbers_of(view)):
        snapshot[index] = number


@inlined
def call_with_view(function: int, template: int, view: View) -> int:
    """Calls a Python function with an uncompiled copy of the view. Both are given by their `id`.

    The template is any uncompiled view of the same seat, under the same trumps.
    """
    arrays = state_of(view).scores.ctypes.data  # type: ignore[attr-defined]
    return _pass_view(function, template, _numbers_of(view), arrays)


def rules_view_of(state: State) -> RulesView:
    """Returns a copy of the state's rules, for uncompiled code."""
    numbers = tuple(bytes_of(state.rules).cast("q"))
    return RulesView._make([*numbers[:-52], numbers[-52:]])


if TYPE_CHECKING:
    PackedView = View
else:

    class _PackedRules:
        """This record holds the rules that an observation needs."""

    class PackedView:
        """This record holds a view's numbers and arrays, under their own names."""

    _PackedRules.__annotations__ = dict.fromkeys(_PACKED_RULES, int)
    PackedView.__annotations__ = {
        "rules": _PackedRules,
        **dict.fromkeys(NUMBER_FIELDS, int),
        **{name: Annotated[Ints, size] for name, size in ARRAY_SIZES.items()},
    }


def view_maker(
    state: State, seat_data: SeatData, cut_floats: set[tuple[str, int]] | None = None
) -> Callable[[], View]:
    """Returns a function that makes an uncompiled view from the seat's latest snapshot."""
    snapshot = bytes_of(seat_data.snapshot)
    memory = slots_over(bytes_of(seat_data.memory), 0, MEMORY_SLOTS).view(Memory)
    memory.cut_floats = cut_floats
    stream = bytes_of(seat_data.stream).cast("q")
    copy_arrays = bytes_of(state)[_ARRAYS].tobytes
    rules, scoring = rules_view_of(state), scoring_of(state)
    by_trumps = {suit: with_trumps(rules, suit) for suit in range(-1, 4) if rules.trumps_called}
    live_rules, new = state.rules, tuple.__new__

    def make_view() -> View:
        in_force = by_trumps[live_rules.trumps] if by_trumps else rules
        rest = in_force, memory, stream, copy_arrays(), scoring
        return new(View, _unpack_numbers(snapshot) + rest)

    return make_view


def pack_view(view: View) -> Records[PackedView]:
    """Returns the view as one record. It checks the fields that compiled code indexes by."""
    if not isinstance(view, View):
        raise InputError(f"it takes a view, not {type(view).__name__}")
    is_seated = 0 <= view.seat < view.players <= MAX_SEATS
    is_seated &= 0 <= view.caller < view.players and NOBODY <= view.announcer < view.players
    if not (is_seated and 0 <= view.position <= min(view.players, view.plays) and view.plays <= 52):
        raise InputError("no game has a view with this seat, position and number of plays")
    rules = view.rules
    packed = _pack_numbers(rules.trumps, rules.target, rules.sides, *view[:_NUMBERS]) + view.arrays
    return cast(Records[PackedView], np.frombuffer(packed, dtype_of(PackedView)))


@inlined
def restore_state(state: State, view: PackedView) -> None:
    """Sets up all that the view tells, in a state that has its rules."""
    step.clear_hand(state)
    step.set_trumps(state, view.rules.trumps)
    state.announcer, state.waiting_tokens = view.announcer, view.waiting_tokens
    for seat in range(MAX_SEATS):
        state.scores[seat], state.tricks[seat] = view.scores[seat], view.tricks[seat]
        state.scores_at_deal[seat] = view.scores_at_deal[seat]
    for play in range(view.plays):
        state.history_card[play] = view.history_card[play]
        state.history_seat[play] = view.history_seat[play]
    state.plays, state.played = view.plays - view.position, view.played & ~view.table
    step.clear_trick(state)
    for play in range(state.plays, view.plays):
        is_lead = play == state.trick_start
        step.add_to_trick(state, view.history_seat[play], view.history_card[play], is_lead)
    state.seat, state.hands[view.seat], state.legal = view.seat, view.held, view.legal
    state.dealer, state.hand_number, state.stock = view.dealer, view.hand_number, view.stock


@Kernel
def _restore(arenas: Records[Arena], views: Records[PackedView]) -> None:
    restore_state(arenas[0].state, views[0])


def arenas_under(view: View) -> Records[Arena]:
    """Returns an array of one arena with the view's rules."""
    arenas = new_records(Arena)
    arenas["state"]["rules"] = tuple(view.rules)
    set_scoring(overlay(Arena, arenas).state, cast(Scoring | None, view.scoring))
    return arenas


def arenas_showing(view: View) -> Records[Arena]:
    """Returns an arena whose compiled view for seat data 0 is this view, without its memory."""
    arenas = arenas_under(view)
    _restore(arenas, pack_view(view))
    seat_data = overlay(Arena, arenas).seats[0]
    seat_data.stream[0], seat_data.cards_only = view.stream[0], view.cards_only
    return arenas


# Scoring plugins


def scorer_for(scoring: Scoring) -> Scorer:
    """Returns the loaded plugin. It is kept, since a copy of a state may point at it."""
    key = scoring, scoring.code.version if scoring.code else ""
    if key not in _scorers:
        scorer = _scorers.setdefault(key, scoring.load())
        _by_data[scorer.data] = scoring
    return _scorers[key]


def forget_scorers() -> None:
    """Frees the loaded plugins. Call it only when no state or world is in use."""
    _scorers.clear()
    _by_data.clear()


def set_scoring(state: State, scoring: Scoring | None) -> None:
    """Makes this plugin score the state's tricks, or for None the switches alone."""
    scorer = scoring and scorer_for(scoring)
    state.scoring_entry, state.scoring_data = (scorer.address, scorer.data) if scorer else (0, 0)


def scoring_of(state: State) -> Scoring | None:
    """Returns the plugin that `set_scoring` gave the state."""
    if state.scoring_data and state.scoring_data not in _by_data:
        raise ValueError("a world with a scoring plugin works only in the process that sampled it")
    return _by_data.get(state.scoring_data)


def _points(state: State) -> int:
    return state.switches_pay


def _leader(state: State) -> int:
    return state.history_seat[slot(state.trick_start)]


def _number(state: State) -> int:
    return state.tricks_done


def _hand_number(state: State) -> int:
    return state.hand_number


def _dealer(state: State) -> int:
    return state.dealer


def _is_last(state: State) -> int:
    return int(state.plays == state.total_plays)


_TRICK_NUMBERS: dict[str, Callable[[State], int]] = {
    "points": _points,
    "cards": step.table_cards,
    "winner": step.best_seat,
    "leader": _leader,
    "number": _number,
    "hand_number": _hand_number,
    "is_last": _is_last,
    "players": _players,
    "dealer": _dealer,
}
_TRICK_ARRAYS = ("scores", "tricks", "scores_at_deal")
_TRICK_STORED = {**dict.fromkeys(_TRICK_ARRAYS, Stored()), "rules": Stored(through=_RULES_WINDOW)}
_TRICK = Window("Trick", Trick, [State], _TRICK_NUMBERS | _TRICK_STORED)
trick_on: Callable[[State], Trick] = _TRICK.opener()


def uncompiled_trick(state: State) -> Trick:
    """Returns a copy of the trick that is being scored, for uncompiled code."""
    fields: dict[str, Any] = {name: getter(state) for name, getter in _TRICK_NUMBERS.items()}
    for name in _TRICK_ARRAYS:
        fields[name] = slots_over(bytes(bytes_of(getattr(state, name))), 0, MAX_SEATS)
    return Trick(**fields, rules=rules_view_of(state))


def blame_scoring(state: State, error: Exception) -> Exception:
    """Returns the error to raise when playing a legal card fails, as only a scoring plugin can."""
    scoring = scoring_of(state)
    return scorer_for(scoring).error_for(uncompiled_trick(state), error) if scoring else error
