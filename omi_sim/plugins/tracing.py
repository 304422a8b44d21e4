"""Follows a plugin's uncompiled code, to find the lines that answer, and to end long calls."""

import contextlib
import functools
import io
import sys
import threading
from collections.abc import Callable
from types import FrameType
from typing import TYPE_CHECKING

import numpy as np

from omi_sim.game.slots import Memory
from omi_sim.native.compiling import watch_compiler
from omi_sim.plugins.origins import Place, is_library_file

if TYPE_CHECKING:
    from _typeshed import TraceFunction

_STORE = Memory.__setitem__.__code__
_is_library_file = functools.cache(is_library_file)
_this_thread = threading.local()


class TooLongError(BaseException):
    """The call has used up its steps. A search that compiled code does at once can take minutes."""


class Trace:
    """A trace follows one call. A step is a call of any function, or a line of the user's code."""

    def __init__(self, file: str, most_steps: int) -> None:
        self.steps = 0
        self.returned_at: Place | None = None  # the last `return` in `file`, so the outermost
        self.stored_at: dict[int, Place] = {}  # the last line to write each slot of `view.memory`
        self.error: BaseException | None = None
        self._file, self._most_steps = file, most_steps
        self._compilers = 0

    def call(self, function: Callable[[], object]) -> object:
        """Returns the function's result, or None if it raised `error`. It prints nothing."""
        previous, _this_thread.trace = sys.gettrace(), self
        try:
            with contextlib.redirect_stdout(io.StringIO()), np.errstate(all="ignore"):
                sys.settrace(self._on_event)
                return function()
        except (Exception, TooLongError) as error:
            self.error = error
            return None
        finally:
            sys.settrace(previous)
            _this_thread.trace = None

    def _on_event(self, frame: FrameType, event: str, _: object) -> "TraceFunction | None":
        self.steps += 1
        if self.steps > self._most_steps:
            raise TooLongError
        file = frame.f_code.co_filename
        if frame.f_code is _STORE and frame.f_back and type(slot := frame.f_locals["index"]) is int:
            self.stored_at[slot] = Place(frame.f_back.f_code.co_filename, frame.f_back.f_lineno)
        if file == self._file and event == "return":
            self.returned_at = Place(file, frame.f_lineno)
        return self._on_event if file == self._file or not _is_library_file(file) else None

    def pause_for_compiler(self, change: int) -> None:
        """Leaves out numba's own work, which a first use of the search API sets off."""
        self._compilers += change
        sys.settrace(None if self._compilers else self._on_event)


def _on_compiler(change: int) -> None:
    if trace := getattr(_this_thread, "trace", None):
        trace.pause_for_compiler(change)


watch_compiler(_on_compiler)
