"""Bots made ready to take a seat in this process."""

import functools
import sys

from omi_sim.engine.python_seat import Policy, PythonCallback, python_entry
from omi_sim.engine.state import Arena
from omi_sim.game.view import View
from omi_sim.native.calls import pack_parameters
from omi_sim.plugins.bot import Bot
from omi_sim.plugins.cloning import Clone
from omi_sim.plugins.decorator import playing_method
from omi_sim.plugins.entry import compile_entry, seed_global_random
from omi_sim.version import source_digest


class Player:
    """A loaded bot. With `as_python`, a compiled one runs as plain Python, for a debugger."""

    def __init__(self, bot: Bot, as_python: bool = False) -> None:
        self.bot = bot
        self.definition = bot.load()
        self.compiled = bot.compiled and not as_python
        self.fingerprint: str | None = None
        if self.compiled:
            assert not isinstance(self.definition, type)
            clone = Clone(self.definition)
            entry = compile_entry(bot, clone)
            if clone.is_stable:
                self.fingerprint = f"{source_digest()[:12]} {sys.version_info[:2]}:{clone.digest}"
        else:
            entry = python_entry.load()
        self._address = entry.address
        self._parameters = pack_parameters(bot.parameters.values())
        self._callback: PythonCallback | None = None

    def join(self, arena: Arena) -> tuple[int, int]:
        """The `address` and `parameters` of its seats in this arena, until it joins another."""
        if self.compiled:
            return self._address, self._parameters.ctypes.data
        self._callback = PythonCallback(arena, self._start_game)
        return self._address, self._callback.address

    @property
    def python_error(self) -> BaseException | None:
        """What a plain-Python bot has raised since it joined."""
        return self._callback.error if self._callback else None

    def as_python(self) -> Policy:
        """The function with its parameters, or a fresh instance of the class."""
        parameters = self.bot.parameters
        if isinstance(self.definition, type):
            instance = self.definition(**parameters)
            method: Policy = getattr(instance, playing_method(self.definition) or "")
            return method
        return functools.partial(self.definition, **parameters) if parameters else self.definition

    def _start_game(self, view: View) -> Policy:
        seed_global_random(view)
        return self.as_python()
