"""Defines how a scoring plugin is held in the rules, and the `Trick` that it is given."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import TYPE_CHECKING, NamedTuple, Protocol

from omi_sim.errors import InputError, OmiError
from omi_sim.game.values import Parameter, read_parameters
from omi_sim.game.view import RulesView

if TYPE_CHECKING:
    from omi_sim.game.slots import Slots

MOST_POINTS = 1_000_000  # the most that a plugin may give or take for one trick


class Trick(NamedTuple):
    """A scoring plugin is given this record of a completed trick: see docs/house-rules.md."""

    points: int
    cards: int
    winner: int
    leader: int
    number: int
    hand_number: int
    is_last: int
    players: int
    scores: Slots
    tricks: Slots
    rules: RulesView
    # These came later, and have defaults for tests that make a trick of their own.
    dealer: int = 0
    scores_at_deal: Slots = None  # type: ignore[assignment]


class Scorer(Protocol):
    """A scorer is a compiled scoring plugin and its parameters. It lasts as long as the process."""

    @property
    def address(self) -> int:
        """Returns the address of the plugin's compiled entry point."""

    @property
    def data(self) -> int:
        """Returns the address of the plugin's parameters. The engine identifies it by this."""

    @property
    def parameters(self) -> Mapping[str, Parameter]: ...

    def error_for(self, trick: Trick, error: BaseException) -> OmiError:
        """Returns the error to show when the plugin has raised `error` on this trick."""


class ScoringCode(Protocol):
    """This is the code of a scoring plugin. `plugins/scoring.py` implements it."""

    @property
    def version(self) -> str:
        """Returns a text that changes whenever the scoring could change, as after an edit."""

    def load(self, parameters: Mapping[str, Parameter]) -> Scorer:
        """Compiles the plugin, or loads it from the cache."""


@dataclass(frozen=True)
class Scoring:
    """This is the scoring plugin of a set of rules, with its parameters.

    `source` is its name in RULES text. A plugin that a transcript only names has no `code` or
    `digest`.
    """

    name: str
    source: str = field(compare=False)
    parameters: tuple[tuple[str, Parameter], ...]
    defaults: tuple[tuple[str, Parameter], ...] = ()
    digest: str = ""
    code: ScoringCode | None = field(default=None, compare=False, repr=False)

    @property
    def file_name(self) -> str:
        """Returns the file's name without its folder, which means nothing on another machine."""
        return PurePath(self.source).name

    def with_parameters(self, given: Mapping[str, object]) -> Scoring:
        values = dict(self.parameters)
        values |= read_parameters(self.name, values, given)
        return replace(self, parameters=tuple(values.items()))

    def as_dict(self) -> dict[str, object]:
        return {"name": self.name, "file": self.file_name, "parameters": dict(self.parameters)}

    def load(self) -> Scorer:
        """Returns the compiled scoring plugin."""
        if self.code is None:
            raise InputError(
                f"the game is scored by the plugin {self.name!r}, which a transcript names but "
                f"never runs. If you trust it, supply it: --rules {self.file_name}"
            )
        return self.code.load(dict(self.parameters))
