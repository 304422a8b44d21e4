"""Chunks are sized from reported times, which these tests make up."""

import pytest

from omi_sim.game.rules import Rules
from omi_sim.plugins.finding import find_bots
from omi_sim.runs.plan import Plan, only_line_up
from omi_sim.runs.progress import ChunkResult, Progress
from omi_sim.runs.schedule import Schedule
from omi_sim.stats.sequential import PrecisionRule


def chunk_times(blocks, per_block, overhead):
    plan = Plan("tournament", 1, Rules(), 4 * blocks, (), only_line_up(4, Rules()))
    schedule, times = Schedule(plan, Progress.at_start(plan)), []
    while chunk := schedule.next_chunk(workers=2):
        times.append(overhead + per_block * (chunk.stop - chunk.start))
        schedule.note_time(chunk, ChunkResult({}, 0, times[-1], overhead, (), {}, {}))
    return times


@pytest.mark.parametrize("matches", [1, 24, 240, 800])
def test_overhead_stays_a_small_share_and_chunks_stay_short(matches):
    times = chunk_times(25_000, matches * 2e-5, matches * 1e-3)
    assert sum(times) < 1.3 * 25_000 * matches * 2e-5
    assert max(times) < 5


@pytest.mark.parametrize(
    ("games", "workers", "looks", "fused"),
    [(10**5, 1, False, 0), (10**6, 2, False, 1), (10**7, 64, False, 0), (10**12, 1, True, 0)],
)
def test_only_a_long_run_gets_a_loop_of_its_own(games, workers, looks, fused):
    plan = Plan("tournament", 1, Rules(), games, (*find_bots("random"),), only_line_up(1, Rules()))
    schedule = Schedule(
        plan, Progress.at_start(plan), PrecisionRule(0.95, 0.01, 1) if looks else None
    )
    for _ in range(10):
        chunk = schedule.next_chunk(workers)
        hands = 28 * (chunk.stop - chunk.start)
        schedule.note_time(chunk, ChunkResult({}, hands, hands * 1e-6, 0, (), {}, {}))
    assert chunk.fused == fused
