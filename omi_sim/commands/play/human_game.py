"""Seats a person among bots. The terminal and the browser both play through this.

The bots are in a worker, which has a copy of the game. So one that hangs or crashes is an error
with a name, and does not take the person's game down with it.
"""

import functools
import itertools
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from omi_sim.cards import CALLS, contains, parse_card
from omi_sim.commands.arguments import read_seed, with_fault_options
from omi_sim.commands.faults import describe_fault
from omi_sim.commands.tournament.plan import TournamentOptions, TournamentPlan
from omi_sim.engine.reach import on_target_out_of_reach
from omi_sim.engine.seats import GameKeys
from omi_sim.engine.step import why_illegal
from omi_sim.engine.stepped_game import SteppedGame
from omi_sim.errors import InputError, OmiWarning, unknown_name
from omi_sim.game.rule_text import RulesLike, read_settings
from omi_sim.game.rules import Rules
from omi_sim.game.values import SUITS, plain_name
from omi_sim.game.view import MAX_SEATS
from omi_sim.plugins.cross_check import LocalCrossChecks
from omi_sim.plugins.finding import DEFAULT_BOT, find_bots
from omi_sim.plugins.learners import unlearned_rules
from omi_sim.plugins.scoring import read_rules
from omi_sim.render.console import warn
from omi_sim.render.game_text import Names
from omi_sim.render.layout import face
from omi_sim.render.progress import ProgressDisplay, announce_compiling
from omi_sim.runs.plan import Plan, only_line_up
from omi_sim.runs.playing.blocks import keys_of, seating_plan_of
from omi_sim.runs.playing.matches import LoadedPlan, watching
from omi_sim.runs.playing.single_game import SingleGame, fault_at
from omi_sim.runs.tasks import Job, PlayFaultError, Prepare
from omi_sim.runs.workers.pool import LocalPool

if TYPE_CHECKING:
    from omi_sim.advice.judge import Judge, Worth

PERSON = 0  # the person's seat
LEVELS = ("easy", "medium", "hard")
_HINT_DEALS = 4096


class PlaySettings(NamedTuple):
    """Holds the checked options of the `play` command. `level` is "" if bots were named."""

    bots: Sequence[str]
    level: str
    hint: str | None
    rules: Rules
    seed: int
    options: TournamentOptions

    @classmethod
    def read(
        cls,
        bots: Sequence[str],
        level: str | None,
        hint: str | None,
        players: str | None,
        rules: RulesLike,
        seed: str | None,
        move_timeout: str | None,
    ) -> "PlaySettings":
        if bots and level is not None:
            raise InputError("--level chooses the bots for you, so it cannot go with a BOT")
        level = "" if bots else plain_name(level or "medium")
        if level and level not in LEVELS:
            raise unknown_name("level", level, LEVELS)
        named = len(find_bots(bots)) if bots else 0
        if named >= MAX_SEATS:
            raise InputError(f"a table has room for you and {MAX_SEATS - 1} bots, not {named}")
        switches, seats = read_settings(rules), named + 1
        if players is None and "players" not in switches:  # the table grows to seat every bot
            teams = switches.get("teams")
            is_large = teams == 3 or (teams and seats > Rules.players)
            players = str(MAX_SEATS if is_large else max(seats, Rules.players))
        table = read_rules(rules, players)
        if seats > table.players:
            raise InputError(f"you and {named} bots do not fit {table.players} seats")
        find_bots([], [hint or DEFAULT_BOT])
        options = with_fault_options(TournamentOptions(), {"move_timeout": move_timeout})
        return cls(bots, level, hint, table, read_seed(seed), options)


def _bots_at(level: str, rules: Rules) -> tuple[str, str]:
    """Returns the opponent and the partner. `pimc` replaces `expert` under unlearned rules."""
    if level != "hard":
        return "random" if level == "easy" else DEFAULT_BOT, DEFAULT_BOT
    strongest = "pimc" if unlearned_rules(find_bots("expert"), [rules]) else "expert"
    return strongest, strongest


def _keys_of(plan: Plan) -> GameKeys:
    return keys_of(seating_plan_of(plan, plan.line_ups[0]), 0, 0)


