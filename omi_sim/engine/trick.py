"""The trick as a scoring plugin sees it: a window on the state, with the fields of `Trick`."""

from collections.abc import Callable

from omi_sim.bits import slot
from omi_sim.engine import step
from omi_sim.engine.python_seat import rules_view_of
from omi_sim.engine.state import State
from omi_sim.engine.view import RULES_WINDOW, players_of
from omi_sim.game.scoring import Trick
from omi_sim.game.slots import slots_over
from omi_sim.game.view import MAX_SEATS
from omi_sim.native.windows import Stored, Window
from omi_sim.records import bytes_of


def _points(state: State) -> int:
    return state.switches_pay


def _leader(state: State) -> int:
    return state.history_seat[slot(state.trick_start)]


def _number(state: State) -> int:
    return state.tricks_done


def _hand_number(state: State) -> int:
    return state.hand_number


def _is_last(state: State) -> int:
    return int(state.plays == state.total_plays)


_NUMBERS: dict[str, Callable[[State], int]] = {
    "points": _points,
    "cards": step.table_cards,
    "winner": step.best_seat,
    "leader": _leader,
    "number": _number,
    "hand_number": _hand_number,
    "is_last": _is_last,
    "players": players_of,
}
_FIELDS = {"scores": Stored(), "tricks": Stored(), "rules": Stored(through=RULES_WINDOW)}

trick_on: Callable[[State], Trick] = Window("Trick", Trick, [State], _NUMBERS | _FIELDS).opener()


def plain_trick(state: State) -> Trick:
    """For plain Python: the trick that is being scored."""
    scores, tricks = (
        slots_over(bytes(bytes_of(each)), 0, MAX_SEATS) for each in (state.scores, state.tricks)
    )
    numbers = {name: getter(state) for name, getter in _NUMBERS.items()}
    return Trick(**numbers, scores=scores, tricks=tricks, rules=rules_view_of(state))
