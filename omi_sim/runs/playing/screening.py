"""Finds any bot that fails too often to be forgiven, by playing a run's first games one by one."""

import contextlib
from collections import Counter

from omi_sim.errors import BotError
from omi_sim.plugins.faults import CRASH, TIMEOUT
from omi_sim.plugins.supervising import Supervisor
from omi_sim.runs.playing.blocks import seat_game
from omi_sim.runs.playing.matches import LoadedPlan, watching
from omi_sim.runs.playing.rerunning import unobserved
from omi_sim.runs.tasks import PlayFaultError, Turn

FIRST_DECISIONS = 200
_FIRST_FOR_SLOW_FAULTS = 40  # a time-out or a crash takes seconds, so fewer of them will do


def _why_dropped(bot: Supervisor, decisions: int) -> str:
    """Returns what is wrong with a bot that has just made a decision, or else ""."""
    faults = bot.faults
    slow = sum(fault.kind in (CRASH, TIMEOUT) for fault in faults)
    limits = (len(faults), FIRST_DECISIONS), (slow, _FIRST_FOR_SLOW_FAULTS)
    if any(2 * count > first >= decisions for count, first in limits):
        failed = f"failed at {len(faults)} of its first {decisions} decisions"
        return f"{failed}. The last time, it {faults[-1].problem}"
    return ""


def screen_bots(loaded: LoadedPlan) -> None:
    """Plays until each bot of the first line-up has made its first decisions."""
    plan, line_up = loaded.plan, loaded.plan.line_ups[0]
    bots = list(map(loaded.supervisor, line_up.seated))
    decisions: Counter[int] = Counter()
    for number in range(plan.blocks_of(line_up) * line_up.sides):
        pending = {entrant for entrant in range(len(bots)) if decisions[entrant] < FIRST_DECISIONS}
        if not pending:
            return
        if pending.isdisjoint(seat_game(plan, line_up, number)[0]):
            continue
        game = loaded.single_game((0, 0), number, watched=True).game
        # Only a scoring plugin can raise here. The run itself will then name it, with its game.
        with unobserved(), watching(game.arena), contextlib.suppress(BotError):
            for seat in game.turns():
                entrant, move = game.arena.entrants[seat], game.ask()
                if not (game.is_call_due and game.arena.seats[seat].cards_only):
                    decisions[entrant] += 1
                if problem := _why_dropped(bots[entrant], decisions[entrant]):
                    program = bots[entrant].player.program
                    place = program.place() if program else None
                    raise PlayFaultError(0, Turn.of(game.arena), problem, place)
                game.play(move)
