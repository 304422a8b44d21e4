"""Plays a chunk of blocks in a worker, and gathers its tallies and records."""

import contextlib
import copy
import math
import time
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from omi_sim.engine.drivers import hand_loop
from omi_sim.engine.entries import observe_turns, supervised_entry
from omi_sim.engine.requests import write_requests
from omi_sim.engine.view import scorer_for
from omi_sim.metrics.definition import COURSE, OWN_MEASURES, tally_of
from omi_sim.native.compiling import Kernel
from omi_sim.plugins.compiling.scorer import CompiledScorer
from omi_sim.plugins.decorator import BOT, SCORING
from omi_sim.runs.game_log import KeptGame, Log, kept_blocks, kept_games_in
from omi_sim.runs.plan import Plan
from omi_sim.runs.playing import roles, spans, summing, tallying
from omi_sim.runs.playing.blocks import details_of, fill_details, play_blocks
from omi_sim.runs.playing.course import courses_of, follow_courses
from omi_sim.runs.playing.matches import LoadedPlan, MatchInPlay
from omi_sim.runs.playing.tallying import BlockTotals, Measured
from omi_sim.runs.progress import ChunkResult
from omi_sim.runs.streams.definitions import LoggedGames
from omi_sim.runs.streams.run_streams import StreamRecords
from omi_sim.runs.tallies import (
    COURSE_MEASURES,
    MOST_RATED_GROUPS,
    ROLE_MEASURES,
    Tally,
)


def load_engine(plan: Plan, share: slice = slice(None)) -> None:
    """Compiles the kernels that play and tally the plan's games, or loads them from the cache."""
    kernels: list[Kernel[..., Any]] = [play_blocks]
    kernels += dict.fromkeys(hand_loop(rules.as_view()) for rules in plan.given_rules)
    kernels += [supervised_entry, *tallying.KERNELS, *summing.KERNELS]
    if plan.has_batch_bot():
        kernels += spans.KERNELS
        kernels += {
            write_requests if bot.command else observe_turns for bot in plan.bots if bot.batch
        }
    if any(rules.has_roles for rules in plan.given_rules):
        kernels.append(roles.add_hands)
    for kernel in kernels[share]:
        kernel.load()


def load_plugin(loaded: LoadedPlan, index: int) -> str | None:
    """Loads one of the plan's plugins, and returns its fingerprint."""
    plugin = loaded.plan.plugins[index]
    if plugin.role == BOT:
        return loaded.player(index).fingerprint
    if plugin.role == SCORING:
        return CompiledScorer(plugin, plugin.parameters).fingerprint
    return loaded.metric(index - len(loaded.plan.bots)).fingerprint


class _MatchTotals(NamedTuple):
    """A match's totals have a row for each block."""

    ours: BlockTotals
    measured: dict[str, Measured]  # by the name of the tally


