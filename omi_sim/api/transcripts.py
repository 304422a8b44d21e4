"""Reads transcripts together with the scoring plugins that they name."""

import dataclasses
from collections.abc import Iterator, Sequence
from pathlib import Path

from omi_sim.errors import InputError
from omi_sim.game.rule_text import RulesLike, read_settings
from omi_sim.game.scoring import Scoring
from omi_sim.game.transcript import Transcript, read_transcripts
from omi_sim.plugins.scoring import read_rules


def _supplied(rules: RulesLike) -> Scoring:
    if read_settings(rules).keys() - {"scoring"}:
        raise InputError(
            "a transcript has its own rules and parameters: give only the plugin's file"
        )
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
    """As `read_transcripts`. A game that names one of the plugins gets it, as the game set it."""
    supplied = list(map(_supplied, plugins))
    for line, game in read_transcripts(path):
        try:
            yield line, _with_plugin(game, supplied)
        except InputError as error:
            raise InputError(f"{path}, line {line}: {error}") from None
