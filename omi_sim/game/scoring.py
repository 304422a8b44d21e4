"""A scoring plugin as a part of the rules, and what it is shown of a trick."""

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
    """A trick that has just been completed. docs/house-rules.md describes each field."""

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


class Scorer(Protocol):
    """A scoring plugin with its parameters, compiled in this process and kept until its end."""

    @property
    def address(self) -> int:
        """Of its entry."""

    @property
    def data(self) -> int:
        """The address of its parameters, by which the engine knows it."""

    def error_for(self, trick: Trick, error: BaseException) -> OmiError:
        """What to tell the user, if it raised this."""


class ScoringCode(Protocol):
    """A plugin's code. It comes from a layer above this one."""

    @property
    def version(self) -> str:
        """Differs between any two that could score differently, as before and after an edit."""

    def load(self, parameters: Mapping[str, Parameter]) -> Scorer:
        """Compiles it, or takes it from the cache."""


@dataclass(frozen=True)
class Scoring:
    """`source` names it in RULES text. One that a transcript names has no `code` or `digest`."""

    name: str
    source: str = field(compare=False)
    parameters: tuple[tuple[str, Parameter], ...]
    defaults: tuple[tuple[str, Parameter], ...] = ()
    digest: str = ""
    code: ScoringCode | None = field(default=None, compare=False, repr=False)

    @property
    def file_name(self) -> str:
        """Without its folder, which says nothing on another machine."""
        return PurePath(self.source).name

    def with_parameters(self, given: Mapping[str, object]) -> Scoring:
        """With some set anew."""
        values = dict(self.parameters)
        values |= read_parameters(self.name, values, given)
        return replace(self, parameters=tuple(values.items()))

    def as_dict(self) -> dict[str, object]:
        """As JSON names it."""
        return {"name": self.name, "file": self.file_name, "parameters": dict(self.parameters)}

    def load(self) -> Scorer:
        """It, ready to be asked."""
        if self.code is None:
            raise InputError(
                f"the game is scored by the plugin {self.name!r}, which a transcript names but "
                f"never runs. If you trust it, supply it: --rules {self.file_name}"
            )
        return self.code.load(dict(self.parameters))