class ChunkInPlay:
    """Plays some blocks in every match of a line-up.

    Everything is loaded on construction, so that `play` times only the games. With `keeps_logs`,
    `logs` afterwards holds all the games with their cards, each log after its first game's number.
    `is_trial` is as in `Chunk`.
    """

    def __init__(
        self,
        loaded: LoadedPlan,
        number: int,
        blocks: range,
        fused: bool,
        keeps_logs: bool = False,
        is_trial: bool = False,
    ) -> None:
        self._loaded, self._plan = loaded, loaded.plan
        self._number, self._line_up = number, loaded.plan.line_ups[number]
        self._blocks, self._fused, self._keeps_logs = blocks, fused, keeps_logs
        self._is_main = self._line_up.purpose == "main" and not is_trial
        self._is_trial = is_trial
        self._metrics = loaded.plan.metrics if self._is_main or self._line_up.in_depth else ()
        self._records = StreamRecords(loaded.plan, number)
        self._needs_details = bool(self._metrics) or self._records.needs_details
        self._kept_games: list[KeptGame] = []
        self._game_seconds = 0.0  # of work that grows with the games; the rest is overhead
        self.logs: list[tuple[int, Log]] = []
        self._load()

    def _load(self) -> None:
        load_engine(self._plan)
        for bot in self._line_up.seated:
            self._loaded.supervisor(bot).is_timing = self._is_main
        for metric in range(len(self._metrics)):
            self._loaded.metric(metric)
        for index, match in enumerate(self._line_up.matches):
            if match.rules.scoring:
                scorer_for(match.rules.scoring)
            if self._fused:
                MatchInPlay(self._loaded, self._number, index).fuse(self._blocks)
        if self._needs_details:
            fill_details.load()
        if self._line_up.in_depth:
            follow_courses.load()

    def play(self) -> ChunkResult:
        """Plays the matches one after another."""
        started, tally, hands = time.perf_counter(), Tally(), 0
        bases: dict[str, _MatchTotals] = {}  # of the matches that later ones are compared with
        for index, match in enumerate(self._line_up.matches):
            own, totals = self._play_match(index)
            if (other := self._plan.paired_with(match)) is None:
                bases[match.title] = totals
            elif base := bases.get(other.title):
                own |= tallying.tally_paired(totals.ours, base.ours)
                own |= tallying.tally_measured_paired(totals.measured, base.measured)
            if rated := self._rated_blocks():
                own |= tallying.tally_groups(totals.ours, rated)
            hands += own["games"][0].total("hands")
            tally |= {f"{index}/{name}": sums for name, sums in own.items()}
        streams = self._records.data
        seconds = time.perf_counter() - started
        kept_games = tuple(sorted(self._kept_games, key=lambda kept: kept.game))
        players = map(self._loaded.player, self._line_up.seated)
        cut_floats = {each.bot.shown: lines for each in players if (lines := each.cut_floats)}
        overhead = seconds - self._game_seconds
        result = ChunkResult(tally, hands, seconds, overhead, kept_games, streams, cut_floats)
        return self._with_faults_and_time(result) if self._is_main else result

    def _with_faults_and_time(self, result: ChunkResult) -> ChunkResult:
        """Adds what the supervisors have noted. A span may hold games of other chunks."""
        sides = self._line_up.sides
        games = range(self._blocks.start * sides, self._blocks.stop * sides)
        bots = {str(bot): self._loaded.supervisor(bot) for bot in self._line_up.seated}
        return result._replace(
            faults=tuple(x for bot in bots.values() for x in bot.faults if x.game in games),
            fault_counts={
                index: sum(count for game, count in bot.counts.items() if game in games)
                for index, bot in bots.items()
            },
            thinking={index: bot.take_thinking() for index, bot in bots.items()},
        )

    @contextlib.contextmanager
    def _timed(self) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self._game_seconds += time.perf_counter() - started

    def _rated_blocks(self) -> int:
        """Returns how many of the chunk's blocks count towards ratings."""
        line_up = self._line_up
        if not line_up.rated:
            return 0
        if line_up.against or math.comb(len(line_up.bots), line_up.sides) <= MOST_RATED_GROUPS:
            return len(self._blocks)
        return max(0, MOST_RATED_GROUPS - self._blocks.start)

    def _play_match(self, index: int) -> tuple[Tally, _MatchTotals]:
        line_up, all_totals = self._line_up, []
        match = MatchInPlay(self._loaded, self._number, index)
        by_game: dict[str, list[np.ndarray]] = {metric.label: [] for metric in self._metrics}
        has_roles, by_role = self._is_main and line_up.matches[index].rules.has_roles, []
        courses = []
        histograms = defaultdict[str, summing.Histogram](summing.Histogram)
        for log in self._logs_of(match, index, by_game):
            totals, outcomes = tallying.summarise(match.arenas, log, len(line_up.bots))
            all_totals.append(totals)
            if self._is_main:  # no report shows the other line-ups' histograms
                histograms["hand_points"].add(outcomes.hand_points)
                histograms["final_scores"].add(outcomes.final_scores)
                histograms["lengths"].add(log.games["hands"])
            if has_roles:
                by_role.append(roles.role_totals(match.arenas, log))
            if line_up.in_depth:
                courses.append(courses_of(match.arenas, log))
        tally = {name: histogram.sums() for name, histogram in histograms.items()}
        blocks = BlockTotals(*map(np.concatenate, zip(*all_totals, strict=True)))
        sharing = self._plan.blocks_per_deal(line_up)
        games = sharing * line_up.sides  # on each deal
        measured = {
            tally_of(label): Measured(
                OWN_MEASURES, tallying.sum_every(games, np.concatenate(values))
            )
            for label, values in by_game.items()
        }
        if courses:
            by_deal = tallying.sum_every(games, np.concatenate(courses))
            measured[COURSE] = Measured(COURSE_MEASURES, by_deal)
        if has_roles:
            values = np.concatenate(by_role)
            tally["roles"] = tallying.by_entrant(ROLE_MEASURES, blocks, values, sharing)
            measured["hands"] = roles.hand_totals(values, sharing)
        tally |= tallying.tally_blocks(blocks, sharing)
        return tally | tallying.tally_measured(measured), _MatchTotals(blocks, measured)

    def _logs_of(
        self, match: MatchInPlay, index: int, by_game: dict[str, list[np.ndarray]]
    ) -> Iterator[Log]:
        """Plays a match and records its single games. Own metrics' values go into `by_game`."""
        start, sides = self._blocks.start, self._line_up.sides
        kept = [] if self._is_trial else kept_blocks(self._line_up, index, self._blocks)
        needs_cards = self._needs_details or self._records.needs_cards or self._keeps_logs
        needs_cards |= self._line_up.in_depth
        with_cards = np.full(len(self._blocks), needs_cards, np.int64)
        with_cards[[block - start for block in kept]] = 1
        logs = match.logs(start, with_cards, self._needs_details, self._fused)
        while True:
            with self._timed():
                if (played := next(logs, None)) is None:
                    return
                first_game, log = played
                details = details_of(match.arenas, log) if self._needs_details else None
                self._records.add(LoggedGames(self._plan, index, first_game, log, details))
                for metric, values in enumerate(by_game.values()):
                    assert details is not None
                    values.append(match.measure(metric, first_game, log, details))
            if self._keeps_logs:  # the next log is written over this one
                self.logs.append((first_game, copy.deepcopy(log)))
            self._kept_games += kept_games_in(log, index, first_game, kept, sides)
            yield log
