"""What a worker does for a tuning. It keeps no tallies, and loads the bot only once."""

import numpy as np

from omi_sim.runs.game_log import Log
from omi_sim.runs.playing.matches import LoadedPlan, MatchInPlay
from omi_sim.runs.tasks import Marks, PlayFaultError, Trial


def _marks(log: Log, players: int) -> Marks:
    finals = log.scores[np.cumsum(log.games["hands"]) - 1, :players]
    seats = log.games["entrants"][:, :players].argmin(axis=1)
    leads = finals[np.arange(len(seats)), seats, None] - finals
    wins = log.games["winner"] == seats
    return Marks(int(wins.sum()), int(np.sign(leads).sum()), int(leads.sum()))


def try_candidates(loaded: LoadedPlan, task: Trial) -> list[Marks | PlayFaultError]:
    """How each does in the same games, or the fault that it makes."""
    line_up = loaded.plan.line_ups[task.line_up]
    without_cards = np.zeros(task.stop - task.start, np.int64)
    outcomes: list[Marks | PlayFaultError] = []
    for parameters in task.candidates:
        loaded.player(line_up.bots[0]).set_parameters(parameters)
        batches = MatchInPlay(loaded, task.line_up, 0).logs(task.start, without_cards)
        try:
            outcomes.append(Marks.sum_of(_marks(log, line_up.players) for _, log in batches))
        except PlayFaultError as fault:
            if fault.turn.entrant or fault.turn.is_scoring:  # no fault of these parameters
                raise
            outcomes.append(fault)
    return outcomes