class _BotsCopy:
    """This is the worker's copy of the game. The bot for hints has the person's seat."""

    def __init__(self, loaded: LoadedPlan, entrants: tuple[int, ...]) -> None:
        loaded.keeps_programs = True
        rules, keys = loaded.plan.rules, _keys_of(loaded.plan)
        self._seated = SingleGame(rules, list(entrants), keys, loaded.player, loaded.buffer)
        self._turns, self._checks = self._seated.game.turns(), LocalCrossChecks()
        self._made, self._was_asked = 0, False
        next(self._turns)

    def move_after(self, moves: Sequence[int]) -> int:
        """Catches up with the game's moves, and returns that of the bot on turn."""
        game = self._seated.game
        for move in moves[self._made :]:
            if game.seat != PERSON and not self._was_asked:
                self._ask()  # this worker is new, and its bots must remember the game so far
            game.play(move)
            next(self._turns)
            self._made, self._was_asked = self._made + 1, False
        return self._ask()

    def _ask(self) -> int:
        game, self._was_asked = self._seated.game, True
        player = self._seated.players[game.seat]
        try:
            with watching(game.arena):
                self._checks.check_play(player.bot, game.view())
                return self._seated.ask()
        except BaseException as error:
            raise fault_at(0, game.arena, player, error, None) from None


_copy_in = functools.lru_cache(maxsize=1)(_BotsCopy)


@dataclass(frozen=True)
class _AskBot:
    """Returns the move of the bot on turn, and any warnings about that bot."""

    entrants: tuple[int, ...]
    moves: bytes

    def run(self, loaded: LoadedPlan) -> tuple[int, list[str]]:
        with warnings.catch_warnings(record=True) as caught:
            move = _copy_in(loaded, self.entrants).move_after(self.moves)
        return move, [str(each.message) for each in caught if each.category is OmiWarning]


@functools.lru_cache(maxsize=1)
def judge_of(rules: Rules) -> "Judge":
    """Returns the judge for hints, and for going through a game afterwards."""
    from omi_sim.advice.judge import Judge

    with announce_compiling():
        judge = Judge(None, rules)
    warn(*judge.warnings)
    return judge


class HumanGame:
    """The caller makes every move in `game`, and passes the moves so far when it asks for one."""

    def __init__(self, settings: PlaySettings) -> None:
        self.settings, rules = settings, settings.rules
        others = range(1, rules.players)
        if settings.level:
            opponent, partner = _bots_at(settings.level, rules)
            chosen = [find_bots(opponent if seat % rules.sides else partner)[0] for seat in others]
        else:
            chosen = find_bots(settings.bots)
        bots = *find_bots([], [settings.hint or DEFAULT_BOT]), *chosen
        self._entrants = 0, *itertools.islice(itertools.cycle(range(1, len(bots))), len(others))
        line_ups = only_line_up(len(bots), rules)
        self._plan = TournamentPlan(
            "tournament", settings.seed, rules, 1, bots, line_ups, settings.options
        )
        warn(*unlearned_rules(bots, [rules]), *on_target_out_of_reach(rules))
        self.labels = ["you", *(bots[entrant].shown for entrant in self._entrants[1:])]
        self.names = Names(self.labels, rules, PERSON)
        self.game, self._job = SteppedGame(rules), Job(self._plan)
        display = ProgressDisplay(quiet=False)
        self._pool = LocalPool(1, display.compiling, display.printed)

    def start(self) -> None:
        """Loads the bots, and opens the game."""
        for bot in range(len(self._plan.bots)):
            self._pool.perform(self._job, Prepare(bot))
        with announce_compiling():
            self.game.open(_keys_of(self._plan))

    def close(self) -> None:
        self._pool.close()

    def ask_bot(self, moves: Sequence[int]) -> int:
        """Returns the move of the bot on turn."""
        try:
            move, problems = self._pool.perform(self._job, _AskBot(self._entrants, bytes(moves)))
        except PlayFaultError as fault:
            raise describe_fault(fault, self._plan, None, repeat_with=None) from None
        warn(*problems)
        return move

    def hint(self, moves: Sequence[int]) -> tuple[int, "list[Worth]"]:
        """Returns the best move, or else the hint bot's, and what each legal move is worth."""
        judge = judge_of(self.game.rules)
        worths = judge.worths(self.game.view(), judge.usual_deals(_HINT_DEALS), self.settings.seed)
        return self.ask_bot(moves) if self.settings.hint else parse_card(worths[0].card), worths

    def refusal(self, move: int) -> str:
        """Says why the person may not make a move, or returns "" if it is legal."""
        view = self.game.view()
        if contains(view.legal, move):
            return ""
        why = why_illegal(self.game.state, move)
        if view.legal & CALLS or contains(CALLS, move):
            return f"{face(move)} {why}."
        if not contains(view.held, move):
            return f"You cannot play {face(move)}: you do not hold it."
        why = why.replace("does not", "you must")
        led = f", and {SUITS[view.led_suit]} were led" if why.endswith("suit") else " if you can"
        return f"You cannot play {face(move)}: {why}{led}."
