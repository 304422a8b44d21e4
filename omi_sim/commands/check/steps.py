"""Tries one bot for speed, legality and repeatability, and against the bundled bots."""

import contextlib
import dataclasses
import json
from collections.abc import Callable, Iterator
from typing import Any, cast

from omi_sim.commands import arguments as read
from omi_sim.commands.running import describe
from omi_sim.commands.tournament.plan import TournamentOptions, TournamentPlan
from omi_sim.errors import BotError
from omi_sim.game.rule_text import RulesLike
from omi_sim.game.rules import Rules
from omi_sim.game.view import MAX_SEATS
from omi_sim.plugins.finding import FAST_BOTS, find_bots
from omi_sim.plugins.scoring import read_rules
from omi_sim.render import layout
from omi_sim.render.console import say, warn
from omi_sim.render.progress import ProgressDisplay
from omi_sim.render.terms import Terms
from omi_sim.runs.cross_checking import cross_check
from omi_sim.runs.plan import Options, StreamTarget, only_line_up, span_size
from omi_sim.runs.progress import ChunkResult, Progress
from omi_sim.runs.runner import Runner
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
_HANDS_PER_GAME = 7
_CROSS_CHECK_SHARE = 0.05  # of a full cross-check, for each set of rules
# The advice for a bot that takes a view, and for a batch bot.
_REPEATING = (
    "Keep nothing between games (use view.memory or a class), read no clock, and draw from "
    "random_card or random_below",
    "Keep nothing between calls, read no clock, and draw from the global generator of np.random "
    "or PyTorch, which is seeded for each call",
)


def _with_transcripts(plan: TournamentPlan) -> Job:
    options = dataclasses.replace(plan.options, streams={"transcripts": StreamTarget("")})
    return Job(dataclasses.replace(plan, options=options))


@contextlib.contextmanager
def _naming_faults(plan: TournamentPlan) -> Iterator[None]:
    try:
        yield
    except PlayFaultError as fault:
        raise describe(fault, plan, None, repeat_with=plan) from None


class Check:
    """Each step returns its findings, or raises BotError."""

    def __init__(
        self, bot: str, rules: Rules, seed: int, options: TournamentOptions, pool: LocalPool
    ) -> None:
        self.bot, *self._opponents = find_bots([], [bot, *FAST_BOTS])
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

    def _play(self, plan: TournamentPlan) -> Progress:
        runner = Runner(plan, Progress.at_start(plan), lambda: self._pool)
        runner.cross_checks = False
        with _naming_faults(plan):
            runner.play_games()
        for problem in runner.progress.cut_float_warnings():
            raise BotError(problem, self.bot.label)
        return runner.progress

    def _games_in(self, seconds: float) -> int:
        return min(_MOST_GAMES, 1 + int(seconds * self._hands_per_second / _HANDS_PER_GAME))

    def _chunk(self, job: Job, start: int, stop: int) -> ChunkResult:
        with _naming_faults(cast(TournamentPlan, job.plan)):
            return self._pool.perform(job, Chunk(0, start, stop))

    def _transcripts(self, job: Job, blocks: int) -> list[bytes]:
        return b"".join(self._chunk(job, 0, blocks).streams["transcripts"]).splitlines()

    def speed(self) -> float:
        """Returns its hands per second on one core, with the bot in every seat."""
        job = Job(self._plan(None, self.rules, _MOST_GAMES))
        blocks = span_size(job.plan, job.plan.line_ups[0])
        while (result := self._chunk(job, 0, blocks)).seconds < 0.1 and blocks < 4096:
            blocks *= 8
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
        games = 0
        for rules in settings:
            plan = self._plan(0, rules, self._games_in(_SECONDS_PER_SETTING))
            progress = dataclasses.replace(self._play(plan), differences=self.differences)
            games += progress.games(plan)[0]
            own = 0 if self.is_cross_checked else None
            self.differences |= cross_check(
                self._pool, Job(plan), progress, share=_CROSS_CHECK_SHARE, also=own
            )
        return {"settings": len(settings), "games": games}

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
                    raise BotError(
                        f"bot {self.bot.label!r} played game {json.loads(before)['game']} in two "
                        f"different ways from one seed. {_REPEATING[self.bot.batch]}",
                        self.bot.label,
                    )
        return {"games": len(first)}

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


def check_bot(bot: str, players: str | None, rules: RulesLike, as_json: bool, **run: Any) -> None:
    """Prints the result of each step as it ends, or with `as_json` all of them at the end."""
    execution, seed = read.read_execution(run), read.read_seed(run["seed"])
    options = read.with_fault_options(TournamentOptions(), run)
    pool = LocalPool(execution.jobs, ProgressDisplay(execution.quiet).compiling)
    report: dict[str, Any] = {"format": 1, "bot": bot, "seed": seed, "passed": False}
    try:
        with contextlib.closing(pool):
            trial = Check(bot, read_rules(rules, players), seed, options, pool)
            _run_steps(trial, report, (lambda _: None) if as_json else say)
    except BotError as error:
        report["error"] = str(error)
        raise
    finally:
        if as_json and (report["passed"] or "error" in report):
            say(json.dumps(report))


def _run_steps(trial: Check, report: dict[str, Any], show: Callable[[str], None]) -> None:
    # Each step's number of games depends on the speed, so its results go under "run" too.
    speed = trial.speed()
    run: dict[str, Any] = {"hands_per_second": speed}
    report["run"] = run
    kind = "compiled" if trial.bot.compiled else "in batches" if trial.bot.batch else "uncompiled"
    show(f"Speed: {speed:,.0f} hands per second in every seat, on one core ({kind})")
    legal = run["legality"] = trial.legality()
    own = ", your rules included" if trial.rules.differences() else ""
    show(f"Legal: yes, in {legal['games']:,} games over 2 to 6 players and every switch{own}")
    report["calls"] = trial.bot.calls
    if trial.rules.has_calls:
        whose = "its own" if trial.bot.calls else "the engine's, since it lacks calls=True"
        show(f"Calls: {whose}")
    run["repeatability"] = trial.repeatability()
    show("Repeatable: yes, the same seed plays the same cards")
    warn(*trial.differences.values())
    run["is_as_plain"] = (
        trial.bot.title not in trial.differences if trial.is_cross_checked else None
    )
    if run["is_as_plain"]:
        show("As written: yes, its compiled code did what its Python does, under all those rules")
    run["standings"], report["passed"] = list(trial.strength()), True
    lines = [
        [
            row["against"],
            f"{row['games']:,}",
            layout.percent(row["win_rate"]),
            layout.span(row["win_rate_low"], row["win_rate_high"], 100),
        ]
        for row in run["standings"]
    ]
    par, among = 100 / trial.rules.sides, Terms.of(trial.rules).among
    title = f"\n{trial.bot.label} {among} each fast bot (par is {par:.3g}%)"
    headings = ["against", "games", "win rate", "95% interval"]
    show(str(layout.TextTable(title, headings, lines, "<>")))
