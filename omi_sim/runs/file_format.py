"""Turns plans and progress into JSON data and back. Reading runs no code from the files.

cattrs does this from the annotations of the classes, so a command's own fields need nothing here.
A field that an older version did not write takes its default. A new field therefore needs no
migration if its default is what the older version did. docs/formats.md describes the files.
"""

import base64
import dataclasses
import functools
import hashlib
import json
import typing
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from omi_sim.game.rules import Rules
from omi_sim.game.scoring import Scoring
from omi_sim.plugins.plugin import Plugin
from omi_sim.runs.plan import Plan
from omi_sim.version import versions

if TYPE_CHECKING:
    from cattrs import Converter

FOLDER_FORMAT = 3

Json = dict[str, Any]
Migration = Callable[[Json], Json]
Stored = TypeVar("Stored")
StoredPlan = TypeVar("StoredPlan", bound=Plan)

_STORED_NAMES = {"line_ups": "parts", "kept_games": "samples"}


def _rules_to_json(rules: Rules) -> Json:
    """Leaves out a scoring plugin's code, which the plan stores once under its digest."""
    scoring = rules.scoring and {k: v for k, v in vars(rules.scoring).items() if k != "code"}
    return rules.as_dict() | {"scoring": scoring}


def _rules_from_json(stored: Json, _: type) -> Rules:
    if scoring := stored.get("scoring"):
        pairs = {key: tuple(map(tuple, scoring[key])) for key in ("parameters", "defaults")}
        stored = stored | {"scoring": Scoring(**scoring | pairs)}
    return Rules(**stored)


def _plugin_to_json(plugin: Plugin) -> Json:
    # A plugin from a file can be loaded from its source. One from a notebook has only its pickle.
    pickled = None if plugin.from_file else base64.b64encode(plugin.pickled or b"").decode()
    return dataclasses.asdict(plugin) | {"pickled": pickled, "source_hash": plugin.source_hash}


_field_types = functools.cache(typing.get_type_hints)


def _tuple_from_json(values: list[object], cls: Any) -> object:
    """A named tuple is stored as a list, which lacks any fields that it has gained since."""
    types = _field_types(cls).values()
    return cls(*map(_converter().structure, values, types))


@functools.cache
def _converter() -> "Converter":
    """Returns the converter. It is made on first use, since a run with no folder needs none."""
    from cattrs import gen, strategies
    from cattrs.preconf.json import make_converter

    converter = make_converter(detailed_validation=False)
    names: Json = {name: gen.override(rename=stored) for name, stored in _STORED_NAMES.items()}
    converter.register_unstructure_hook_factory(
        dataclasses.is_dataclass, lambda cls: gen.make_dict_unstructure_fn(cls, converter, **names)
    )
    converter.register_structure_hook_factory(
        dataclasses.is_dataclass, lambda cls: gen.make_dict_structure_fn(cls, converter, **names)
    )
    converter.register_structure_hook_func(lambda cls: hasattr(cls, "_fields"), _tuple_from_json)
    strategies.use_class_methods(converter, "from_json", "to_json")  # for classes with arrays
    converter.register_unstructure_hook(Rules, _rules_to_json)
    converter.register_structure_hook(Rules, _rules_from_json)
    converter.register_unstructure_hook(Plugin, _plugin_to_json)
    converter.register_structure_hook(bytes, lambda text, _: base64.b64decode(text))
    return converter


def to_json(record: object) -> Json:
    stored: Json = _converter().unstructure(record)
    return stored


def from_json(stored: Json, kind: type[Stored]) -> Stored:
    """Builds a dataclass from JSON data. Keys that it does not have are other commands' keys."""
    return _converter().structure(stored, kind)


def plan_to_json(plan: Plan, folder: Path) -> Json:
    """Returns the contents of run.json. Files in the folder get relative paths, so it can move."""
    stored = {"versions": versions(), **to_json(plan)}
    stored.setdefault("variants", [])  # every plan has this key
    stored["scoring"] = {digest: to_json(plugin) for digest, plugin in plan.scorings.items()}
    for target in stored["options"]["streams"].values():
        if Path(target["path"]).is_relative_to(folder):
            target["path"] = Path(target["path"]).relative_to(folder).as_posix()
    return stored


def plan_from_json(stored: Json, kind: type[StoredPlan], folder: Path) -> StoredPlan:
    for target in stored["options"]["streams"].values():
        target["path"] = str(folder / target["path"])
    scorings = stored.get("scoring", {}).items()
    return from_json(stored, kind).with_scorings({key: from_json(x, Plugin) for key, x in scorings})


def checksum(contents: Json) -> str:
    """Returns a hash of JSON data that does not depend on its layout."""
    return hashlib.sha256(json.dumps(contents, sort_keys=True).encode()).hexdigest()


# Migrations bring an older file up to date in memory. It is rewritten only when its run resumes.
# Each of the two files has its own format number, since a crash can fall between their rewrites.
# What a migration says of an old format is a fact about that format, and so is spelt out here.

_FORMAT_1_COLUMNS = {
    "transcripts": "",
    "per_game": "variant length_matched block game seat bot first_dealer hands finished won score "
    "trick_points ace_points bonus_points penalty_points",
}


def _plan_from_format_1(plan: Json) -> Json:
    options = plan["options"] | {"shared_generators": True}
    options["streams"] = {
        name: {"path": path, "columns": columns.split()}
        for name, columns in _FORMAT_1_COLUMNS.items()
        if (path := options.pop(name))
    }
    return plan | {
        # Its tallies name it by this hash, which from now on is fixed like any other id.
        "id": checksum({key: plan[key] for key in ("seed", "parts", "bots")}),
        "options": options,
        "parts": [line_up | {"rated": plan["kind"] != "compare"} for line_up in plan["parts"]],
    }


def _plan_from_format_2(plan: Json) -> Json:
    return plan | {"options": plan["options"] | {"elo_of_all_or_none": True}}


def _progress_from_format_1(progress: Json) -> Json:
    return progress | {"files_unfinished": True}  # it did not record whether a run ended tidily


# By the format that each starts from.
PLAN_MIGRATIONS: dict[int, Migration] = {1: _plan_from_format_1, 2: _plan_from_format_2}
PROGRESS_MIGRATIONS: dict[int, Migration] = {1: _progress_from_format_1}


def migrated(contents: Json, version: int, migrations: dict[int, Migration]) -> Json:
    """Returns a file's contents in the present format."""
    for step in range(version, FOLDER_FORMAT):
        if step in migrations:
            contents = migrations[step](contents)
    return contents
