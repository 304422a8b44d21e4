"""Holds a plugin as data, which can be sent to a worker or saved in a run folder."""

import hashlib
import json
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import cast

from omi_sim.errors import BotError
from omi_sim.game.values import Parameter
from omi_sim.plugins.decorator import BOT, Definition, plugins_in
from omi_sim.plugins.inspection import file_hash, inspect_file
from omi_sim.plugins.loading import (
    NoScope,
    Scope,
    load_file,
    read_source,
    remember_source,
    scope_for,
)
from omi_sim.plugins.origins import BUNDLED_FOLDER, error_text, located
from omi_sim.plugins.shipping import unpickle


@dataclass(frozen=True)
class Plugin:
    """A plugin is a bot, a scoring plugin or a metric, with its parameters and its label."""

    label: str
    name: str
    compiled: bool
    parameters: dict[str, Parameter]
    # The SOURCE and parameters that name it on a command line; None for a Python object.
    argument: str | None
    # `sources` has the text of `file` and of its helper modules, by their paths from its folder.
    file: str
    sources: dict[str, str] = field(repr=False)
    # The function with all of the user's code that it needs, unless that cannot be pickled.
    pickled: bytes | None = field(default=None, repr=False)
    from_file: bool = True
    data_files: dict[str, str] = field(default_factory=dict, repr=False)  # hashes, by path
    role: str = BOT
    learned: tuple[str, ...] = ()  # the rules that a learned player knows: see `learners.py`
    description: str = ""  # the first line of its docstring
    # Older saved runs have False in these two, so that they resume with the code that they had.
    has_idioms: bool = False  # whether `idioms.py` rewrites it
    is_exact: bool = False  # whether the corrections in `native/exact.py` and `idioms.py` apply
    cross_check: bool = True  # False if its author means the compiled code to differ
    batch: bool = False  # whether it decides for many games in one call
    calls: bool = False  # whether it makes its own calls
    slips: bool = False  # whether the engine plays some of its cards at random
    weights: str = field(default="", repr=False)  # the packed weights of a player that has no code
    command: tuple[str, ...] = ()  # a program's words. Its `file` is the folder that it runs in
    known_as: str = ""  # what messages call it in place of its label, if it has namesakes

    @property
    def shown(self) -> str:
        """Returns its name in messages, pages and replays."""
        return self.known_as or self.label

    @property
    def source(self) -> str:
        """Returns its file, its command or its bundled name, as it was given when it was found."""
        if self.command:
            return self.argument or ""
        if self.argument is None:
            return self.path.name if self.path.suffix == ".py" else ""
        named = re.match(rf"(.*):{re.escape(self.name)}(,|$)", self.argument)
        return named[1] if named and self.from_file else self.argument.partition(",")[0]

    @property
    def title(self) -> str:
        """Returns the name that messages use for the plugin, such as `bot 'greedy'`."""
        return f"{self.role} {self.shown!r}"

    def error(self, message: str) -> BotError:
        """Returns an error that blames this plugin. It sets `bot` only for what a run can drop."""
        return BotError(message, self.label if self.role == BOT else "")

    @property
    def path(self) -> Path:
        """Returns the path of the plugin's file, which may no longer exist."""
        return located(self.file)

    def changed_files(self) -> list[Path]:
        """Lists the user's changed files. A missing one does not count: its saved copy is used."""
        if not self.from_file and self.argument is None:  # an object is kept in its pickle
            return []
        files = {located(key, self.path.parent): text for key, text in self.sources.items()}
        edited = [
            file
            for file, text in files.items()
            if file.parent != BUNDLED_FOLDER and file.is_file() and read_source(file) != text
        ]
        data = self.data_files.items()
        return edited + [Path(path) for path, known in data if file_hash(path) not in (known, None)]

    def with_pickle(self) -> "Plugin":
        """Returns the plugin with a pickle of its code and data, which a saved run may lack."""
        if self.pickled is not None or self.weights or self.command:
            return self
        try:
            report = inspect_file(self.path, self.sources)
        except BotError as error:
            raise self.error(str(error)) from None
        return replace(self, pickled=report.plugins[self.name].pickled)

    @property
    def source_hash(self) -> str:
        """Returns a hash that changes with any edit to the plugin's file or its helper modules."""
        return hashlib.sha256(json.dumps(self.sources, sort_keys=True).encode()).hexdigest()

    @property
    def text_hash(self) -> str:
        """Returns a hash like `source_hash`, but one that ignores the names of the files."""
        return hashlib.sha256(json.dumps(sorted(self.sources.values())).encode()).hexdigest()

    @property
    def is_bundled(self) -> bool:
        """A bot that comes with omi-sim reads no data and keeps no state."""
        return bool(self.weights) or (self.from_file and self.path.parent == BUNDLED_FOLDER)

    @property
    def needs_cross_check(self) -> bool:
        """The bundled bots need none, since our tests compare them with their Python."""
        return self.compiled and self.cross_check and not self.is_bundled

    def load(self) -> tuple[Definition, Scope]:
        """Runs the plugin's code as it was when found, and returns its definition and its scope."""
        if self.command:  # it has no Python
            return cast(Definition, None), NoScope([], {})
        if self.weights:
            from omi_sim.learning.stored_player import stored_player

            return cast(Definition, stored_player), Scope([], {})
        for relative, text in self.sources.items():
            remember_source(str(located(relative, self.path.parent)), text)
        # An uncompiled bot may assign to its modules' globals, and unpickling would make two copies
        # of those. So it runs from its source, unless its data files have changed or are missing,
        # as on another machine.
        hash_matches = (file_hash(path) == known for path, known in self.data_files.items())
        prefers_source = self.from_file and not self.compiled and all(hash_matches)
        if self.pickled is not None and not prefers_source:
            try:
                return self._unpickled(self.pickled)
            except Exception as error:
                if not self.from_file:
                    message = f"{self.title} failed to load: {error_text(error)}"
                    raise self.error(message) from None
        try:
            module, scope, _ = load_file(self.path, self.sources)
        except BotError as error:
            if prefers_source and self.pickled is not None:  # it may read files that we did not see
                return self._unpickled(self.pickled)
            raise self.error(str(error)) from None
        return plugins_in(module)[self.name], scope

    def _unpickled(self, pickled: bytes) -> tuple[Definition, Scope]:
        scope = scope_for(self.path, self.sources) if self.from_file else Scope([], {})
        with scope.entered():
            return unpickle(pickled), scope


@dataclass(frozen=True, kw_only=True)
class LivePlugin(Plugin):
    """This is an uncompiled bot that plays in this process as the user's own object, not a copy."""

    definition: Definition

    def load(self) -> tuple[Definition, Scope]:
        return self.definition, NoScope([], {})
