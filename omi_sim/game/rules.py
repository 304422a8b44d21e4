"""Defines the rule switches and the presets. They take effect in `engine/step.py`."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from omi_sim.cards import ACES, ALL_CARDS, contains, in_suit, of_rank
from omi_sim.errors import InputError, unknown_name
from omi_sim.game.scoring import Scoring
from omi_sim.game.values import CARD_GROUPS, SUITS, flag, plain_name, read_card_group, whole_number
from omi_sim.game.view import MAX_SEATS, RulesView, has_calls

Setting = int | bool | str
# A key is a switch's name, `points.X`, `scoring.NAME`, or `scoring`, whose value can be any object.
Settings = dict[str, Any]
ScoringLoader = Callable[[object], Scoring]
Allowed = range | tuple[int, ...] | tuple[str, ...] | None  # None is for true and false

# The sources that points can come from.
SOURCES = ("trick", "ace", "bonus", "penalty", "house")

POINTS = range(-10_000, 10_001)
_AMOUNTS = range(10_001)
_POINT_SWITCHES = (
    *("trick_points", "ace_points", "sweep_bonus", "sweep", "lost_trick_penalty"),
    *("last_trick_bonus", "finish"),
)
_TOKEN_SWITCHES = (
    *("caller_tokens", "defender_tokens", "kapothi_tokens", "tie_tokens", "ties", "kapothi"),
    "failed_kapothi_tokens",
)


def _switch(default: Setting, values: Allowed, meaning: str, house: bool = False) -> Any:
    metadata = {"values": values, "meaning": meaning, "house": house}
    return dataclasses.field(default=default, metadata=metadata)


def _no_plugins(source: object) -> Scoring:
    raise InputError(f"a scoring plugin cannot be loaded here ({source})")


@dataclass(frozen=True)
class Rules:
    """A set of rules has a value for every switch. The defaults are the standard game."""

    players: int = _switch(4, range(2, MAX_SEATS + 1), "seats at the table")
    hand_size: int = _switch(7, range(1, 27), "cards dealt to each player")
    draw: bool = _switch(True, None, "draw from the stock after each trick")
    leftover: str = _switch("play", ("play", "aside"), "what happens to a stock too small to share")
    led_ace: str = _switch("low", ("low", "high", "free"), "how a led ace ranks")
    trick_points: int = _switch(10, POINTS, "points for each trick won")
    ace_points: int = _switch(25, POINTS, "points for each ace in a trick won")
    sweep_bonus: int = _switch(100, _AMOUNTS, "points for a sweep")
    sweep: str = _switch("all", ("all", "first", "any"), "which tricks make a sweep")
    lost_trick_penalty: int = _switch(0, _AMOUNTS, "points taken for each trick lost")
    target: int = _switch(500, range(1, 1_000_001), "points that end the game")
    finish: str = _switch("hand", ("hand", "trick"), "when the target is checked")
    max_hands: int = _switch(200, range(1, 100_001), "hands before a game counts as unfinished")
    deck: int = _switch(
        52, range(20, 53, 4), "cards in the deck; low ranks are left out", house=True
    )
    trumps: str = _switch("none", ("none", *SUITS, "called"), "the trump suit", house=True)
    must_beat: bool = _switch(False, None, "you must beat the best card if you can", house=True)
    last_trick_bonus: int = _switch(0, POINTS, "points for a hand's last trick", house=True)
    hands: int = _switch(0, range(100_001), "hands in a game; 0 plays to the target", house=True)
    teams: int = _switch(0, (0, 2, 3), "teams; 0 is each for themselves", house=True)
    call_after: int = _switch(4, range(1, 27), "cards seen before trumps are called", house=True)
    score: str = _switch("points", ("points", "tokens"), "what a game is played for", house=True)
    caller_tokens: int = _switch(1, _AMOUNTS, "tokens for a hand that the callers win", house=True)
    defender_tokens: int = _switch(
        2, _AMOUNTS, "tokens for a hand that the defenders win", house=True
    )
    kapothi_tokens: int = _switch(3, _AMOUNTS, "tokens for taking every trick", house=True)
    tie_tokens: int = _switch(1, _AMOUNTS, "tokens that wait after a tied hand", house=True)
    ties: str = _switch("pile", ("pile", "once"), "whether waiting tokens add up", house=True)
    kapothi: str = _switch(
        "automatic", ("automatic", "announced"), "whether a Kapothi is announced", house=True
    )
    failed_kapothi_tokens: int = _switch(
        4, _AMOUNTS, "tokens for beating an announced Kapothi", house=True
    )
    points: tuple[tuple[str, int], ...] = ()  # by the keys of CARD_GROUPS, with no zeros
    scoring: Scoring | None = None

    def __post_init__(self) -> None:
        for key in SWITCHES:
            object.__setattr__(self, key, read_setting(key, getattr(self, key))[1])
        points = dict(read_settings_in({"points": dict(self.points)}))
        groups = [name for name in CARD_GROUPS if points.get(f"points.{name}")] if points else []
        object.__setattr__(self, "points", tuple((x, points[f"points.{x}"]) for x in groups))
        if self.players * self.hand_size > self.deck:
            raise InputError(
                f"{self.players} players with hand_size {self.hand_size} need "
                f"{self.players * self.hand_size} cards, and the deck has {self.deck}"
            )
        if self.hands > self.max_hands:
            raise InputError(f"hands={self.hands} is more than max_hands={self.max_hands}")
        self._check_sides()

    def _check_sides(self) -> None:
        if self.teams and (self.players % self.teams or self.players == self.teams):
            sizes = " or ".join(map(str, range(2 * self.teams, MAX_SEATS + 1, self.teams)))
            raise InputError(f"teams={self.teams} needs {sizes} players, not {self.players}")
        if self.has_tokens and self.sides != 2:
            raise InputError(
                f"score=tokens needs exactly two sides, and these rules have {self.sides}. Use "
                "teams=2 or players=2"
            )
        if self.has_tokens and self.scoring:
            raise InputError(
                f"score=tokens cannot go with a scoring plugin ({self.scoring.name}). A plugin "
                "says what a trick pays, and under tokens only whole hands score"
            )

    @property
    def sides(self) -> int:
        """A side is a team, or a player where there are no teams."""
        return self.teams or self.players

    @property
    def seating(self) -> tuple[int, int]:
        """Only rules that have the same players and sides can be played on the same shuffles."""
        return self.players, self.sides

    @property
    def has_tokens(self) -> bool:
        return self.score == "tokens"

    @property
    def has_calls(self) -> bool:
        return has_calls(self.as_view())

    @property
    def has_roles(self) -> bool:
        """Tells whether a hand has callers and defenders."""
        return self.has_tokens or self.trumps == "called"

    @property
    def has_partnership_rules(self) -> bool:
        return self.has_roles or self.teams > 0

    def as_dict(self) -> dict[str, object]:
        switches = {key: getattr(self, key) for key in SWITCHES}
        scoring = self.scoring and self.scoring.as_dict()
        return switches | {"points": dict(self.points), "scoring": scoring}

    def as_short_dict(self) -> dict[str, object]:
        """Returns the settings for a transcript, which leaves out house rules not in force."""
        return dict(self._short_dict)

    @functools.cached_property
    def _short_dict(self) -> dict[str, object]:
        standard = Rules().as_dict()
        return {
            key: value
            for key, value in self.as_dict().items()
            if value != standard[key] or (key in SWITCHES and not SWITCHES[key]["house"])
        }

    def changed(self, settings: Mapping[str, object], load: ScoringLoader = _no_plugins) -> "Rules":
        """Returns a copy with the given settings changed. `load` finds a scoring plugin."""
        changes: Settings = dict(read_settings_in(settings))
        points, parameters = (_take_group(changes, name) for name in ("points", "scoring"))
        scoring = changes.pop("scoring", self.scoring)
        if not isinstance(scoring, Scoring | None):
            scoring = load(scoring)
        if parameters and scoring is None:
            raise InputError(f"scoring.{next(iter(parameters))} needs a scoring plugin's .py file")
        return dataclasses.replace(
            self,
            **changes,
            points=tuple((dict(self.points) | points).items()),
            scoring=scoring and scoring.with_parameters(parameters),
        )

    def differences(self, base: "Rules | None" = None) -> Settings:
        """Returns the settings that turn `base`, by default the standard game, into these rules."""
        base = base or Rules()
        own = {key: getattr(self, key) for key in SWITCHES}
        settings = {key: value for key, value in own.items() if value != getattr(base, key)}
        points, before = dict(self.points), dict(base.points)
        for name in CARD_GROUPS:
            if points.get(name) != before.get(name):
                settings[f"points.{name}"] = points.get(name, 0)
        return settings | _scoring_differences(self.scoring, base.scoring)

    def idle_settings(self, base: "Rules | None" = None) -> list[str]:
        """Returns a warning for each difference from `base` that changes no rule of the game."""
        reasons = self.idle_switches()
        return [
            f"{key} changes no rule {reasons[key]}, but a bot or plugin may still read it."
            for key in self.differences(base)
            if key in reasons
        ]

    def idle_switches(self) -> dict[str, str]:
        """Returns the settings that play no part in this game, each with the reason."""
        reasons = dict.fromkeys(_TOKEN_SWITCHES, "without score=tokens")
        if self.has_tokens:
            unused = (*_POINT_SWITCHES, *(f"points.{name}" for name, _ in self.points))
            reasons = dict.fromkeys(unused, "under score=tokens")
            if self.kapothi != "announced":
                reasons["failed_kapothi_tokens"] = "without kapothi=announced"
        if self.trumps != "called":
            reasons["call_after"] = "without trumps=called"
        if self.hands:
            reasons |= dict.fromkeys(("target", "finish"), f"under hands={self.hands}")
        for name, _ in self.points:
            if not CARD_GROUPS[name] & self.cards:
                reasons[f"points.{name}"] = f"in a deck of {self.deck}"
        return reasons

    def as_text(self, base: "Rules | None" = None) -> str:
        """Returns a RULES argument that gives these rules, on top of `base` if there is one."""
        settings = self.differences(base)
        if base is None and self.has_tokens:
            on_top = self.differences(Rules().changed(PRESETS["sri-lankan"]))
            if len(on_top) < len(settings):
                return ",".join(filter(None, ["sri-lankan", settings_text(on_top)]))
        return settings_text(settings) or "standard"

    @functools.cached_property
    def cards(self) -> int:
        """Returns the set of the deck's cards."""
        return sum(of_rank(ALL_CARDS, rank) for rank in range(13 - self.deck // 4, 13))

    def as_view(self) -> RulesView:
        """Returns the rules as bots and the engine read them."""
        return self._view

    @functools.cached_property
    def _view(self) -> RulesView:
        flags = {
            f"{key}_{word}": getattr(self, key) == word
            for key, switch in SWITCHES.items()
            if isinstance(switch["values"], tuple)
            for word in switch["values"]
        }
        has_points = not self.has_tokens
        groups = [(ACES, self.ace_points), *((CARD_GROUPS[x], each) for x, each in self.points)]
        card_points = tuple(
            sum(each for cards, each in groups if contains(cards & self.cards, card))
            if has_points
            else 0
            for card in range(52)
        )
        trumps = SUITS.index(self.trumps) if self.trumps in SUITS else -1
        lowest_points = min(self.trick_points, self.last_trick_bonus, *card_points)
        numbers = vars(self) | flags
        numbers |= {
            "trumps": trumps,
            "trump_cards": in_suit(ALL_CARDS, trumps),
            "deck_cards": self.cards,
            "scoring": self.scoring is not None,
            "house_points": has_points
            and bool(self.points or self.last_trick_bonus or self.scoring),
            "negative_points": has_points and lowest_points < 0,
            "finish_trick": has_points and self.finish == "trick",
            "partnership": self.has_partnership_rules,
            "sides": self.sides,
            "tokens": self.has_tokens,
            "kapothi_announced": self.has_tokens and self.kapothi == "announced",
        }
        return RulesView._make([*(int(numbers[x]) for x in RulesView._fields[:-1]), card_points])


SWITCHES = {field.name: field.metadata for field in dataclasses.fields(Rules) if field.metadata}

PRESETS: dict[str, dict[str, Setting]] = {
    "standard": {},
    "double-aces": {"ace_points": 50},
    "double-tricks": {"trick_points": 20},
    "double-points": {"ace_points": 50, "trick_points": 20},
    "penalty": {"lost_trick_penalty": 2},
    "ace-high": {"led_ace": "high"},
    "seven-tricks": {"draw": False},
    "sri-lankan": {
        "players": 4,
        "teams": 2,
        "deck": 32,
        "hand_size": 8,
        "draw": False,
        "led_ace": "high",
        "trumps": "called",
        "score": "tokens",
        "target": 10,
    },
}


def _take_group(settings: Settings, group: str) -> Settings:
    """Removes the settings called `group.NAME`, and returns them by NAME."""
    keys = [key for key in settings if key.startswith(f"{group}.")]
    return {key.partition(".")[2]: settings.pop(key) for key in keys}


def _scoring_differences(own: Scoring | None, base: Scoring | None) -> Settings:
    if own is None:
        return {} if base is None else {"scoring": None}
    is_same = base and (base.name, base.digest) == (own.name, own.digest)
    before = dict(base.parameters if base and is_same else own.defaults)
    changes = {f"scoring.{key}": value for key, value in own.parameters if value != before.get(key)}
    return changes if is_same else {"scoring": own} | changes


def setting_text(value: object) -> str:
    """Returns a setting's value as a user would type it."""
    return str(value).lower() if isinstance(value, bool | None) else str(value)


def settings_text(settings: Mapping[str, object], between: str = ",") -> str:
    """Returns settings as a user would type them."""
    return between.join(
        value.source if isinstance(value, Scoring) else f"{key}={setting_text(value)}"
        for key, value in settings.items()
    )


def read_settings_in(mapping: Mapping[str, object]) -> Iterator[tuple[str, Any]]:
    """Yields each setting, checked. `points` and `scoring` may hold dicts, as they do in JSON."""
    for key, value in mapping.items():
        if plain_name(key) == "points" and isinstance(value, Mapping):
            yield from (read_setting(f"points.{name}", each) for name, each in value.items())
        elif plain_name(key) == "scoring" and isinstance(value, Mapping):
            named = dict(value)
            named |= named.pop("parameters", None) or {}
            named.pop("name", None)
            if "file" in named:
                yield read_setting("scoring", named.pop("file"))
            yield from (read_setting(f"scoring.{name}", each) for name, each in named.items())
        else:
            yield read_setting(key, value)


def read_setting(key: str, value: object) -> tuple[str, Any]:
    """Checks one setting, and returns its name and its value in their standard form."""
    group, dot, member = str(key).partition(".")
    name = plain_name(group)
    if name == "points":
        if not dot:
            raise InputError("points needs a rank, a suit or a card: write points.Q=5")
        name = f"points.{read_card_group(member)}"
        return name, whole_number(name, value, POINTS[0], POINTS[-1])
    if name == "scoring" and dot:  # the plugin's default will decide its type
        with contextlib.suppress(ValueError):
            value = int(value) if isinstance(value, str) else value
        return f"scoring.{member.strip()}", value
    if name == "scoring":
        return name, None if plain_name(value) == "none" else value
    if dot or name not in SWITCHES:
        raise unknown_name("rule", str(key).strip(), [*SWITCHES, "points.X", "scoring"])
    return name, _read_value(name, value)


def _read_value(name: str, value: object) -> Setting:
    values = SWITCHES[name]["values"]
    if values is None:
        return flag(name, value)
    if isinstance(values[0], int):
        number = whole_number(name, value, values[0], values[-1])
        if number not in values:
            one_of = "" if isinstance(values, range) else "one of "
            raise InputError(f"{name} must be {one_of}{allowed_text(values)}, not {number}")
        return number
    if plain_name(value) not in values:
        raise unknown_name(f"value of {name}", str(value), values)
    return plain_name(value)


def meaning_of(key: str) -> str:
    if key in SWITCHES:
        return str(SWITCHES[key]["meaning"])
    if key.startswith("points."):
        return "points for a rank, suit or card: Q, hearts, QS"
    return "a plugin that says what a trick pays" if key == "scoring" else "a plugin's parameter"


def allowed_text(values: Allowed) -> str:
    if isinstance(values, range):
        steps = f" in steps of {values.step}" if values.step > 1 else ""
        return f"{values[0]:,} to {values[-1]:,}{steps}"
    return ", ".join(map(str, values or ("true", "false")))
