"""Asks a bot that is a program of its own for its moves. docs/programs.md has the protocol."""

import contextlib
import json
import sys
import time
from typing import NamedTuple

import numpy as np

from omi_sim.cards import NO_CARD, card_text, parse_card
from omi_sim.engine import requests
from omi_sim.engine.entries import Policy
from omi_sim.engine.state import Arena
from omi_sim.engine.stepped_game import rules_behind
from omi_sim.engine.view import arenas_showing
from omi_sim.errors import InputError, without_controls
from omi_sim.game.rules import Rules
from omi_sim.game.view import View
from omi_sim.plugins.faults import RESTART, TIMEOUT, Thinking
from omi_sim.plugins.plugin import Plugin
from omi_sim.processes.pipes import Exchange, PipedProcess
from omi_sim.processes.printing import LineBuffer, PrintLog
from omi_sim.records import Records, Vector, overlay

START_SECONDS = 30.0  # on top of the move timeout, for a program's first answer
_RESTART_SECONDS = 2.0  # the same for a later process, plus ten times what the first one needed
_TAIL_LINES = 20
_FLUSH_HINT = ". A program must end each answer with a newline, and flush its output"
_PRINT_HINT = ". Print only answers on standard output, and use standard error for the rest"


class ProgramError(Exception):
    """A program gave no usable answer, and has been ended. `kind` is the kind of that fault."""

    def __init__(self, problem: str, kind: str = RESTART) -> None:
        super().__init__(problem)
        self.kind = kind


class _MovesByLine(dict[bytes, int]):
    def __missing__(self, line: bytes) -> int:
        with contextlib.suppress(InputError):
            return parse_card(line.decode("utf-8-sig", "replace"))
        return NO_CARD


_MOVES = _MovesByLine(
    {card_text(move).encode() + end: move for move in range(58) for end in (b"", b"\r")}
)


def _quoted(output: bytes) -> str:
    text = output.decode(errors="replace").rstrip("\r\n")
    return repr(text[:200]) + ("..." if len(text) > 200 else "")


class Answers(NamedTuple):
    """A program answers with moves, legal or not. They stop at the first request with an error."""

    moves: Vector
    is_legal: np.ndarray
    error: ProgramError | None


