"""Searches a bot's parameters with CMA-ES, with a margin for those that are whole numbers.

A generation's candidates play the same deals, so their differences are mostly their own. Each
generation has new deals, so no luck is learned. The optimiser is a pure function of the seed and
the marks: a resumed run tells it the saved marks again.
"""

import itertools
import math
import time
import warnings
import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from omi_sim.errors import InputError, OmiWarning
from omi_sim.game.rules import settings_text
from omi_sim.game.values import Parameter
from omi_sim.runs.cuts import span_size
from omi_sim.runs.plan import Range, Tuning
from omi_sim.runs.progress import Generation
from omi_sim.runs.runner import Observer, Runner
from omi_sim.runs.tasks import Marks, PlayFaultError, Trial
from omi_sim.runs.workers.pool import Pool, result_of

Candidate = dict[str, Parameter]

_FIRST_SPREAD = 0.25  # of each range
_FEWEST_GENERATIONS = 8
_MOST_STEPS = 1000  # a whole number with more values is searched as a real one
_DIGITS = 3  # of a float, counted from the size of its range


class Effort(NamedTuple):
    """How a budget is spent."""

    generations: int
    candidates: int
    blocks: int  # for each candidate

    @classmethod
    def of(cls, tuning: Tuning, players: int) -> "Effort":
        """A larger budget buys more generations and more games in each, in equal measure."""
        candidates = 2 * (6 + int(2 * math.log(len(tuning.ranges))))
        blocks = tuning.budget // (players * candidates)
        if blocks < _FEWEST_GENERATIONS:
            fewest = _FEWEST_GENERATIONS * players * candidates
            raise InputError(f"a search needs at least {fewest} games, and does well with 100k")
        generations = max(_FEWEST_GENERATIONS, math.isqrt(blocks // 3))
        return cls(generations, candidates, blocks // generations)


def _values_in(span: Range) -> int:
    """0 for a float."""
    return 0 if isinstance(span.low, float) else int(span.high) - int(span.low) + 1


def _place_of(span: Range, value: Parameter) -> float:
    """The optimiser sees each range as 0 to 1. Whole numbers share that out evenly."""
    if isinstance(value, bool):  # near enough to the middle for both to be tried often
        return 0.55 if value else 0.45
    value = min(max(value, span.low), span.high)
    if count := _values_in(span):
        return (value - span.low + 0.5) / count
    return (value - span.low) / (span.high - span.low)


def _value_at(span: Range, place: float) -> Parameter:
    if count := _values_in(span):
        return type(span.low)(span.low + min(max(int(place * count), 0), count - 1))
    width = span.high - span.low
    value = round(span.low + place * width, _DIGITS - math.ceil(math.log10(width)))
    return float(min(max(value, span.low), span.high)) + 0.0  # with no minus zero


def _candidate_at(ranges: Sequence[Range], places: np.ndarray) -> Candidate:
    return {x.name: _value_at(x, place) for x, place in zip(ranges, places.tolist(), strict=True)}


def _ranks(generation: Generation, players: int) -> list[int]:
    """The best has 0. Places count beside wins, since they say more of each game."""

    def merit(marks: Marks | None) -> tuple[float, ...]:
        return (
            (2 * (players - 1) * marks.wins + marks.places, marks.lead) if marks else (-math.inf,)
        )

    merits = list(map(merit, generation.marks))
    return [sum(other > own for other in merits) for own in merits]


class _Search:
    def __init__(self, runner: Runner, pool: Pool, tuning: Tuning) -> None:
        self._runner, self._pool = runner, pool
        self._number = runner.plan.number_of("search")
        self.line_up = runner.plan.line_ups[self._number]
        self.effort = Effort.of(tuning, self.line_up.players)

    def generation(self, number: int, candidates: list[Candidate]) -> Generation:
        """From the saved run if it is there."""
        saved, digest = self._runner.progress.generations, zlib.crc32(repr(candidates).encode())
        if number < len(saved):
            if saved[number].digest == digest:
                return saved[number]
            message = "the optimiser takes another course here, so some games are played again"
            warnings.warn(message, OmiWarning, stacklevel=1)
        try:
            outcomes = self._outcomes(number * self.effort.blocks, candidates)
        except PlayFaultError as hang:  # or a crash: the worker is gone, with its candidate
            if not (hang.turn.entrant or hang.turn.is_scoring):
                hang.problem += ", with some values in the ranges. --param sets narrower ones"
            raise
        faults = [
            pair
            for pair in zip(candidates, outcomes, strict=True)
            if not isinstance(pair[1], Marks)
        ]
        told = ""
        for candidate, fault in faults[:1]:
            assert isinstance(fault, PlayFaultError)
            place = (fault.place or "").partition("\n")[0]
            told = f"with {settings_text(candidate)} it {fault.problem} ({place})"
            if len(faults) == len(candidates):
                fault.problem += (
                    f", with {settings_text(candidate)}. All other candidates failed too"
                )
                raise fault
        marks = tuple(each if isinstance(each, Marks) else None for each in outcomes)
        generation = Generation(digest, self.effort.blocks * self.line_up.players, marks, told)
        self._runner.keep_generations((*saved[:number], generation))
        return generation

    def _outcomes(self, start: int, candidates: list[Candidate]) -> list[Marks | PlayFaultError]:
        """The workers share out the blocks, and if those are too few the candidates too."""
        plan, parts = self._runner.plan, min(self.effort.blocks, self._pool.size)
        if plan.has_batch_bot(self.line_up):  # whose batches must not depend on the workers
            parts = -(-self.effort.blocks // span_size(plan, self.line_up))
        edges = [start + self.effort.blocks * part // parts for part in range(parts + 1)]
        size = -(-len(candidates) * parts // self._pool.size)
        groups = [tuple(candidates[at : at + size]) for at in range(0, len(candidates), size)]
        futures = [
            [
                self._pool.submit(self._runner.job, Trial(self._number, *ends, group))
                for ends in itertools.pairwise(edges)
            ]
            for group in groups
        ]
        return [
            next((x for x in own if not isinstance(x, Marks)), None) or Marks.sum_of(own)
            for row in futures
            for own in zip(*(result_of(future, self._pool) for future in row), strict=True)
        ]


def best_parameters(runner: Runner, pool: Pool, observer: Observer) -> Candidate:
    """Does what is left of the plan's tuning.

    The best-marked candidate is mostly the luckiest. So this gives the middle of the optimiser's
    last generations.
    """
    plan, tuning = runner.plan, runner.plan.tuning
    assert tuning is not None
    search = _Search(runner, pool, tuning)
    runner.prepare(pool, observer)
    from cmaes import CMAwM  # it loads scipy.stats, which nothing else needs

    effort, ranges, players = search.effort, tuning.ranges, search.line_up.players
    defaults = plan.bots[search.line_up.bots[0]].parameters
    steps = np.array([1 / n if 0 < n <= _MOST_STEPS else 0.0 for n in map(_values_in, ranges)])
    optimiser = CMAwM(
        mean=np.array([_place_of(each, defaults[each.name]) for each in ranges]),
        sigma=_FIRST_SPREAD,
        bounds=np.column_stack([steps / 2, 1 - steps / 2]),
        steps=steps,
        seed=search.line_up.key(plan.seed) % 2**32,
        population_size=effort.candidates,
    )
    means, each_games = [], effort.candidates * effort.blocks * players
    try:
        for number in range(effort.generations):
            started, asked = (
                time.perf_counter(),
                [optimiser.ask() for _ in range(effort.candidates)],
            )
            generation = search.generation(number, [_candidate_at(ranges, x) for x, _ in asked])
            ranks = _ranks(generation, players)
            if any(ranks):  # or it would wander off from the defaults for no reason
                optimiser.tell([(x, rank) for (_, x), rank in zip(asked, ranks, strict=True)])
            means.append(optimiser.mean.copy())
            seconds_left = (time.perf_counter() - started) * (effort.generations - number - 1)
            observer.searched(
                (number + 1) * each_games, effort.generations * each_games, seconds_left
            )
    finally:
        runner.checkpoint()
    return _candidate_at(ranges, np.mean(means[-(effort.generations // 4 + 1) :], axis=0))
