"""Tries one bot for speed, legality and repeatability, and against the bundled bots."""

import contextlib
import dataclasses
import importlib
import json
import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, cast

from omi_sim.commands.faults import describe_fault
from omi_sim.commands.tournament.plan import TournamentOptions, TournamentPlan
from omi_sim.errors import BotError
from omi_sim.game.rules import Rules
from omi_sim.game.view import MAX_SEATS
from omi_sim.plugins.finding import FAST_BOTS, find_bots
from omi_sim.plugins.naming import with_unique_labels
from omi_sim.plugins.plugin import Plugin
from omi_sim.plugins.scoring import read_rules
from omi_sim.runs.cross_checking import cross_check
from omi_sim.runs.plan import Options, StreamTarget, only_line_up, span_size
from omi_sim.runs.progress import ChunkResult, Progress
from omi_sim.runs.rechecking import recheck_run
from omi_sim.runs.runner import Observer, Runner
from omi_sim.runs.tasks import Chunk, Job, PlayFaultError
from omi_sim.runs.workers.pool import LocalPool
from omi_sim.stats import intervals
from omi_sim.stats.matches import MatchSums

# Every switch moves in at least one of these, and some go to their extremes.
_SWITCHES = (
    "standard",
    "ace-high,double-aces,sweep=first",
    "led_ace=free,double-tricks,sweep=any",
    "leftover=aside,finish=trick,penalty",
    "seven-tricks,target=100",
    "hand_size=1,target=1",
    "hand_size={largest},trick_points=0,ace_points=0,sweep_bonus=0,max_hands=2",
    "lost_trick_penalty=50,max_hands=3",
    "trumps=spades,must_beat=true,led_ace=free,hands=2",
    "deck=20,hand_size=3,trumps=hearts,last_trick_bonus=30,points.Q=5,target=200",
    "trick_points=-1,ace_points=-25,points.hearts=-1,points.QS=-13,must_beat=true,hands=2",
)
# These suit only some tables.
_PARTNERSHIP_RULES = (
    "sri-lankan",
    "sri-lankan,players=6,deck=48,call_after=1,kapothi=announced,ties=once,target=4",
    "players=2,score=tokens,deck=20,hand_size=9,draw=false,kapothi=announced,target=4",
    "players=6,teams=3,penalty,must_beat=true,hands=2",
    "players=3,trumps=called,call_after=9,hands=2",
)
# How long each step may take decides its games, so that slow bots are checked quickly too.
_SECONDS_PER_SETTING = 0.1
_SECONDS_PER_OPPONENT = 3.0
_MOST_GAMES = 20_000
# Changing the rules finds faults sooner than playing more games does, so the games are capped.
_MOST_GAMES_PER_SETTING = 2_000
_HANDS_PER_GAME = 7
_CROSS_CHECK_SHARE = 0.05  # of a full cross-check, for each set of rules
# The advice for a bot that takes a view, for a model, and for a program.
_REPEATING = (
    "Keep nothing between games (use view.memory or a class), read no clock, and draw from "
    "random_card or random_below",
    "Keep nothing between calls, read no clock, and draw from the global generator of np.random "
    "or PyTorch, which is seeded for each call",
    "Keep a memory for each slot and clear it when first is true, read no clock, and take all "
    "chance from the request's seed",
)


def _with_transcripts(plan: TournamentPlan) -> Job:
    options = dataclasses.replace(plan.options, streams={"transcripts": StreamTarget("")})
    return Job(dataclasses.replace(plan, options=options))


@contextlib.contextmanager
def _naming_faults(plan: TournamentPlan) -> Iterator[None]:
    try:
        yield
    except PlayFaultError as fault:
        raise describe_fault(fault, plan, None, repeat_with=plan) from None


class _ScipyLoader(Observer):
    def waiting(self) -> None:
        """Uses the wait to load scipy, which the last step needs for its intervals."""
        importlib.import_module("scipy.special")


