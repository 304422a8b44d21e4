"""What a worker does with its tasks."""

import contextlib
import copy
import math
import time
from collections.abc import Iterator

import numpy as np

from omi_sim.commands.review import judging
from omi_sim.commands.review.mistakes import Mistake
from omi_sim.engine.hand_entry import any_hand
from omi_sim.engine.scorers import scorer_for
from omi_sim.plugins.compiling.scorer import CompiledScorer
from omi_sim.plugins.decorator import BOT, SCORING
from omi_sim.plugins.loading.scope import leave_scopes
from omi_sim.runs.game_log import Log
from omi_sim.runs.kept_games import KeptGame, kept_blocks, kept_games_in
from omi_sim.runs.plan import BASE, Plan
from omi_sim.runs.playing import rerunning, spans, training, trials
from omi_sim.runs.playing.blocks import play_blocks
from omi_sim.runs.playing.details import details_of, fill_details
from omi_sim.runs.playing.matches import LoadedPlan, MatchInPlay
from omi_sim.runs.streams.definitions import LoggedGames
from omi_sim.runs.streams.run_streams import StreamRecords
from omi_sim.runs.tallies import moments
from omi_sim.runs.tallies.block_totals import BlockTotals, add_games, summarise
from omi_sim.runs.tallies.measures import MOST_RATED_GROUPS
from omi_sim.runs.tallies.sums import Tally, add_tallies
from omi_sim.runs.tasks import (
    Calibrate,
    Chunk,
    ChunkResult,
    Learn,
    Prepare,
    Recheck,
    Rerun,
    Task,
    Trial,
)

_KERNELS = (
    play_blocks,
    any_hand,
    add_games,
    moments.add_products,
    moments.list_pairs,
    moments.count_values,
)


class TaskRunner:
    """Carries out the tasks of one plan. Its arena lies in `buffer`, if there is one."""

    def __init__(self, plan: Plan, buffer: object = None) -> None:
        self._plan = plan
        self._loaded = LoadedPlan(plan, buffer)

    def perform(self, task: Task) -> object:
        """Does one task. A prepared plugin gives its fingerprint."""
        if isinstance(task, Prepare) and task.plugin is not None:
            return self._prepare(task.plugin)
        try:
            if isinstance(task, Calibrate):
                return training.survey(self._loaded, task)
            if isinstance(task, Learn):
                return training.learn(self._loaded, task)
            for kernel in _KERNELS:
                kernel.load()
            if self._plan.has_batch_bot():
                spans.prepare()
            if isinstance(task, Trial):
                return trials.try_candidates(self._loaded, task)
            if isinstance(task, Recheck):
                return rerunning.differing_entrants(self._loaded, task)
            if isinstance(task, Rerun):
                return rerunning.cards_in_span(self._loaded, task)
            return self.play_chunk(task) if isinstance(task, Chunk) else None
        finally:
            leave_scopes()

    def _prepare(self, index: int) -> str | None:
        plugin = self._plan.plugins[index]
        if plugin.role == BOT:
            return self._loaded.player(index).fingerprint
        if plugin.role == SCORING:
            return CompiledScorer(plugin, plugin.parameters).fingerprint
        return self._loaded.metric(index - len(self._plan.bots)).fingerprint

    def play_chunk(self, chunk: Chunk) -> ChunkResult:
        """Plays the blocks in every match of their line-up."""
        return _ChunkInPlay(self._loaded, chunk).play()


