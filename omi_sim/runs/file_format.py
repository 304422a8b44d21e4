"""Plans and progress as JSON data. docs/formats.md describes it; reading it runs no code.

A field that an older version did not write takes its default. So a new one needs no migration if
its default is what the older version did.
"""

import base64
import dataclasses
import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from omi_sim.commands.review.mistakes import Mistake
from omi_sim.game.rules import Rules
from omi_sim.game.scoring import Scoring
from omi_sim.learning.checkpoint import Checkpoint
from omi_sim.learning.schedule import METHOD
from omi_sim.plugins.plugin import Plugin
from omi_sim.plugins.scoring import PluginCode
from omi_sim.runs.kept_games import KeptGame
from omi_sim.runs.plan import (
    Disqualified,
    LineUp,
    Match,
    Options,
    Plan,
    Range,
    StreamTarget,
    Training,
    Tuning,
    Variant,
)
from omi_sim.runs.progress import (
    Evaluation,
    Generation,
    LineUpProgress,
    Progress,
    Round,
    TrainingProgress,
)
from omi_sim.runs.streams.stream_file import Extent
from omi_sim.runs.tallies.sums import KeyedSums
from omi_sim.runs.tasks import Marks
from omi_sim.version import versions

Json = dict[str, Any]
Built = TypeVar("Built")


def plan_to_json(plan: Plan, folder: Path) -> Json:
    """The contents of run.json. Files inside the folder are named from it, so that it can move."""
    options = dataclasses.asdict(plan.options)
    for target in options["streams"].values():
        if Path(target["path"]).is_relative_to(folder):
            target["path"] = Path(target["path"]).relative_to(folder).as_posix()
    return {
        "kind": plan.kind,
        "deal_version": plan.deal_version,
        "versions": versions(),
        "seed": plan.seed,
        "rules": _rules_to_json(plan.rules),
        "games": plan.games,
        "options": options,
        "disqualified": [dataclasses.asdict(entrant) for entrant in plan.disqualified],
        "parts": [_line_up_to_json(line_up) for line_up in plan.line_ups],
        "variants": [_with_rules(variant) for variant in plan.variants],
        "bots": [_plugin_to_json(bot) for bot in plan.bots],
        "metrics": [_plugin_to_json(metric) for metric in plan.metrics],
        "trainings": [training._asdict() for training in plan.trainings],
        "tuning": plan.tuning and plan.tuning._asdict(),
        "base_target": plan.base_target,
        "has_looks": plan.has_looks,
        "earlier_games": plan.earlier_games,
        "scoring": {digest: _plugin_to_json(plugin) for digest, plugin in plan.scorings.items()},
    }


def _rules_to_json(rules: Rules) -> Json:
    """A scoring plugin's code is stored once, under its digest."""
    scoring = rules.scoring and {k: v for k, v in vars(rules.scoring).items() if k != "code"}
    return rules.as_dict() | {"scoring": scoring}


def _rules_from_json(stored: Json, codes: dict[str, PluginCode]) -> Rules:
    if scoring := stored.get("scoring"):
        pairs = {key: tuple(map(tuple, scoring[key])) for key in ("parameters", "defaults")}
        scoring = _build(Scoring, scoring, **pairs, code=codes[scoring["digest"]])
    return _build(Rules, stored, scoring=scoring)


def _with_rules(holder: Match | Variant) -> Json:
    return vars(holder) | {"rules": _rules_to_json(holder.rules)}


def _line_up_to_json(line_up: LineUp) -> Json:
    fields = {field.name: getattr(line_up, field.name) for field in dataclasses.fields(line_up)}
    return fields | {"matches": [_with_rules(match) for match in line_up.matches]}


def _plugin_to_json(plugin: Plugin) -> Json:
    # A plugin from a file can be loaded from its source. One from a notebook has only its pickle.
    pickled = None if plugin.from_file else base64.b64encode(plugin.pickled or b"").decode()
    return dataclasses.asdict(plugin) | {"pickled": pickled, "source_hash": plugin.source_hash}


def plan_from_json(stored: Json, folder: Path) -> Plan:
    """Reads back `plan_to_json`."""
    streams = {
        name: StreamTarget(str(folder / target["path"]), tuple(target["columns"]))
        for name, target in stored["options"]["streams"].items()
    }
    codes = {
        digest: PluginCode(_plugin_from_json(plugin))
        for digest, plugin in stored.get("scoring", {}).items()
    }
    return Plan(
        kind=stored["kind"],
        seed=stored["seed"],
        rules=_rules_from_json(stored["rules"], codes),
        games=stored["games"],
        bots=tuple(map(_plugin_from_json, stored["bots"])),
        line_ups=tuple(_line_up_from_json(line_up, codes) for line_up in stored["parts"]),
        options=_build(Options, stored["options"], streams=streams),
        disqualified=tuple(Disqualified(**entrant) for entrant in stored["disqualified"]),
        variants=tuple(
            _build(Variant, v, rules=_rules_from_json(v["rules"], codes))
            for v in stored["variants"]
        ),
        deal_version=stored["deal_version"],
        metrics=tuple(map(_plugin_from_json, stored.get("metrics", ()))),
        trainings=tuple(Training(**training) for training in stored.get("trainings", ())),
        tuning=_tuning_from_json(stored["tuning"]) if stored.get("tuning") else None,
        base_target=stored.get("base_target"),
        has_looks=stored.get("has_looks", False),
        earlier_games=tuple(stored.get("earlier_games", ())),
    )


