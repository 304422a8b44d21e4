"""A bot as plain data, which can go to a worker or into a run folder."""

import contextlib
import hashlib
import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import ModuleType

from omi_sim.errors import BotError
from omi_sim.plugins.data_files import file_hash
from omi_sim.plugins.decorator import Definition, Parameter, info_of
from omi_sim.plugins.loading import load_file, read_source, remember_source
from omi_sim.plugins.origins import BUNDLED_FOLDER, error_text, located
from omi_sim.plugins.shipping import pickle_strategy, unpickle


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
    data_files: dict[str, str] = field(default_factory=dict, repr=False)  # hashes, by path

    @property
    def path(self) -> Path:
        """Where its file is, or was."""
        return located(self.file)

    def changed_files(self) -> list[Path]:
        """The user's files that no longer read as they did. A missing one has its saved copy."""
        if not self.from_file and self.argument is None:  # an object, which its pickle keeps
            return []
        files = {located(key, self.path.parent): text for key, text in self.sources.items()}
        edited = [
            file
            for file, text in files.items()
            if file.parent != BUNDLED_FOLDER and file.is_file() and read_source(file) != text
        ]
        data = (
            path for path, known in self.data_files.items() if file_hash(path) not in (known, None)
        )
        return edited + list(map(Path, data))

    def ready_to_ship(self) -> "Bot":
        """A bot from a run folder, pickled again with the data that it loads."""
        if self.pickled is None:
            definition = self.load()
            with contextlib.suppress(Exception):  # then each worker runs its source
                return replace(self, pickled=pickle_strategy(definition, with_modules=True))
        return self

    @property
    def source_hash(self) -> str:
        """Changes with any edit to the bot's file or its helper modules."""
        return hashlib.sha256(json.dumps(self.sources, sort_keys=True).encode()).hexdigest()

    def load(self) -> Definition:
        """The function or class. This runs the bot's code, as it was when it was found."""
        for relative, text in self.sources.items():
            remember_source(str(located(relative, self.path.parent)), text)
        # Plain Python may assign to its modules' globals, which a pickle would split in two. So it
        # runs from its source, unless its data are elsewhere, as on another machine.
        prefers_source = self.from_file and not self.compiled
        prefers_source &= all(file_hash(path) == known for path, known in self.data_files.items())
        if self.pickled is not None and not prefers_source:
            try:
                return unpickle(self.pickled)
            except Exception as error:
                if not self.from_file:
                    message = f"bot {self.label!r} failed to load: {error_text(error)}"
                    raise BotError(message, self.label) from None
        try:
            module, _ = load_file(self.path, self.sources)
        except BotError as error:
            if prefers_source and self.pickled is not None:  # it reads files in a way we do not see
                return unpickle(self.pickled)
            raise BotError(str(error), self.label) from None
        return strategies_in(module)[self.name]


def strategies_in(module: ModuleType) -> dict[str, Definition]:
    """The strategies that a module defines, not those that it imports, by name."""
    found: dict[str, Definition] = {}
    for name, value in vars(module).items():
        if info_of(value) and _is_defined_in(value, module) and value not in found.values():
            found[name] = value
    return found


def _is_defined_in(definition: Definition, module: ModuleType) -> bool:
    # Every bot file has the same module name, so functions are told apart by their globals.
    home = getattr(getattr(definition, "__wrapped__", definition), "__globals__", vars(module))
    made_by_a_factory = "<locals>" in definition.__qualname__
    return made_by_a_factory or (home is vars(module) and definition.__module__ == module.__name__)