class _ChunkInPlay:
    """Gathers a chunk's result, match by match."""

    def __init__(self, loaded: LoadedPlan, chunk: Chunk) -> None:
        self._loaded, self._plan, self._chunk = loaded, loaded.plan, chunk
        self._line_up = loaded.plan.line_ups[chunk.line_up]
        self._metrics = loaded.plan.metrics if self._line_up.purpose == "main" else ()
        self._records = StreamRecords(loaded.plan, chunk.line_up)
        self._samples: list[KeptGame] = []
        self._is_reviewed = loaded.plan.line_up_for("judge") is not None
        self._to_review: list[tuple[int, Log]] = []
        self._game_seconds = 0.0  # of work that grows with the games; the rest is overhead
        for bot in self._line_up.bots:  # before the clock starts
            loaded.player(bot)
        for metric in range(len(self._metrics)):
            loaded.metric(metric)
        for index, match in enumerate(self._line_up.matches):
            if match.rules.scoring:
                scorer_for(match.rules.scoring)
            if chunk.fused:
                MatchInPlay(loaded, chunk.line_up, index).fuse(range(chunk.start, chunk.stop))
        if self._metrics or self._records.needs_details:
            fill_details.load()
        if self._is_reviewed:
            judging.prepare(loaded)

    def play(self) -> ChunkResult:
        started, tally, hands = time.perf_counter(), Tally(), 0
        bases = {}
        for index, match in enumerate(self._line_up.matches):
            own, totals, measured = self._play_match(index)
            if match.name == BASE:
                bases[match.title] = totals, measured
            elif base := bases.get(self._plan.base_of(match).title):
                base_totals, base_measured = base
                own |= moments.tally_paired(totals, base_totals)
                own |= moments.tally_own_paired(measured, base_measured)
            if rated := self._rated_blocks():
                own |= moments.tally_groups(totals, rated)
            hands += own["games"][0].total("hands")
            tally |= {f"{index}/{name}": sums for name, sums in own.items()}
        with self._timed():
            streams = self._records.encoded()
            reviewed, mistakes = self._review() if self._is_reviewed else ({}, ())
        seconds = time.perf_counter() - started
        samples = tuple(sorted(self._samples, key=lambda sample: sample.game))
        players = map(self._loaded.player, self._line_up.bots)
        cut_floats = {each.bot.label: lines for each in players if (lines := each.cut_floats)}
        overhead = seconds - self._game_seconds
        return ChunkResult(
            tally | reviewed, hands, seconds, overhead, samples, streams, cut_floats, mistakes
        )

    def _review(self) -> tuple[Tally, tuple[Mistake, ...]]:
        reviewer = judging.Reviewer(self._loaded)
        for batch in self._to_review:
            reviewer.add(*batch)
        return {f"0/{name}": sums for name, sums in reviewer.tally().items()}, reviewer.mistakes()

    @contextlib.contextmanager
    def _timed(self) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self._game_seconds += time.perf_counter() - started

    def _rated_blocks(self) -> int:
        """How many of the chunk's blocks count towards ratings."""
        line_up, chunk = self._line_up, self._chunk
        if not line_up.rated:
            return 0
        if line_up.against or math.comb(len(line_up.bots), line_up.players) <= MOST_RATED_GROUPS:
            return chunk.stop - chunk.start
        return max(0, MOST_RATED_GROUPS - chunk.start)

    def _play_match(self, index: int) -> tuple[Tally, BlockTotals, dict[str, np.ndarray]]:
        """One match's tally, and the totals of its blocks: ours, and each own metric's."""
        line_up, tally, all_totals = self._line_up, Tally(), []
        match = MatchInPlay(self._loaded, self._chunk.line_up, index)
        by_game: dict[str, list[np.ndarray]] = {metric.label: [] for metric in self._metrics}
        for log in self._logs_of(match, index, by_game):
            totals, outcomes = summarise(match.arenas, log, len(line_up.bots))
            all_totals.append(totals)
            if line_up.purpose == "main":  # nothing shows the others' histograms
                tally = add_tallies(tally, moments.tally_outcomes(outcomes, log.games["hands"]))
        blocks = BlockTotals(*map(np.concatenate, zip(*all_totals, strict=True)))
        sharing = self._plan.blocks_per_deal(line_up)
        measured = {
            label: moments.in_runs_of(sharing * line_up.players, np.concatenate(values))
            for label, values in by_game.items()
        }
        tally |= (
            moments.tally_blocks(blocks) if sharing == 1 else moments.tally_deals(blocks, sharing)
        )
        return tally | moments.tally_own(measured), blocks, measured

    def _logs_of(
        self, match: MatchInPlay, index: int, by_game: dict[str, list[np.ndarray]]
    ) -> Iterator[Log]:
        """Plays it, and notes all that is kept of single games. Own metrics go in `by_game`."""
        line_up, start, stop = self._line_up, self._chunk.start, self._chunk.stop
        needs_details = bool(self._metrics) or self._records.needs_details
        sampled = kept_blocks(line_up, index, start, stop)
        needs_cards = needs_details or self._records.needs_cards or self._is_reviewed
        with_cards = np.full(stop - start, needs_cards, np.int64)
        with_cards[[block - start for block in sampled]] = 1
        batches = match.logs(start, with_cards, needs_details, self._chunk.fused)
        while True:
            with self._timed():
                if (batch := next(batches, None)) is None:
                    return
                first_game, log = batch
                details = details_of(match.arenas, log) if needs_details else None
                self._records.add(LoggedGames(self._plan, index, first_game, log, details))
                for metric, values in enumerate(by_game.values()):
                    assert details is not None
                    values.append(match.measure(metric, first_game, log, details))
            if self._is_reviewed:
                self._to_review.append((first_game, copy.deepcopy(log)))
            self._samples += kept_games_in(log, index, first_game, sampled, line_up.players)
            yield log
