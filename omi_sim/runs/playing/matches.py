"""Plays the blocks of one match a log at a time, and finds who is at fault if that fails."""

import contextlib
import functools
from collections.abc import Iterator

import numpy as np

from omi_sim.engine.drivers import fused_hand, hand_loop
from omi_sim.engine.state import Arena
from omi_sim.engine.stepped_game import new_arenas
from omi_sim.plugins.origins import Place
from omi_sim.plugins.players import Player
from omi_sim.plugins.supervising import Supervisor
from omi_sim.processes.printing import LineBuffer
from omi_sim.records import Matrix, Vector, overlay
from omi_sim.runs.game_log import (
    HANDS_IN_A_LOG,
    Details,
    Log,
    games_in_a_log,
    new_log,
    part_of,
    rows_of,
)
from omi_sim.runs.plan import Plan, spans_over
from omi_sim.runs.playing.blocks import Blocks, new_scratch, play_blocks, seating_plan_of
from omi_sim.runs.playing.own_metrics import OwnMetric
from omi_sim.runs.playing.single_game import SingleGame, fault_at
from omi_sim.runs.playing.spans import SpanInPlay
from omi_sim.runs.tasks import Attempt, PlayFaultError, Turn

_TRIAL_BLOCKS = 64


class LoadedPlan:
    """This holds a plan's bots and metrics in this process, and loads each on first use.

    A worker gives a `buffer` of shared memory, so that the parent can watch its arena, and a
    `line_buffer` for what programs print. With `as_python`, compiled bots run uncompiled.
    """

    def __init__(
        self,
        plan: Plan,
        buffer: object = None,
        line_buffer: LineBuffer | None = None,
        as_python: bool = False,
    ) -> None:
        self.plan, self.buffer = plan, buffer
        self._line_buffer, self._as_python = line_buffer, as_python
        self.scratch = new_scratch()
        self.metric = functools.cache(lambda index: OwnMetric(plan.metrics[index]))
        self.hand_entries: dict[tuple[int, int], int] = {}  # fused loops, by line-up and match
        self.loading: int | None = None  # the bot whose file is being run
        self.keeps_programs = False  # whether they go on running while the worker is idle
        self._supervisors: dict[int, Supervisor] = {}
        self._attempt = Attempt()

    def begin(self, attempt: Attempt) -> None:
        """Gets the bots ready for a task."""
        self._attempt = attempt
        for supervisor in self._supervisors.values():
            self._begin(supervisor)

    def _begin(self, supervisor: Supervisor) -> None:
        attempt, options = self._attempt, self.plan.options
        supervisor.begin(attempt.forgives(options), attempt.faults, attempt.is_rerun)
        if program := supervisor.player.program:
            program.move_timeout = attempt.move_timeout(options)
            program.line_buffer = self._line_buffer or program.line_buffer

    def supervisor(self, bot: int) -> Supervisor:
        if bot not in self._supervisors:
            self.loading, shared = bot, self.plan.options.shared_generators
            try:
                player = Player(self.plan.bots[bot], self._as_python, shared)
            finally:
                self.loading = None
            self._supervisors[bot] = Supervisor(player, bot)
            self._begin(self._supervisors[bot])
        return self._supervisors[bot]

    def player(self, bot: int) -> Player:
        return self.supervisor(bot).player

    def close(self) -> None:
        """Lets its programs end. Any that is asked again will be started again."""
        for supervisor in self._supervisors.values():
            if supervisor.player.program:
                supervisor.player.program.end()

    def single_game(self, where: tuple[int, int], game: int, watched: bool = False) -> SingleGame:
        """Returns one of the run's games, in which faults are forgiven as they are in the run."""
        buffer = self.buffer if watched else None
        single = SingleGame.of_run(self.plan, where, game, self.player, buffer)
        seated = self.plan.line_ups[where[0]].seated
        single.supervise(lambda entrant: self.supervisor(seated[entrant]))
        return single


@contextlib.contextmanager
def watching(arena: Arena) -> Iterator[None]:
    """Has the parent apply the move timeout, if this is the shared arena."""
    arena.playing = 1
    try:
        yield
    finally:
        arena.playing = 0


