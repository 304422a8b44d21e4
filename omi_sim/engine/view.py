"""Compiled bots see a view as a window on the true state, with the fields of `View`."""

import struct
from collections.abc import Callable

from omi_sim.bits import choose, slot
from omi_sim.cards import suit_of
from omi_sim.compilable import inlined
from omi_sim.engine import step
from omi_sim.engine.state import NOBODY, SeatData, State
from omi_sim.game.view import ARRAY_SIZES, NUMBER_FIELDS, RulesView, View
from omi_sim.native.windows import Stored, Window
from omi_sim.records import bytes_of, size_of

_unpack_rules = struct.Struct(f"{size_of(RulesView) // 8}q").unpack_from


def _beating(state: State) -> int:
    return state.legal & step.heading_cards(state)


def _position(state: State) -> int:
    return state.plays - state.trick_start


def _trick_size(state: State) -> int:
    return state.trick_end - state.trick_start


def _led_suit(state: State) -> int:
    return suit_of(state.history_card[slot(state.trick_start)])  # -1 until it is played


def _winning_seat(state: State) -> int:
    return choose(state.plays == state.trick_start, NOBODY, step.best_seat(state))


def players_of(state: State) -> int:
    return state.rules.players


RULES_WINDOW = Window("Rules", RulesView, [RulesView], dict.fromkeys(RulesView._fields, Stored()))
_VIEW = Window(
    "View",
    View,
    [State, SeatData],
    {
        **dict.fromkeys((*NUMBER_FIELDS, *ARRAY_SIZES), Stored()),
        "held": step.held_cards,
        "beating": _beating,
        "table": step.table_cards,
        "unseen": step.unseen_cards,
        "position": _position,
        "trick_size": _trick_size,
        "led_suit": _led_suit,
        "winning_card": step.best_card,
        "winning_seat": _winning_seat,
        "players": players_of,
        "rules": Stored(through=RULES_WINDOW),
        **dict.fromkeys(("memory", "stream"), Stored(record=1, writable=True)),
    },
)

# Only the engine's compiled code may call these.
rules_on: Callable[[RulesView], RulesView] = RULES_WINDOW.opener()
view_on: Callable[[State, SeatData], View] = _VIEW.opener()
state_of: Callable[[View], State] = _VIEW.record_getter(0)
seat_data_of: Callable[[View], SeatData] = _VIEW.record_getter(1)
_numbers_of: Callable[[View], tuple[int, ...]] = _VIEW.numbers_getter(NUMBER_FIELDS)


@inlined
def take_snapshot(view: View) -> None:
    """Writes the view's numbers where uncompiled code can read them."""
    snapshot = seat_data_of(view).snapshot
    for index, number in enumerate(_numbers_of(view)):
        snapshot[index] = number


def rules_view_of(state: State) -> RulesView:
    """Returns a copy of the state's rules, for uncompiled code."""
    numbers = _unpack_rules(bytes_of(state.rules))
    return RulesView._make([*numbers[:-52], numbers[-52:]])
