"""The switches and presets. `engine/step.py` is where they take effect."""

import dataclasses
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from omi_sim.errors import InputError, unknown_name
from omi_sim.game.numbers import flag, whole_number
from omi_sim.game.view import MAX_SEATS, RulesView

Setting = int | bool | str

# Where points come from.
SOURCES = ("trick", "ace", "bonus", "penalty")

_POINTS = range(10_001)


def _switch(default: Setting, values: range | tuple[str, ...] | None, meaning: str) -> Any:
    return dataclasses.field(default=default, metadata={"values": values, "meaning": meaning})


@dataclass(frozen=True)
class Rules:
    """A value for every switch. The defaults are the standard game."""

    players: int = _switch(4, range(2, MAX_SEATS + 1), "seats at the table")
    hand_size: int = _switch(7, range(1, 27), "cards dealt to each")
    draw: bool = _switch(True, None, "draw from the stock after each trick")
    leftover: str = _switch("play", ("play", "aside"), "stock that cannot serve everyone")
    led_ace: str = _switch("low", ("low", "high", "free"), "how a led ace ranks")
    trick_points: int = _switch(10, _POINTS, "for each trick won")
    ace_points: int = _switch(25, _POINTS, "for each ace in a trick won")
    sweep_bonus: int = _switch(100, _POINTS, "for a sweep")
    sweep: str = _switch("all", ("all", "first", "any"), "which tricks make a sweep")
    lost_trick_penalty: int = _switch(0, _POINTS, "taken for each trick lost")
    target: int = _switch(500, range(1, 1_000_001), "points that end the game")
    finish: str = _switch("hand", ("hand", "trick"), "when the target is checked")
    max_hands: int = _switch(200, range(1, 100_001), "a longer game is unfinished")

    def __post_init__(self) -> None:
        for key, value in self.as_dict().items():
            object.__setattr__(self, key, read_setting(key, value)[1])
        if self.players * self.hand_size > 52:
            raise InputError(
                f"{self.players} players with hand_size {self.hand_size} need "
                f"{self.players * self.hand_size} cards, and the deck has 52"
            )

    def as_dict(self) -> dict[str, Setting]:
        """Every switch, as JSON shows them."""
        return {key: getattr(self, key) for key in SWITCHES}

    def changed(self, settings: Mapping[str, Any]) -> "Rules":
        """These rules with some switches set anew."""
        changes: dict[str, Any] = dict(read_setting(*setting) for setting in settings.items())
        return dataclasses.replace(self, **changes)

    def differences(self, base: "Rules | None" = None) -> dict[str, Setting]:
        """The switches that differ from `base`, which is the standard game unless given."""
        others = (base or Rules()).as_dict()
        return {key: value for key, value in self.as_dict().items() if value != others[key]}

    def as_text(self, base: "Rules | None" = None) -> str:
        """A RULES argument that gives these rules, on top of `base` if there is one."""
        changes = (f"{key}={setting_text(value)}" for key, value in self.differences(base).items())
        return ",".join(changes) or "standard"

    def as_view(self) -> RulesView:
        """The rules as bots and the engine read them."""
        flags = {
            f"{key}_{word}": getattr(self, key) == word
            for key, switch in SWITCHES.items()
            if isinstance(switch["values"], tuple)
            for word in switch["values"]
        }
        settings = self.as_dict() | flags
        return RulesView(*(int(settings[name]) for name in RulesView._fields))


SWITCHES = {field.name: field.metadata for field in dataclasses.fields(Rules)}

PRESETS: dict[str, dict[str, Setting]] = {
    "standard": {},
    "double-aces": {"ace_points": 50},
    "double-tricks": {"trick_points": 20},
    "double-points": {"ace_points": 50, "trick_points": 20},
    "penalty": {"lost_trick_penalty": 2},
    "ace-high": {"led_ace": "high"},
    "seven-tricks": {"draw": False},
}


def plain_name(name: object, joiner: str = "_") -> str:
    """A name in lower case, with one kind of joiner between its words."""
    return re.sub(r"[\s_-]+", joiner, str(name).strip().lower())


def setting_text(value: object) -> str:
    """A value as it is typed."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def read_setting(key: str, value: object) -> tuple[str, Setting]:
    """Checks one switch and its value, and returns both in their plain form."""
    name = plain_name(key)
    if name not in SWITCHES:
        raise unknown_name("rule", str(key).strip(), SWITCHES)
    values = SWITCHES[name]["values"]
    if values is None:
        return name, flag(name, value)
    if isinstance(values, range):
        return name, whole_number(name, value, values[0], values[-1])
    if plain_name(value) not in values:
        raise unknown_name(f"value of {name}", str(value), values)
    return name, plain_name(value)