class MatchInPlay:
    """This is one match of a line-up, with its arena. Only one may be in play at a time."""

    def __init__(self, loaded: LoadedPlan, line_up: int, match: int) -> None:
        self._loaded, self._where = loaded, (line_up, match)
        self._line_up = loaded.plan.line_ups[line_up]
        self.arenas = new_arenas(self._line_up.matches[match].rules, loaded.buffer)
        self._seating = seating_plan_of(loaded.plan, self._line_up)
        self._arena = overlay(Arena, self.arenas)
        self._arena.line_up, self._arena.match = line_up, match

    def occupants(self, supervised: bool = False) -> Matrix:
        """Has each entrant join the arena, and returns a row with the `Occupant` of each."""
        rows = []
        for bot in map(self._loaded.supervisor, self._line_up.seated):
            occupant = bot.player.join(self._arena)
            rows.append(bot.around(occupant, self._arena) if supervised else occupant)
        return np.array(rows, np.int64)

    def logs(
        self, start: int, with_cards: Vector, small: bool = False, fused: bool = False
    ) -> Iterator[tuple[int, Log]]:
        """Plays a block for each of `with_cards`. Yields each log's first game, and the log."""
        if self._loaded.plan.has_batch_bot(self._line_up):
            return self._side_by_side(range(start, start + len(with_cards)), small)
        entry = self._loaded.hand_entries[self._where] if fused else self._general_entry()
        return self._one_by_one(Blocks(start, with_cards, entry), small, supervised=not fused)

    def _general_entry(self) -> int:
        return hand_loop(self._arena.state.rules).load().address

    def fuse(self, blocks: range) -> None:
        """Makes the match's fused hand loop, once.

        The general loop is used instead if the fused one cannot be built, or does not play some of
        these blocks in exactly the same way.
        """
        if self._where in self._loaded.hand_entries:
            return

        def plays_by(entry: int) -> list[bytes]:
            trial = Blocks(blocks.start, np.ones(min(len(blocks), _TRIAL_BLOCKS), np.int64), entry)
            logs = (log for _, log in self._one_by_one(trial, small=True))
            return [log.cards["history"].tobytes() + log.scores.tobytes() for log in logs]

        bots = [self._loaded.player(bot).entry for bot in self._line_up.seated]
        entry = self._general_entry()
        expected = plays_by(entry)
        with contextlib.suppress(Exception):  # fusing relies on LLVM's text, which may change
            fused = fused_hand(self._arena, bots)
            entry = fused if plays_by(fused) == expected else entry
        self._loaded.hand_entries[self._where] = entry

    def _one_by_one(
        self, blocks: Blocks, small: bool, supervised: bool = False
    ) -> Iterator[tuple[int, Log]]:
        rules, occupants = self._line_up.matches[self._where[1]].rules, self.occupants(supervised)
        # A full log may be followed by one more block of the longest games.
        log = new_log(games_in_a_log(small), HANDS_IN_A_LOG + rules.sides * rules.max_hands)
        while len(blocks.with_cards):
            with self.blamed():
                games, hands = play_blocks(
                    self.arenas, occupants, self._seating, blocks, log, self._loaded.scratch
                )
            played = rows_of(log, slice(games), slice(hands))
            yield blocks.start * rules.sides, played
            done = games // rules.sides
            blocks = Blocks(blocks.start + done, blocks.with_cards[done:], blocks.hand_entry)

    def span(self, blocks: range) -> SpanInPlay:
        """Returns the games of these blocks, opened and seated side by side."""
        bots = list(map(self._loaded.supervisor, self._line_up.seated))
        return SpanInPlay(self.arenas, bots, self._seating, blocks)

    def _side_by_side(self, blocks: range, small: bool) -> Iterator[tuple[int, Log]]:
        size = self._line_up.sides
        for span in spans_over(self._loaded.plan, self._line_up, blocks):
            in_play = self.span(span)
            with self.blamed():
                log = in_play.play()
            stop, step = min(span.stop, blocks.stop), games_in_a_log(small) // size
            for start in range(max(span.start, blocks.start), stop, step):
                ends = (size * (block - span.start) for block in (start, min(start + step, stop)))
                yield start * size, part_of(log, *ends)

    def measure(self, metric: int, first_game: int, log: Log, details: Details) -> Matrix:
        """Returns the values of a user's metric for each game of a log."""
        own, arena = self._loaded.metric(metric), self._arena
        arena.game, arena.metric = first_game, metric + 1
        try:
            with watching(self._arena):
                return own.measure(self.arenas, log, details)
        except Exception as error:
            problem, place = own.fault(self.arenas, log, details, arena.game - first_game, error)
            raise PlayFaultError(self._where[0], Turn.of(arena), problem, place) from None
        finally:
            arena.metric = 0

    @contextlib.contextmanager
    def blamed(self, can_replay: bool = True) -> Iterator[None]:
        """Applies the move timeout, and turns any exception into the fault of some plugin."""
        try:
            with watching(self._arena):
                yield
        except PlayFaultError:
            raise
        except BaseException as error:
            raise self.fault_of(error, can_replay) from None

    def fault_of(self, error: BaseException, can_replay: bool) -> PlayFaultError:
        """Returns the fault behind an exception that has just come out of the engine."""
        loaded = self._loaded

        def find_line(turn: Turn) -> Place | None:
            again = SingleGame.of_run(loaded.plan, self._where, turn.game, loaded.player)
            return again.line_at(turn, error)

        player = loaded.player(self._line_up.seated[Turn.of(self._arena).entrant])
        line_finder = find_line if can_replay else None
        return fault_at(self._where[0], self._arena, player, error, line_finder)
