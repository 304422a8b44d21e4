"""The view as compiled bots see it: a read-only window on the true state.

It is a numba type of its own, made of two pointers. It offers the fields of `game.view.View` and
no others, each read or worked out when a bot asks. So nothing is copied for a play, a bot pays only
for what it reads, and code that writes to its view does not compile.
"""

import operator
from typing import Any

import numba
from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import lower_builtin, models, register_model

from omi_sim.bits import choose, slot
from omi_sim.cards import ALL_CARDS, suit_of
from omi_sim.engine.state import MIND, NOBODY, RULES, STATE, Mind, State
from omi_sim.engine.step import best_seat, best_strength
from omi_sim.game.view import ARRAY_SIZES, NUMBER_FIELDS, RulesView, View
from omi_sim.native.compiling import inlined, intrinsic

STATE_TYPE = numba.from_dtype(STATE)
MIND_TYPE = numba.from_dtype(MIND)
_RULES_RECORD = numba.from_dtype(RULES)


class ViewType(types.Type):  # type: ignore[misc]
    """The view of the seat on turn."""


class RulesType(types.Type):  # type: ignore[misc]
    """`view.rules`."""


VIEW_TYPE = ViewType("View")
RULES_TYPE = RulesType("Rules")


@register_model(ViewType)
class _ViewModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, [("state", types.voidptr), ("mind", types.voidptr)])


@register_model(RulesType)
class _RulesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, manager.lookup(_RULES_RECORD).get_value_type())


def _records_in(context: Any, builder: Any, view: Any) -> list[Any]:
    """The view holds bare pointers, because numba would copy records whenever it is returned."""
    return [
        builder.bitcast(builder.extract_value(view, index), context.get_value_type(kind))
        for index, kind in enumerate((STATE_TYPE, MIND_TYPE))
    ]


def _held(state: State) -> Any:
    return state.hands[slot(state.seat)]


def _beating(state: State) -> Any:
    return state.legal & state.led_cards & -1 << best_strength(state)


def _table(state: State) -> Any:
    return state.played ^ state.played_before


def _unseen(state: State) -> Any:
    return ALL_CARDS & ~(state.hands[slot(state.seat)] | state.played)


def _position(state: State) -> Any:
    return state.plays - state.trick_start


def _trick_size(state: State) -> Any:
    return state.trick_end - state.trick_start


def _led_suit(state: State) -> Any:
    return suit_of(state.history_card[slot(state.trick_start)])  # -1 until it is played


def _winning_card(state: State) -> Any:
    strength = best_strength(state)
    return choose(strength, strength - 1, state.history_card[slot(state.trick_start)])


def _winning_seat(state: State) -> Any:
    return choose(state.plays == state.trick_start, NOBODY, best_seat(state))


def _players(state: State) -> Any:
    return state.rules.players


# Any other field is the state's or the mind's field of the same name.
_WORKED_OUT = {
    getter.__name__.removeprefix("_"): getter
    for getter in (
        *(_held, _beating, _table, _unseen, _position, _trick_size),
        *(_led_suit, _winning_card, _winning_seat, _players),
    )
}
_FROM_MIND = dict.fromkeys(("memory", "stream"), types.Array(types.int64, 1, "C"))
_FIELD_TYPES = {
    **dict.fromkeys(NUMBER_FIELDS, types.int64),
    **dict.fromkeys(ARRAY_SIZES, types.Array(types.int64, 1, "C", readonly=True)),
    **_FROM_MIND,
    "rules": RULES_TYPE,
}


@infer_getattr
class _ViewFields(AttributeTemplate):  # type: ignore[misc]
    key = ViewType

    def generic_resolve(self, _: Any, name: str) -> Any:
        return _FIELD_TYPES.get(name)


@infer_getattr
class _RulesFields(AttributeTemplate):  # type: ignore[misc]
    key = RulesType

    def generic_resolve(self, _: Any, name: str) -> Any:
        return types.int64 if name in RulesView._fields else None


def _read_record(context: Any, builder: Any, kind: Any, record: Any, name: str) -> Any:
    return context.get_getattr(kind, name)(context, builder, kind, record, name)


def _read_view(context: Any, builder: Any, kind: Any, view: Any, name: str) -> Any:
    state, mind = _records_in(context, builder, view)
    if name in _WORKED_OUT:
        signature = types.int64(STATE_TYPE)
        return context.compile_internal(builder, _WORKED_OUT[name], signature, [state])
    if name in _FROM_MIND:
        return _read_record(context, builder, MIND_TYPE, mind, name)
    return _read_record(context, builder, STATE_TYPE, state, name)


def _read_rules(context: Any, builder: Any, kind: Any, rules: Any, name: str) -> Any:
    return _read_record(context, builder, _RULES_RECORD, rules, name)


def _refuse_write(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    raise TypeError(f"it writes to `{name}`, but a bot may write only to view.memory[i]")


def _refuse_flat_write(context: Any, builder: Any, signature: Any, values: Any) -> None:
    _refuse_write(context, builder, signature, values, "flat")


# numba forgets that an array is read-only when it is written through `.flat`.
for _layout in "CA":
    _flat = types.NumpyFlatType(types.Array(types.int64, 1, _layout, readonly=True))
    lower_builtin(operator.setitem, _flat, types.Integer, types.Number)(_refuse_flat_write)

lower_getattr_generic(ViewType)(_read_view)
lower_getattr_generic(RulesType)(_read_rules)
lower_setattr_generic(ViewType)(_refuse_write)
lower_setattr_generic(RulesType)(_refuse_write)


@intrinsic
def view_on(_: Any, state: Any, mind: Any) -> Any:
    """The view of the seat on turn, whose mind this is."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        view = context.make_helper(builder, VIEW_TYPE)
        view.state, view.mind = (builder.bitcast(value, cgutils.voidptr_t) for value in values)
        return view._getvalue()

    return VIEW_TYPE(STATE_TYPE, MIND_TYPE), emit


@intrinsic
def behind(_: Any, view: Any) -> Any:
    """The state and the mind behind a view. For the engine alone."""
    both = types.Tuple([STATE_TYPE, MIND_TYPE])

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return context.make_tuple(builder, both, _records_in(context, builder, values[0]))

    return both(VIEW_TYPE), emit


@intrinsic
def _numbers_of(_: Any, view: Any) -> Any:
    numbers = types.UniTuple(types.int64, len(NUMBER_FIELDS))

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        fields = [_read_view(context, builder, view, values[0], name) for name in NUMBER_FIELDS]
        return context.make_tuple(builder, numbers, fields)

    return numbers(VIEW_TYPE), emit


@inlined
def take_snapshot(view: View, mind: Mind) -> None:
    """Writes the view's numbers where plain Python can read them."""
    for index, number in enumerate(_numbers_of(view)):
        mind.snapshot[index] = number
