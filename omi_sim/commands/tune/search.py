"""Searches a bot's parameters with CMA-ES, with a margin for those that are whole numbers.

A generation's candidates play the same deals, so luck explains little of their differences. Each
generation has new deals, so no luck is learned. The optimiser is a pure function of the seed and
the candidates' outcomes, so a resumed run gives it the saved outcomes again.
"""

import itertools
import math
import time
import warnings
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from omi_sim.errors import InputError, OmiWarning
from omi_sim.game.rules import setting_text, settings_text
from omi_sim.game.values import Parameter
from omi_sim.runs.game_log import Log
from omi_sim.runs.plan import span_size
from omi_sim.runs.progress import Progress
from omi_sim.runs.runner import Runner, Status
from omi_sim.runs.tasks import PlayFaultError

if TYPE_CHECKING:
    from omi_sim.runs.playing.matches import LoadedPlan

Candidate = dict[str, Parameter]

_FIRST_SPREAD = 0.25  # of each range
_FEWEST_GENERATIONS = 8
_MOST_STEPS = 1000  # a whole number with more values is searched as a real one
_DIGITS = 3  # of a float, counted from the size of its range
_LONG_SECONDS = 180


class Range(NamedTuple):
    """A search may give a parameter these values. The ends have the parameter's type."""

    name: str
    low: Parameter
    high: Parameter

    def ends_text(self) -> str:
        return f"{setting_text(self.low)}:{setting_text(self.high)}"


@dataclass(frozen=True)
class Tuning:
    ranges: tuple[Range, ...]
    budget: int


class Fitness(NamedTuple):
    wins: int
    places: int  # opponents that it ended ahead of, less those that it ended behind
    lead: int  # its points less each opponent's

    @classmethod
    def of(cls, log: Log, sides: int) -> "Fitness":
        """Returns the fitness of the first entrant in a log's games."""
        finals = log.scores[np.cumsum(log.games["hands"]) - 1, :sides]
        own = log.games["entrants"][:, :sides].argmin(axis=1)
        leads = finals[np.arange(len(own)), own, None] - finals
        wins = log.games["winner"] == own
        return cls(int(wins.sum()), int(np.sign(leads).sum()), int(leads.sum()))

    @classmethod
    def sum_of(cls, parts: Iterable["Fitness"]) -> "Fitness":
        return cls(*map(sum, zip(*parts, strict=True)))


class Generation(NamedTuple):
    """A generation's candidates played the same games. One that made a fault has None."""

    digest: int  # of their parameters
    games: int  # for each
    fitness: tuple[Fitness | None, ...]
    fault: str = ""  # the first one, in words


@dataclass(frozen=True)
class TuneProgress(Progress):
    generations: tuple[Generation, ...] = ()

    @property
    def holds_work(self) -> bool:
        return super().holds_work or bool(self.generations)


def _is_candidates_fault(fault: PlayFaultError) -> bool:
    return fault.turn.entrant == 0 and not fault.turn.is_scoring


@dataclass(frozen=True)
class _Trial:
    """Plays the same blocks with each candidate's parameters for the line-up's first bot."""

    line_up: int
    blocks: range
    candidates: tuple[Candidate, ...]

    def run(self, loaded: "LoadedPlan") -> list[Fitness | PlayFaultError]:
        from omi_sim.runs.playing.matches import MatchInPlay

        line_up = loaded.plan.line_ups[self.line_up]
        without_cards = np.zeros(len(self.blocks), np.int64)
        outcomes: list[Fitness | PlayFaultError] = []
        for parameters in self.candidates:
            loaded.player(line_up.bots[0]).set_parameters(parameters)
            logs = MatchInPlay(loaded, self.line_up, 0).logs(self.blocks.start, without_cards)
            try:
                outcomes.append(Fitness.sum_of(Fitness.of(log, line_up.sides) for _, log in logs))
            except PlayFaultError as fault:
                if not _is_candidates_fault(fault):
                    raise
                outcomes.append(fault)
        return outcomes


