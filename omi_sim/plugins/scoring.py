"""Reads RULES and transcripts together with the scoring plugins that they name.

`game/` parses both, but cannot load a plugin. This module supplies that step.
"""

import dataclasses
import functools
import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from omi_sim.errors import InputError
from omi_sim.game.rule_text import RulesLike, read_settings, rules_from
from omi_sim.game.rules import Rules
from omi_sim.game.scoring import Scorer, Scoring
from omi_sim.game.transcript import Transcript, read_transcripts
from omi_sim.game.values import Parameter
from omi_sim.plugins.decorator import SCORING
from omi_sim.plugins.finding import Finder, ambiguous_source, plugins_named
from omi_sim.plugins.origins import short_path
from omi_sim.plugins.plugin import Plugin


@dataclass(frozen=True)
class PluginCode:
    """This implements `ScoringCode` for a plugin."""

    plugin: Plugin

    @functools.cached_property
    def version(self) -> str:
        """Hashes the source, the data files and the pickle, which has values made while loading."""
        plugin = self.plugin
        origin = plugin.name, plugin.file, plugin.source_hash, sorted(plugin.data_files.items())
        return hashlib.sha256(ascii(origin).encode() + (plugin.pickled or b"")).hexdigest()[:16]

    def load(self, parameters: Mapping[str, Parameter]) -> Scorer:
        from omi_sim.plugins.compiling.scorer import CompiledScorer  # this imports numba

        own = self.plugin.parameters  # after an edit, these may differ from the saved run's
        return CompiledScorer(self.plugin, {key: parameters.get(key, own[key]) for key in own})


def plugin_of(rules: Rules) -> Plugin | None:
    """Returns the rules' scoring plugin, or None if they have no loaded one."""
    code = rules.scoring and rules.scoring.code
    return code.plugin if isinstance(code, PluginCode) else None


class ScoringFinder:
    """This `ScoringLoader` runs each file only once."""

    def __init__(self) -> None:
        self._finder = Finder(role=SCORING)

    def __call__(self, source: object) -> Scoring:
        if isinstance(source, functools.partial):
            return self(source.func).with_parameters(source.keywords)
        if isinstance(source, str) and ".py" not in source.lower():
            raise InputError(f"scoring must be a .py file or none, not {source!r}")
        found = plugins_named(Path(source) if isinstance(source, str) else source, self._finder)
        if len(found) > 1:
            raise ambiguous_source(source, [plugin.name for plugin in found], SCORING)
        (plugin,) = found
        code = PluginCode(plugin)
        text = f"{short_path(plugin.path)}:{plugin.name}" if plugin.path.suffix else "YOUR_FILE.py"
        parameters = tuple(plugin.parameters.items())
        given = source if isinstance(source, str) else text
        return Scoring(plugin.name, given, parameters, parameters, code.version, code)


def read_rules(rules: RulesLike = None, players: object = None) -> Rules:
    """Returns the standard rules with `rules` applied. `players` is short for `players=N`."""
    return rules_from(rules, players, ScoringFinder())


def _supplied(rules: RulesLike) -> Scoring:
    if read_settings(rules).keys() - {"scoring"}:
        message = "a transcript has its own rules and parameters: give only the plugin's file"
        raise InputError(message)
    scoring = read_rules(rules).scoring
    if scoring is None:
        raise InputError("--rules must name the .py file of the transcript's scoring plugin")
    return scoring


def _with_plugin(game: Transcript, supplied: Sequence[Scoring]) -> Transcript:
    named = game.rules.scoring
    if named is None:
        return game
    fitting = [scoring for scoring in supplied if scoring.name == named.name] or [named]
    scoring = max(fitting, key=lambda scoring: scoring.file_name == named.file_name)
    rules = dataclasses.replace(game.rules, scoring=scoring.with_parameters(dict(named.parameters)))
    return dataclasses.replace(game, rules=rules)


def transcripts_with(path: Path, plugins: Sequence[RulesLike]) -> Iterator[tuple[int, Transcript]]:
    """Yields games as `read_transcripts` does, with their scoring plugins loaded.

    A game that names one of `plugins` gets that plugin, with the game's own parameters.
    """
    supplied = list(map(_supplied, plugins))
    for line, game in read_transcripts(path):
        try:
            yield line, _with_plugin(game, supplied)
        except InputError as error:
            raise InputError(f"{path}, line {line}: {error}") from None
