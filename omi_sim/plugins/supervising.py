"""Stands between the engine and a bot, to time it and to replace the moves that it fails."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import cast

import numpy as np

from omi_sim.bits import count_bits, nth_bit
from omi_sim.cards import NO_CARD
from omi_sim.engine import entries, step
from omi_sim.engine.entries import Supervision
from omi_sim.engine.seats import IllegalPlayError, Occupant
from omi_sim.engine.state import Arena
from omi_sim.engine.view import scorer_for, scoring_of
from omi_sim.game.rng import FAULTS, key_of_move, number_below, subkey
from omi_sim.native.calls import address_of
from omi_sim.native.compiling import watch_compiler
from omi_sim.plugins import blame
from omi_sim.plugins.compiling.scorer import CompiledScorer
from omi_sim.plugins.faults import MOST_SLIPS_KEPT, SLIP, Fault, Thinking
from omi_sim.plugins.players import Player
from omi_sim.plugins.programs import ProgramError
from omi_sim.records import Vector, new_records, overlay


class _Clock:
    """This counts the process's CPU time in nanoseconds, and stands still while it compiles."""

    def __init__(self) -> None:
        self._depth = self._compiling = 0
        watch_compiler(self._on_compiler)

    def _on_compiler(self, change: int) -> None:
        self._depth += change
        if change > 0 and self._depth == 1:  # the outermost work has just begun
            self._compiling -= time.process_time_ns()
        elif change < 0 and self._depth == 0:
            self._compiling += time.process_time_ns()

    def __call__(self, _: int = 0) -> int:
        return time.process_time_ns() - self._compiling


cpu_clock = _Clock()


def _substitute(arena: Arena) -> int:
    """Returns a random legal card, or the engine's call. It draws on no bot's own stream."""
    state = arena.state
    if step.is_call_due(state):
        return step.default_call(state.legal, step.held_cards(state))
    stream = subkey(subkey(arena.deal_key, ~FAULTS), arena.game)
    key = key_of_move(stream, state.hand_number, state.plays, state.legal)
    return nth_bit(state.legal, number_below(key, count_bits(state.legal)))


def _move_key(arena: Arena) -> tuple[int, int, int, bool]:
    state = arena.state
    return arena.game, state.hand_number, state.plays, step.is_call_due(state)


class Supervisor:
    """This supervises one of a plan's bots. `faults` and `counts` hold those since `begin`."""

    def __init__(self, player: Player, bot: int) -> None:
        self.player, self._bot = player, bot
        self._records = new_records(Supervision)
        self._record = overlay(Supervision, self._records)
        self._functions = self._ruling, self._catch, self._forgive  # which keeps their ids valid
        self._error: BaseException | None = None
        self._taken = Thinking()
        self.begin(forgives=False)

    def begin(self, forgives: bool, known: Iterable[Fault] = (), is_rerun: bool = False) -> None:
        """Begins a task. The `known` faults will count again, whatever the bot does this time."""
        self.forgives, self.is_rerun, self.is_timing = forgives, is_rerun, False
        self._known = {fault.move: fault for fault in known if fault.bot == self._bot}
        self.known_games = {game for game, *_ in self._known}
        self.faults: list[Fault] = []
        self.counts: Counter[int] = Counter()  # by game
        self._slips = 0

    def around(self, occupant: Occupant, arena: Arena) -> Occupant:
        """Returns the bot's occupant in an arena, under supervision if there is a reason."""
        record, self._arena = self._record, arena
        is_timing = self.is_timing and entries.is_worth_timing(record)
        if occupant.waits or not (self.forgives or is_timing):
            return occupant
        ruling, catch, forgive = map(id, self._functions) if self.forgives else (0, 0, 0)
        record.entry, record.clock = occupant.address, id(cpu_clock) if is_timing else 0
        record.ruling, record.catch, record.forgive = ruling if self._known else 0, catch, forgive
        return entries.supervised(occupant, address_of(self._records))

    # Time

    def add_time(self, nanoseconds: int, decisions: int) -> None:
        """Counts the time of one batch, unless it was the first."""
        if self.is_timing and self._record.has_begun:
            self._record.nanoseconds += nanoseconds
            self._record.decisions += decisions
        self._record.has_begun = 1

    def take_thinking(self) -> Thinking:
        """Returns the bot's time since the last call."""
        if self.player.program:
            return self.player.program.take_thinking()
        total = Thinking(self._record.nanoseconds / 1e9, self._record.decisions)
        before, self._taken = self._taken, total
        return Thinking(total.seconds - before.seconds, total.decisions - before.decisions)

    # Faults

    def known_fault(self, arena: Arena) -> Fault | None:
        """Returns the fault that the move on turn is known to have, if any."""
        return self._known.get(_move_key(arena))

    def replace_move(
        self, arena: Arena, move: int = NO_CARD, error: BaseException | None = None
    ) -> int:
        """Counts a fault at the move on turn, and returns the move to make in its place.

        The fault is the known one, or else the `error`, or else that `move` is illegal.
        """
        error = self.player.python_error or error
        kind = error.kind if isinstance(error, ProgramError) else SLIP
        fault = self.known_fault(arena)
        if (fault.kind if fault else kind) == SLIP:
            self._slips += 1
        if fault is None and (kind != SLIP or self._slips <= MOST_SLIPS_KEPT):
            arena.offered = move
            problem = blame.problem_of(self.player, error or IllegalPlayError(), arena)
            if place := blame.raised_at(self.player):
                problem += f" ({Path(place.file).name}, line {place.line})"
            fault = Fault(*_move_key(arena), arena.state.seat, self._bot, kind, problem)
        if fault:
            self.faults.append(fault)
        self.counts[arena.game] += 1
        self.player.forget_error()
        return _substitute(arena)

    def replace_batch(self, arenas: Sequence[Arena]) -> Vector:
        """Gives every game of a batch the known fault of the first, and replaces their moves."""
        fault = cast(Fault, self.known_fault(arenas[0]))
        for arena in arenas:
            self._known[_move_key(arena)] = Fault(*_move_key(arena), arena.state.seat, *fault[-3:])
        return np.array(list(map(self.replace_move, arenas)))

    def _ruling(self, _: int) -> int:
        if (fault := self.known_fault(self._arena)) is None:
            return entries.ASK
        return entries.OVERRULE if fault.kind == SLIP else entries.SKIP

    def _catch(self, error: BaseException) -> int:
        self._error = error
        return NO_CARD

    def _forgive(self, move: int) -> int:
        error, self._error = self._error or self.player.python_error, None
        scoring = scoring_of(self._arena.state)
        # A scoring plugin may raise in a bot's search, which is not the bot's fault.
        by_scorer = error and scoring and cast(CompiledScorer, scorer_for(scoring)).has_raised
        if error and (by_scorer or isinstance(error, KeyboardInterrupt)):
            raise error
        return self.replace_move(self._arena, move, error)