class Check:
    """Each step returns its findings, or raises BotError."""

    def __init__(
        self, bot: Plugin, rules: Rules, seed: int, options: TournamentOptions, pool: LocalPool
    ) -> None:
        everyone = [(each, each is bot) for each in (bot, *find_bots(FAST_BOTS))]
        self.bot, *self._opponents = with_unique_labels(everyone)
        self.rules = rules
        self._seed = seed
        self._options = options
        self._pool = pool
        self._hands_per_second = 0.0
        self.is_cross_checked = self.bot.compiled and self.bot.cross_check
        self.differences: dict[str, str] = {}  # as in `Progress`

    def _plan(
        self, opponent: int | None, rules: Rules, games: int, against: bool = False
    ) -> TournamentPlan:
        bots = (self.bot,) if opponent is None else (self.bot, self._opponents[opponent])
        line_ups = only_line_up(len(bots), rules, against)
        return TournamentPlan("tournament", self._seed, rules, games, bots, line_ups, self._options)

    def _runner(self, plan: TournamentPlan) -> Runner[TournamentPlan, Progress]:
        runner = Runner(plan, Progress.at_start(plan), lambda: self._pool)
        runner.cross_checks = False
        return runner

    def _prepare(self) -> None:
        """Compiles the bot, while other workers load the engine and the bot's opponents."""
        bots = self.bot, *self._opponents
        line_ups = only_line_up(len(bots), self.rules)
        plan = dataclasses.replace(self._plan(None, self.rules, 1), bots=bots, line_ups=line_ups)
        runner = self._runner(plan)
        runner.observer = _ScipyLoader()
        runner.prepare()

    def _play(self, plan: TournamentPlan) -> Progress:
        runner = self._runner(plan)
        with _naming_faults(plan):
            runner.play_games()
        self._refuse_cut_floats(runner.progress)
        return runner.progress

    def _refuse_cut_floats(self, progress: Progress) -> None:
        for problem in progress.cut_float_warnings():
            raise BotError(problem, self.bot.label)

    def _games_in(self, seconds: float) -> int:
        return min(_MOST_GAMES, 1 + int(seconds * self._hands_per_second / _HANDS_PER_GAME))

    def _chunk(self, job: Job, start: int, stop: int, is_trial: bool = False) -> ChunkResult:
        with _naming_faults(cast(TournamentPlan, job.plan)):
            return self._pool.perform(job, Chunk(0, start, stop, is_trial=is_trial))

    def _transcripts(self, job: Job, blocks: int) -> list[bytes]:
        return b"".join(self._chunk(job, 0, blocks).streams["transcripts"]).splitlines()

    def speed(self) -> float:
        """Returns its hands per second on one core, with the bot in every seat."""
        if self.bot.compiled:
            self._prepare()
        job = Job(self._plan(None, self.rules, _MOST_GAMES))
        blocks = 1 if self.bot.command else span_size(job.plan, job.plan.line_ups[0])
        seconds = 0.05 if self.bot.compiled else 0.1
        if self.bot.command:  # so that neither its start nor its first small batches decide
            self._chunk(job, 0, blocks)
            seconds = 0.4
        while (result := self._chunk(job, 0, blocks)).seconds < seconds and blocks < 4096:
            blocks *= min(8, math.ceil(1.25 * seconds / result.seconds))
        self._hands_per_second = result.hands / result.seconds
        return self._hands_per_second

    def legality(self) -> dict[str, float]:
        """Plays it among random bots, who lead it into every corner, and cross-checks it."""
        settings = [self.rules] if self.rules.differences() else []
        settings += [
            read_rules(switches.format(largest=52 // players), players)
            for players in range(2, MAX_SEATS + 1)
            for switches in _SWITCHES
        ]
        settings += map(read_rules, _PARTNERSHIP_RULES)
        games, threads = 0, ThreadPoolExecutor(self._pool.size)
        try:
            # Taking the results in order makes the first fault the same for any number of workers.
            for played, differences in threads.map(self._try_rules, settings):
                games, self.differences = games + played, differences | self.differences
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
        return {"settings": len(settings), "games": games}

    def _try_rules(self, rules: Rules) -> tuple[int, dict[str, str]]:
        """Plays one chunk under these rules. Returns its games, and any cross-check's warnings."""
        games = min(_MOST_GAMES_PER_SETTING, self._games_in(_SECONDS_PER_SETTING))
        plan = self._plan(0, rules, games)
        job, blocks = Job(plan), plan.blocks_of(plan.line_ups[0])
        result = self._chunk(job, 0, blocks, is_trial=True)
        progress = Progress.at_start(plan).after(0, blocks, result, 0.0)
        self._refuse_cut_floats(progress)
        progress = dataclasses.replace(progress, differences=self.differences)
        own = 0 if self.is_cross_checked else None
        found = cross_check(self._pool, job, progress, share=_CROSS_CHECK_SHARE, also=own)
        return progress.games(plan)[0], found

    def repeatability(self) -> dict[str, float]:
        """Plays the same games again after others, in the same process, and compares the cards."""
        blocks = min(50, self._games_in(_SECONDS_PER_SETTING))
        job = _with_transcripts(self._plan(0, self.rules, 8 * blocks))
        first = self._transcripts(job, blocks)
        for start in (1, 2):
            self._chunk(job, blocks, blocks + start)
            again = self._transcripts(job, blocks)
            for before, after in zip(first, again, strict=True):
                if before != after:
                    raise self._unrepeatable(f"game {json.loads(before)['game']}")
        if self.bot.command:  # it may play a game otherwise alone than among others
            plan = self._plan(0, self.rules, 2 * self.rules.sides)
            if recheck_run(self._pool, Job(plan), self._play(plan)):
                raise self._unrepeatable("a game")
        return {"games": len(first)}

    def _unrepeatable(self, game: str) -> BotError:
        advice = _REPEATING[self.bot.batch + bool(self.bot.command)]
        problem = f"played {game} in two different ways from one seed. {advice}"
        return self.bot.error(f"{self.bot.title} {problem}")

    def strength(self) -> Iterator[dict[str, Any]]:
        """Plays it alone among copies of each fast bot."""
        for index, opponent in enumerate(self._opponents):
            games = self._games_in(_SECONDS_PER_OPPONENT * 4 * self._pool.size)
            tally = self._play(self._plan(index, self.rules, games, against=True)).line_ups[0].tally
            match = MatchSums(tally, 0, 2)
            estimate = intervals.rate(match.win_rate(0), Options.confidence)
            yield {
                "against": opponent.name,
                "games": match.games.total("games"),
                "win_rate": estimate.value,
                "win_rate_low": estimate.low,
                "win_rate_high": estimate.high,
            }
