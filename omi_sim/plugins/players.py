"""Bots made ready to take a seat in this process."""

import dataclasses
import functools
import random
from collections.abc import Mapping
from pathlib import Path

from omi_sim.engine.generators import OwnGenerators, seed_as_in_format_1
from omi_sim.engine.loop import Occupant
from omi_sim.engine.python_seat import Policy, PythonCallback, python_entry
from omi_sim.engine.slips import slipping, slipping_entry
from omi_sim.engine.state import Arena
from omi_sim.game.parameters import Parameter
from omi_sim.game.view import View
from omi_sim.learning.entry import network_entry, stored
from omi_sim.learning.packing import unpack
from omi_sim.native.calls import address_of, pack_parameters
from omi_sim.plugins.compiling.entry import build_bot_entry, compile_plugin
from omi_sim.plugins.decorator import playing_method
from omi_sim.plugins.plugin import Plugin

_python_generator = vars(random)["_inst"]


class Player:
    """A loaded bot. With `as_python`, a compiled one runs as plain Python, for a debugger.

    A plain-Python bot's scope stays active after it has played, until `leave_scopes` is called.
    """

    _last_to_play: "Player | None" = None

    def __init__(
        self, bot: Plugin, as_python: bool = False, shared_generators: bool = False
    ) -> None:
        self.bot = bot
        self.definition, self.scope = bot.load()
        self.compiled = bot.compiled and not as_python
        self.fingerprint: str | None = None
        self._parameters: object = pack_parameters(bot.parameters.values())
        if bot.weights:
            entry, self._parameters = network_entry.load(), stored(unpack(bot.weights))
        elif self.compiled:
            entry, self.fingerprint, _ = compile_plugin(bot, self.definition, build_bot_entry)
        else:
            entry = python_entry.load()
        self.entry = slipping_entry.load() if bot.slips else entry  # what the engine calls
        self._address, self._cut_floats = entry.address, set(entry.cut_floats)
        self._generators = None if shared_generators else OwnGenerators(self.compiled)
        self._spare_deviate: float | None = None
        self._callback: PythonCallback | None = None

    def set_parameters(self, values: Mapping[str, Parameter]) -> None:
        """For the next arena that it joins."""
        self.bot = dataclasses.replace(self.bot, parameters=self.bot.parameters | dict(values))
        self._parameters = pack_parameters(self.bot.parameters.values())

    def join(self, arena: Arena) -> Occupant:
        """What its seats in this arena need, until it joins another."""
        if not self.compiled:
            self._cut_floats |= self._callback.cut_floats if self._callback else set()
            self._callback = PythonCallback(arena, self._start_game, self._take_turn)
        parameters = self._callback.address if self._callback else address_of(self._parameters)
        generators = self._generators.address if self._generators else 0
        occupant = Occupant(self._address, parameters, generators)
        return slipping(occupant) if self.bot.slips else occupant

    @property
    def python_error(self) -> BaseException | None:
        """What a plain-Python bot has raised since it joined."""
        return self._callback.error if self._callback else None

    @property
    def cut_floats(self) -> list[str]:
        """Each line that is known to store a float in `view.memory`, which cuts it."""
        lines = self._cut_floats | (self._callback.cut_floats if self._callback else set())
        return [f"{Path(file).name}, line {line}" for file, line in sorted(lines)]

    def as_python(self) -> Policy:
        """The function with its parameters, or a fresh instance of the class."""
        parameters = self.bot.parameters
        if isinstance(self.definition, type):
            instance = self.definition(**parameters)
            method: Policy = getattr(instance, playing_method(self.definition) or "")
            return method
        return functools.partial(self.definition, **parameters) if parameters else self.definition

    def _take_turn(self) -> None:
        self.scope.enter()
        last = Player._last_to_play
        if last is not self and self._generators:
            # The one part of `random`'s state that is an object, which the engine cannot copy.
            if last:
                last._spare_deviate = _python_generator.gauss_next
            _python_generator.gauss_next, Player._last_to_play = self._spare_deviate, self

    def _start_game(self, view: View) -> Policy:
        _python_generator.gauss_next = None
        if not self._generators:
            seed_as_in_format_1(view)
        return self.as_python()
