"""Chunks are sized from reported times, which these tests make up."""

import itertools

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
    for chunk in itertools.islice(iter(lambda: schedule.next_chunk(workers), None), 10):
        hands = 28 * (chunk.stop - chunk.start)
        schedule.note_time(chunk, ChunkResult({}, hands, hands * 1e-6, 0, (), {}, {}))
    assert chunk.fused == fused


def test_chunks_are_queued_only_once_their_size_has_settled():
    plan = Plan("tournament", 1, Rules(), 10**6, (), only_line_up(4, Rules()))
    schedule, sizes = Schedule(plan, Progress.at_start(plan)), []
    for _ in range(4):
        chunks = list(itertools.islice(iter(lambda: schedule.next_chunk(workers=2), None), 5))
        sizes.append([chunk.stop - chunk.start for chunk in chunks])
        for chunk, size in zip(chunks, sizes[-1], strict=True):
            schedule.note_time(chunk, ChunkResult({}, 0, size / 4096 * 0.2, 0, (), {}, {}))
    assert sizes == [[1, 1], [32, 32], [1056, 1056], [pytest.approx(4096, abs=1)] * 5]