class Program:
    """This is a program that plays. It is started when it is asked, and again after a failure."""

    def __init__(self, bot: Plugin) -> None:
        self._bot = bot
        self.move_timeout = 10.0  # a worker sets its own, and its own line buffer
        self.line_buffer = LineBuffer(PrintLog().add)
        self._process: PipedProcess | None = None
        self._start_seconds = START_SECONDS
        self._rules_sent: Rules | None = None
        self._buffer = np.empty(0, np.int8)
        self._written, self._error_tail = memoryview(b""), b""
        self._last_views: dict[int, View] = {}  # by seat, when it is asked one view at a time
        self.row_at_fault = 0  # among the requests last written
        self._limit = 0.0  # the seconds that each of those was given
        self._time_of_ended, self._waited, self._cpu_seen = Thinking(), Thinking(), 0.0

    # Asking

    def answers(self, arenas: Records[Arena], places: Vector, rules: Rules) -> Answers:
        """Asks about the seat on turn in each of these games.

        After an error, the caller must mark all the program's seats as `fresh`.
        """
        if self._process is None or rules is not self._rules_sent:
            places = places[:1]  # this request has more time, and carries the rules
        if len(self._buffer) < len(places) * requests.LONGEST_REQUEST:
            self._buffer = np.empty(len(places) * requests.LONGEST_REQUEST, np.int8)
        legal = np.empty(len(places), np.int64)
        length = requests.write_requests(arenas, places, self._buffer, legal)
        self._written = self._buffer[:length].data.cast("B")
        if rules != self._rules_sent:
            ending = f', "rules": {json.dumps(rules.as_dict())}}}\n'
            self._written = memoryview(bytes(self._written[:-2]) + ending.encode())
        self._rules_sent = rules
        try:
            exchange = self._exchange(len(places)) if self._process else self._start()
        except OSError as error:
            self.end()
            problem = f"could not be started: {error.strerror} ({error.filename})"
            return Answers(legal[:0], np.zeros(0, bool), ProgramError(problem))
        return self._parse_answers(exchange, legal)

    def _start(self) -> Exchange:
        bot, line_buffer, started = self._bot, self.line_buffer, time.monotonic()
        self._error_tail = b""
        self._process = PipedProcess(
            bot.command, bot.file, lambda data: line_buffer.take(bot.shown, data)
        )
        self._limit = self.move_timeout and self.move_timeout + self._start_seconds
        exchange = self._process.exchange(self._written, 1, self._limit)
        needed = time.monotonic() - started if exchange.lines else 0.0
        self._start_seconds = min(START_SECONDS, _RESTART_SECONDS + 10 * needed)
        self._cpu_seen = self._process.stopwatch.cpu_seconds() or 0.0
        return exchange

    def _exchange(self, count: int) -> Exchange:
        assert self._process is not None
        started, self._limit = time.perf_counter(), self.move_timeout
        exchange = self._process.exchange(self._written, count, self._limit)
        if len(exchange.lines) == count:
            self._waited = self._waited.plus(Thinking(time.perf_counter() - started, count))
        return exchange

    def _parse_answers(self, exchange: Exchange, legal: Vector) -> Answers:
        lines = exchange.lines
        moves = np.fromiter(map(_MOVES.__getitem__, lines), np.int64, len(lines))
        is_legal = (legal[: len(lines)] >> (moves & 63) & 1).astype(bool)
        if len(lines) == len(legal) and is_legal.all():
            return Answers(moves, is_legal, None)
        assert self._process is not None
        good = int(moves.argmin()) if NO_CARD in moves else len(lines)
        if good < len(lines):
            problem = f"answered {_quoted(lines[good])}, which is not a card or a call"
            error = ProgramError(problem + _PRINT_HINT)
        elif good < len(legal):
            error = self._why_no_answer(exchange, self._process.stopwatch.is_idle())
        elif self._process.has_extra_output():  # its answers are out of step since an illegal one
            good = int(is_legal.argmin())
            problem = "printed more lines than it was asked for, at this request or before it"
            error = ProgramError(problem + _PRINT_HINT)
        else:
            return Answers(moves, is_legal, None)
        self.end(at_once=True)
        return Answers(moves[:good], is_legal[:good], error)

    def _why_no_answer(self, exchange: Exchange, is_idle: bool) -> ProgramError:
        if exchange.ending:
            return ProgramError(f"ended without an answer ({exchange.ending})")
        start = _quoted(exchange.partial_line)
        if not exchange.is_late:
            return ProgramError(f"floods its output with a line that never ends: {start}")
        problem = f"took more than {self._limit:.3g} s over one move (--move-timeout)"
        problem += f", and has printed only {start}" if exchange.partial_line else ""
        may_hold_its_answer = is_idle or sys.platform != "linux"
        return ProgramError(problem + (_FLUSH_HINT if may_hold_its_answer else ""), TIMEOUT)

    def policy(self) -> Policy:
        """Returns what asks the program about one view at a time, for a seat's new game."""
        is_new = True

        def move_for(view: View) -> int:
            nonlocal is_new
            last, self._last_views[view.seat] = self._last_views.get(view.seat), view
            arenas = arenas_showing(view)
            seat_data = overlay(Arena, arenas).seats[view.seat]
            seat_data.stream[0] = view.stream[0]
            seat_data.fresh, is_new = int(is_new or not (last and _follows(view, last))), False
            rules = rules_behind(view.rules, view.scoring)
            moves, _, error = self.answers(arenas, np.zeros(1, np.int64), rules)
            self.row_at_fault = 0
            if error:
                raise error
            return int(moves[0])

        return move_for

    # What is known of it

    def place(self) -> str:
        """Returns its command, the request at fault and the end of its standard error, as lines."""
        request = bytes(self._written).split(b"\n")[self.row_at_fault].decode()
        lines = [self._bot.source, *([f"  request: {request}"] if request else [])]
        tail = self._process.error_tail if self._process else self._error_tail
        if errors := tail.decode(errors="replace").rstrip().splitlines()[-_TAIL_LINES:]:
            lines += ["  its standard error ends:", *(f"    {line}" for line in errors)]
        return without_controls("\n".join(lines), kept="\n\t")

    def take_thinking(self) -> Thinking:
        """Returns its time since the last call: its CPU time if that is known, or else our wait."""
        own, earlier = self._waited, self._time_of_ended
        self._waited = self._time_of_ended = Thinking()
        if own.decisions and self._process and (cpu := self._process.stopwatch.cpu_seconds()):
            own, self._cpu_seen = own._replace(seconds=max(cpu - self._cpu_seen, 0)), cpu
        return own.plus(earlier)

    def end(self, at_once: bool = False) -> None:
        """Ends the process, if one is running."""
        self._time_of_ended = self.take_thinking()
        process, self._process = self._process, None
        self._rules_sent, self._last_views = None, {}
        if process:
            if not at_once:
                process.close()
            process.kill()
            self._error_tail = process.error_tail
            self.line_buffer.flush()


def _follows(view: View, last: View) -> bool:
    """Tells whether a view comes later in the same game. A review goes back, to try other cards."""
    if view.hand_number != last.hand_number:
        return view.hand_number > last.hand_number
    is_later = (view.plays, last.legal) > (last.plays, view.legal)  # calls come before the lead
    return is_later and np.array_equal(
        view.history_card[: last.plays], last.history_card[: last.plays]
    )