def _tuning_from_json(stored: Json) -> Tuning:
    return _build(Tuning, stored, ranges=tuple(Range(*each) for each in stored["ranges"]))


def _build(kind: type[Built], stored: Json, **converted: object) -> Built:
    return kind(**stored | converted)


def _plugin_from_json(stored: Json) -> Plugin:
    fields = {key: value for key, value in stored.items() if key != "source_hash"}
    pickled = stored["pickled"] and base64.b64decode(stored["pickled"])
    return _build(Plugin, fields, pickled=pickled, learned=tuple(stored.get("learned", ())))


def _line_up_from_json(stored: Json, codes: dict[str, PluginCode]) -> LineUp:
    matches = [
        _build(Match, match, rules=_rules_from_json(match["rules"], codes))
        for match in stored["matches"]
    ]
    return _build(LineUp, stored, bots=tuple(stored["bots"]), matches=tuple(matches))


def progress_to_json(progress: Progress) -> Json:
    """The contents of tallies.json."""
    fields = dict(vars(progress))
    fields["parts"] = [
        vars(done) | {"tally": {name: sums.to_json() for name, sums in done.tally.items()}}
        for done in fields.pop("line_ups")
    ]
    fields["rounds"] = {
        name: {"outcome": outcome, "unfinished": unfinished and progress_to_json(unfinished)}
        for name, (outcome, unfinished) in progress.rounds.items()
    }
    fields["trainings"] = {
        name: vars(each) | {"checkpoint": each.checkpoint and each.checkpoint.as_text()}
        for name, each in progress.trainings.items()
    }
    return fields


def _training_from_json(stored: Json) -> TrainingProgress:
    is_ours = stored["checkpoint"] and stored["method"] == METHOD
    checkpoint = Checkpoint.from_text(stored["checkpoint"]) if is_ours else None
    curve = tuple(Evaluation(*exam) for exam in stored["curve"])
    return _build(TrainingProgress, stored, checkpoint=checkpoint, curve=curve)


def progress_from_json(stored: Json) -> Progress:
    """Reads back `progress_to_json`."""
    fields = dict(stored)
    line_ups = [
        _build(
            LineUpProgress,
            done,
            tally={name: KeyedSums.from_json(sums) for name, sums in done["tally"].items()},
            samples=tuple(KeptGame(*sample) for sample in done.get("samples", ())),
        )
        for done in fields.pop("parts")
    ]
    streams = {name: Extent(*extent) for name, extent in fields.get("streams", {}).items()}
    rounds = {
        name: Round(
            saved["outcome"], saved["unfinished"] and progress_from_json(saved["unfinished"])
        )
        for name, saved in fields.get("rounds", {}).items()
    }
    fields["trainings"] = {
        name: _training_from_json(each) for name, each in fields.get("trainings", {}).items()
    }
    fields["mistakes"] = tuple(
        Mistake._make(tuple(x) if isinstance(x, list) else x for x in each)
        for each in fields.get("mistakes", ())
    )
    fields["generations"] = tuple(
        Generation(digest, games, tuple(each and Marks(*each) for each in marks), fault)
        for digest, games, marks, fault in fields.get("generations", ())
    )
    return _build(Progress, fields, line_ups=tuple(line_ups), streams=streams, rounds=rounds)


FOLDER_FORMAT = 2

Migration = Callable[[Json], Json]

_FORMAT_1_COLUMNS = {
    "transcripts": "",
    "per_game": "variant length_matched block game seat bot first_dealer hands finished won score "
    "trick_points ace_points bonus_points penalty_points",
}


def checksum(contents: Json) -> str:
    """Of JSON data, however it is laid out."""
    return hashlib.sha256(json.dumps(contents, sort_keys=True).encode()).hexdigest()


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


def _progress_from_format_1(progress: Json) -> Json:
    return progress | {"files_unfinished": True}  # it did not record whether a run ended tidily


# By the format that each starts from.
PLAN_MIGRATIONS: dict[int, Migration] = {1: _plan_from_format_1}
PROGRESS_MIGRATIONS: dict[int, Migration] = {1: _progress_from_format_1}


def migrated(contents: Json, version: int, migrations: dict[int, Migration]) -> Json:
    """A file's contents in the present format."""
    for step in range(version, FOLDER_FORMAT):
        if step in migrations:
            contents = migrations[step](contents)
    return contents
