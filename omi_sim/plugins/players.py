"""Bots made ready to take a seat in this process."""

import functools
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from omi_sim.engine.python_seat import PythonCallback, python_entry
from omi_sim.game.view import View
from omi_sim.native.compiling import address_of
from omi_sim.plugins.bot import Bot
from omi_sim.plugins.cloning import Clone
from omi_sim.plugins.decorator import playing_method
from omi_sim.plugins.entry import compile_entry, pack_parameters, seed_global_random
from omi_sim.version import source_digest


class Player:
    """A loaded bot. With `as_python`, a compiled one runs as plain Python, for a debugger."""

    def __init__(self, bot: Bot, as_python: bool = False) -> None:
        self.bot = bot
        self.definition = bot.load()
        self.compiled = bot.compiled and not as_python
        self.fingerprint: str | None = None
        if self.compiled:
            clone = Clone(self.definition)
            entry = compile_entry(bot, self.definition, clone)
            if clone.is_stable:
                self.fingerprint = f"{source_digest()[:12]} {sys.version_info[:2]}:{clone.digest}"
        else:
            entry = python_entry.load()
        self._address = address_of(entry)
        self._parameters = pack_parameters(bot.parameters.values())
        self._callback: PythonCallback | None = None

    def join(self, arenas: np.ndarray) -> tuple[int, int]:
        """The `address` and `parameters` of its mind in this arena, until it joins another."""
        if self.compiled:
            return self._address, self._parameters.ctypes.data
        self._callback = PythonCallback(arenas, self._start_game)
        return self._address, self._callback.address

    @property
    def python_error(self) -> BaseException | None:
        """What a plain-Python bot has raised since it joined."""
        return self._callback.error if self._callback else None

    def as_python(self) -> Callable[[View], Any]:
        """The function with its parameters, or a fresh instance of the class."""
        parameters = self.bot.parameters
        if isinstance(self.definition, type):
            instance = self.definition(**parameters)
            return getattr(instance, playing_method(self.definition) or "")  # type: ignore[no-any-return]
        return functools.partial(self.definition, **parameters) if parameters else self.definition

    def _start_game(self, view: View) -> Callable[[View], Any]:
        seed_global_random(view)
        return self.as_python()
