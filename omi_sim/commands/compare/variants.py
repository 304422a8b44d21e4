"""Reads the variants, which are the sets of rules to compare with the base."""

import itertools
import math
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from omi_sim.engine.scores import has_target
from omi_sim.errors import InputError
from omi_sim.game.rule_text import RulesLike, read_settings
from omi_sim.game.rules import Rules, Setting, read_setting, setting_text, settings_text
from omi_sim.plugins.scoring import ScoringFinder
from omi_sim.runs.plan import BASE, Match

VariantsLike = RulesLike | Iterable[RulesLike] | Mapping[str, RulesLike]
VaryLike = str | Iterable[str] | Mapping[str, Iterable[object]] | None
# The length that variants are also played at: none, the base's, or some hands that the user gave.
Aim = Literal["off", "base", "given"]
# How a variant's length matching came out. Only a "matched" variant has a new target.
Matching = Literal["pending", "matched", "same", "impossible", "only_target", "fixed", "off"]

MAX_VARIANTS = 400


@dataclass(frozen=True)
class Variant:
    """A variant is a named set of rules, with the outcome of its length matching.

    Under --match-length, a variant that is "matched" may have kept its own target.
    """

    name: str
    rules: Rules
    varied: dict[str, Setting]  # its values of the --vary switches
    matching: Matching
    matched_target: int | None = None

    @property
    def matches(self) -> list[Match]:
        """A variant is played as given, and also length-matched if a target was found."""
        given = Match(self.name, self.rules)
        return [given, self.at_target(self.matched_target)] if self.matched_target else [given]

    def at_target(self, target: int) -> Match:
        return Match(self.name, self.rules.changed({"target": target}), length_matched=True)


def _named(variants: VariantsLike) -> list[tuple[str, RulesLike]]:
    """A dict of text or dicts names its variants. Any other variant is named as it was typed."""
    if isinstance(variants, Mapping) and not _sets_switches(variants):
        by_name: Mapping[str, Any] = variants
        return [(str(name), rules) for name, rules in by_name.items()]
    is_one = isinstance(variants, str | Mapping) or not isinstance(variants, Iterable)
    several: Any = [variants] if is_one else variants
    return [(_name_of(each), each) for each in several if each is not None]


def _name_of(variant: RulesLike) -> str:
    if isinstance(variant, str | os.PathLike):
        return str(variant)
    settings = read_settings(variant)
    if callable(function := settings.get("scoring")):
        settings["scoring"] = getattr(function, "__name__", "plugin")
    return settings_text(settings).removeprefix("scoring=")


def _sets_switches(mapping: Mapping[str, object]) -> bool:
    keys, standard = {str(key).partition(".")[0] for key in mapping}, Rules()
    if keys <= standard.as_short_dict().keys():
        return True
    # The names of house rules are good names for variants too: {"points": "double-points"}.
    return keys <= standard.as_dict().keys() and not all(map(_is_switches, mapping.values()))


def _is_switches(value: Any) -> bool:
    try:
        return value is not None and "scoring" not in read_settings(value)
    except InputError:
        return False


def _axis(key: str, values: object) -> tuple[str, list[Setting]]:
    if isinstance(values, str):
        if grouped := re.search(r"\d+,0\d\d\b", values):
            raise InputError(f"--vary {key}: {grouped[0]!r} is ambiguous. Write 1000 or 1_000")
        values = [value.strip() for value in values.split(",") if value.strip()]
    several = values if isinstance(values, Iterable) else [values]
    settings = [read_setting(key, value) for value in itertools.islice(several, MAX_VARIANTS + 1)]
    if not settings:
        raise InputError(f"--vary {key} needs values: write --vary {key}=v1,v2")
    # A plugin's parameter or file can be any object, and a variant keeps its values as JSON.
    plain = (each if isinstance(each, Setting) else setting_text(each) for _, each in settings)
    return settings[0][0], list(plain)


def _grid(vary: VaryLike) -> list[dict[str, Setting]]:
    if isinstance(vary, Mapping):
        axes = [_axis(key, values) for key, values in vary.items()]
    else:
        texts = [vary] if isinstance(vary, str) else vary or []
        axes = [_axis(*text.partition("=")[::2]) for text in texts]
    if len(dict(axes)) < len(axes):
        raise InputError("--vary names one switch twice")
    _check_count(math.prod(len(values) for _, values in axes))
    points = itertools.product(*(values for _, values in axes)) if axes else ()
    return [dict(zip(dict(axes), point, strict=True)) for point in points]


def _check_count(variants: int) -> None:
    if variants > MAX_VARIANTS:
        raise InputError(f"that makes more than the limit of {MAX_VARIANTS} variants")


def read_variants(
    base: Rules, variants: VariantsLike, vary: VaryLike, aim: Aim, load: ScoringFinder
) -> tuple[Variant, ...]:
    """Returns each of `variants` and then each point of `vary`'s grid, on top of the base rules."""
    wanted = [(name, rules, dict[str, Setting]()) for name, rules in _named(variants)]
    wanted += [(settings_text(point), point, point) for point in _grid(vary)]
    _check_count(len(wanted))
    if not wanted:
        raise InputError("nothing to compare: name a variant, such as double-aces, or use --vary")
    read: dict[str, Variant] = {}
    for name, rules, varied in wanted:
        if name in read or name == BASE:
            raise InputError(f"the variant {name!r} is given twice")
        try:
            changed = base.changed(read_settings(rules), load)
        except InputError as error:
            raise InputError(f"variant {name!r}: {error}") from None
        read[name] = Variant(name, changed, varied, _matching(base, changed, aim))
    return tuple(read.values())


def _matching(base: Rules, rules: Rules, aim: Aim) -> Matching:
    if aim == "off":
        return "off"
    if rules == base and aim == "base":
        return "same"
    if not has_target(rules.as_view()):
        return "fixed"
    return "only_target" if rules.differences(base).keys() == {"target"} else "pending"
