"""Connects a state to its scoring plugin, and shows the plugin the trick.

A state holds only the addresses of its plugin, which this process has loaded. Compiled plugins see
the trick through a window on the state, with the fields of `Trick`.
"""

from collections.abc import Callable

from omi_sim.bits import slot
from omi_sim.engine import step
from omi_sim.engine.state import State
from omi_sim.engine.view import RULES_WINDOW, players_of, rules_view_of
from omi_sim.game.scoring import Scorer, Scoring, Trick
from omi_sim.game.slots import slots_over
from omi_sim.game.view import MAX_SEATS
from omi_sim.native.windows import Stored, Window
from omi_sim.records import bytes_of

_scorers: dict[tuple[Scoring, str], Scorer] = {}
_by_data: dict[int, Scoring] = {}


def scorer_for(scoring: Scoring) -> Scorer:
    """Returns the loaded plugin. It is never freed, since a copy of a state may point at it."""
    key = scoring, scoring.code.version if scoring.code else ""
    if key not in _scorers:
        scorer = _scorers.setdefault(key, scoring.load())
        _by_data[scorer.data] = scoring
    return _scorers[key]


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


def uncompiled_trick(state: State) -> Trick:
    """Returns a copy of the trick that is being scored, for uncompiled code."""
    scores, tricks = (
        slots_over(bytes(bytes_of(each)), 0, MAX_SEATS) for each in (state.scores, state.tricks)
    )
    numbers = {name: getter(state) for name, getter in _NUMBERS.items()}
    return Trick(**numbers, scores=scores, tricks=tricks, rules=rules_view_of(state))


def blame_scoring(state: State, error: Exception) -> Exception:
    """Returns the error to raise when playing a legal card fails, as only a scoring plugin can."""
    scoring = scoring_of(state)
    return scorer_for(scoring).error_for(uncompiled_trick(state), error) if scoring else error