class SearchSize(NamedTuple):
    generations: int
    candidates: int
    blocks: int  # for each candidate

    @classmethod
    def of(cls, tuning: Tuning, sides: int) -> "SearchSize":
        """A larger budget buys more generations and more games in each, in equal measure."""
        candidates = 2 * (6 + int(2 * math.log(len(tuning.ranges))))
        blocks = tuning.budget // (sides * candidates)
        if blocks < _FEWEST_GENERATIONS:
            fewest = _FEWEST_GENERATIONS * sides * candidates
            raise InputError(f"a search needs at least {fewest} games, and does well with 100k")
        generations = max(_FEWEST_GENERATIONS, math.isqrt(blocks // 3))
        return cls(generations, candidates, blocks // generations)


def _values_in(span: Range) -> int:
    """Returns how many whole numbers a range holds, or 0 for a range of floats."""
    return 0 if isinstance(span.low, float) else int(span.high) - int(span.low) + 1


def _coordinate_of(span: Range, value: Parameter) -> float:
    """The optimiser sees each range as 0 to 1. Whole numbers share that out evenly."""
    if isinstance(value, bool):  # near enough to the middle for both to be tried often
        return 0.55 if value else 0.45
    value = min(max(value, span.low), span.high)
    if count := _values_in(span):
        return (value - span.low + 0.5) / count
    return (value - span.low) / (span.high - span.low)


def _value_at(span: Range, coordinate: float) -> Parameter:
    if count := _values_in(span):
        return type(span.low)(span.low + min(max(int(coordinate * count), 0), count - 1))
    width = span.high - span.low
    value = round(span.low + coordinate * width, _DIGITS - math.ceil(math.log10(width)))
    return float(min(max(value, span.low), span.high)) + 0.0  # with no minus zero


def _candidate_at(ranges: Sequence[Range], point: np.ndarray) -> Candidate:
    return {span.name: _value_at(span, x) for span, x in zip(ranges, point.tolist(), strict=True)}


def _ranks(generation: Generation, sides: int) -> list[int]:
    """Ranks the candidates from 0. Places count beside wins, since they say more of each game."""

    def merit(fitness: Fitness | None) -> tuple[float, ...]:
        if fitness is None:
            return (-math.inf,)
        return 2 * (sides - 1) * fitness.wins + fitness.places, fitness.lead

    merits = list(map(merit, generation.fitness))
    return [sum(other > own for other in merits) for own in merits]


class _Search:
    def __init__(self, runner: Runner[Any, TuneProgress], tuning: Tuning) -> None:
        self._runner = runner
        self._number = runner.plan.number_of("search")
        self.line_up = runner.plan.line_ups[self._number]
        self.size = SearchSize.of(tuning, self.line_up.sides)

    def generation(self, number: int, candidates: list[Candidate]) -> Generation:
        """Plays a generation, unless the run has saved it already."""
        saved, digest = self._runner.progress.generations, zlib.crc32(repr(candidates).encode())
        if number < len(saved):
            if saved[number].digest == digest:
                return saved[number]
            message = "the optimiser takes another course here, so some games are played again"
            warnings.warn(message, OmiWarning, stacklevel=1)
        try:
            outcomes = self._outcomes(number * self.size.blocks, candidates)
        except PlayFaultError as hang:  # or a crash: the worker is gone, with its candidate
            if _is_candidates_fault(hang):
                hang.problem += ", with some values in the ranges. --param sets narrower ones"
            raise
        first_fault, pairs = "", zip(candidates, outcomes, strict=True)
        if faults := [(x, fault) for x, fault in pairs if not isinstance(fault, Fitness)]:
            candidate, fault = faults[0]
            settings = settings_text(candidate)
            if len(faults) == len(candidates):
                fault.problem += f", with {settings}. All other candidates failed too"
                raise fault
            place = (fault.place or "").partition("\n")[0]
            first_fault = f"with {settings} it {fault.problem} ({place})"
        fitness = tuple(each if isinstance(each, Fitness) else None for each in outcomes)
        generation = Generation(digest, self.size.blocks * self.line_up.sides, fitness, first_fault)
        self._runner.keep(replace(self._runner.progress, generations=(*saved[:number], generation)))
        return generation

    def _outcomes(self, start: int, candidates: list[Candidate]) -> list[Fitness | PlayFaultError]:
        """The workers share out the blocks, and if those are too few the candidates too."""
        plan, parts = self._runner.plan, min(self.size.blocks, self._runner.pool.size)
        if plan.has_batch_bot(self.line_up):  # whose batches must not depend on the workers
            parts = math.ceil(self.size.blocks / span_size(plan, self.line_up))
        edges = [start + self.size.blocks * part // parts for part in range(parts + 1)]
        each = math.ceil(len(candidates) * parts / self._runner.pool.size)
        groups = [tuple(candidates[at : at + each]) for at in range(0, len(candidates), each)]
        shares = [range(*ends) for ends in itertools.pairwise(edges)]
        futures = [
            [self._runner.submit(_Trial(self._number, blocks, group)) for blocks in shares]
            for group in groups
        ]
        return [
            next((x for x in own if not isinstance(x, Fitness)), None) or Fitness.sum_of(own)
            for row in futures
            for own in zip(*map(self._runner.wait_for, row), strict=True)
        ]


def best_parameters(runner: Runner[Any, TuneProgress], tuning: Tuning) -> Candidate:
    """Does what is left of the search, and returns the parameters that it found.

    The candidate with the best outcome is mostly the luckiest. So this returns the mean of the
    optimiser's last generations.
    """
    plan, search = runner.plan, _Search(runner, tuning)
    runner.prepare()
    from cmaes import CMAwM  # it loads scipy.stats, which nothing else needs

    size, ranges, sides = search.size, tuning.ranges, search.line_up.sides
    defaults = plan.bots[search.line_up.bots[0]].parameters
    steps = np.array([1 / n if 0 < n <= _MOST_STEPS else 0.0 for n in map(_values_in, ranges)])
    optimiser = CMAwM(
        mean=np.array([_coordinate_of(each, defaults[each.name]) for each in ranges]),
        sigma=_FIRST_SPREAD,
        bounds=np.column_stack([steps / 2, 1 - steps / 2]),
        steps=steps,
        seed=plan.key_of(search.line_up) % 2**32,
        population_size=size.candidates,
    )
    means, each_games = [], size.candidates * size.blocks * sides
    for number in range(size.generations):
        started = time.perf_counter()
        asked = [optimiser.ask() for _ in range(size.candidates)]
        generation = search.generation(number, [_candidate_at(ranges, x) for x, _ in asked])
        ranks = _ranks(generation, sides)
        if any(ranks):  # or it would wander off from the defaults for no reason
            optimiser.tell([(x, rank) for (_, x), rank in zip(asked, ranks, strict=True)])
        means.append(optimiser.mean.copy())
        seconds_left = (time.perf_counter() - started) * (size.generations - number - 1)
        if seconds_left > _LONG_SECONDS:
            runner.observer.takes_long("The search", seconds_left, "--games asks for less.")
        games, budget = (number + 1) * each_games, size.generations * each_games
        text = f"searched with {games:,} of {budget:,} games"
        runner.observer.advanced(Status(games, budget, text, seconds_left))
    return _candidate_at(ranges, np.mean(means[-(size.generations // 4 + 1) :], axis=0))
