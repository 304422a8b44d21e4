"""The scoring plugins that this process has loaded. A state holds only the addresses of its own."""

from omi_sim.engine.state import State
from omi_sim.game.scoring import Scorer, Scoring

_scorers: dict[tuple[Scoring, str], Scorer] = {}
_by_data: dict[int, Scoring] = {}


def scorer_for(scoring: Scoring) -> Scorer:
    """Loaded once, and never let go of: any copy of a state may still point at it."""
    key = scoring, scoring.code.version if scoring.code else ""
    if key not in _scorers:
        scorer = _scorers.setdefault(key, scoring.load())
        _by_data[scorer.data] = scoring
    return _scorers[key]


def set_scoring(state: State, scoring: Scoring | None) -> None:
    """Has the state's tricks scored by this plugin, or by the switches alone."""
    scorer = scoring and scorer_for(scoring)
    state.scoring_entry, state.scoring_data = (scorer.address, scorer.data) if scorer else (0, 0)


def scoring_of(state: State) -> Scoring | None:
    """The plugin that `set_scoring` gave it."""
    if state.scoring_data and state.scoring_data not in _by_data:
        raise ValueError("a world with a scoring plugin works only in the process that sampled it")
    return _by_data.get(state.scoring_data)
