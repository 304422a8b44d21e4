"""A bot as plain data, which can go to a worker or into a run folder."""

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from omi_sim.errors import BotError
from omi_sim.plugins.decorator import Parameter, info_of
from omi_sim.plugins.loading import load_file, remember_source
from omi_sim.plugins.origins import error_text
from omi_sim.plugins.shipping import unpickle


@dataclass(frozen=True)
class Bot:
    """A strategy with its parameters and its label."""

    label: str
    name: str
    compiled: bool
    parameters: dict[str, Parameter]
    # The SOURCE and parameters that name it on a command line; None for a Python object.
    argument: str | None
    # Its file, and the text of that and of its helper modules, by path from the file's folder.
    file: str
    sources: dict[str, str] = field(repr=False)
    # The strategy with all of the user's code that it needs, unless that cannot be pickled.
    pickled: bytes | None = field(default=None, repr=False)
    from_file: bool = True

    @property
    def source_hash(self) -> str:
        """Changes with any edit to the bot's file or its helper modules."""
        return hashlib.sha256(json.dumps(self.sources, sort_keys=True).encode()).hexdigest()

    def load(self) -> Any:
        """The function or class. This runs the bot's code, never reading its files again."""
        for relative, text in self.sources.items():
            remember_source(str(Path(self.file).parent / relative), text)
        if self.pickled is not None:
            try:
                return unpickle(self.pickled)
            except Exception as error:
                if not self.from_file:
                    message = f"bot {self.label!r} failed to load: {error_text(error)}"
                    raise BotError(message, self.label) from None
        module, _ = load_file(Path(self.file), self.sources)
        return strategies_in(module)[self.name]


def strategies_in(module: Any) -> dict[str, Any]:
    """The strategies that a module defines, not those that it imports, by name."""
    found: dict[str, Any] = {}
    for name, value in vars(module).items():
        if info_of(value) and _is_defined_in(value, module) and value not in found.values():
            found[name] = value
    return found


def _is_defined_in(definition: Any, module: Any) -> bool:
    # Every bot file has the same module name, so functions are told apart by their globals.
    home = getattr(getattr(definition, "__wrapped__", definition), "__globals__", vars(module))
    made_by_a_factory = "<locals>" in definition.__qualname__
    return made_by_a_factory or (home is vars(module) and definition.__module__ == module.__name__)
