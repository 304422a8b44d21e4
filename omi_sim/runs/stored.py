"""Plans and progress as JSON data. docs/formats.md describes it; reading it runs no code."""

import base64
import dataclasses
import platform
from importlib import metadata
from pathlib import Path
from typing import Any, TypeVar

from omi_sim.game.rng import DEAL_VERSION
from omi_sim.game.rules import Rules
from omi_sim.plugins.bot import Bot
from omi_sim.runs.plan import Disqualified, Match, Options, Part, Plan, Variant
from omi_sim.runs.progress import PartProgress, Progress
from omi_sim.runs.stream_file import Extent
from omi_sim.runs.tally import KeyedSums
from omi_sim.version import __version__

Json = dict[str, Any]
Built = TypeVar("Built")


def versions() -> dict[str, str]:
    """Of everything that plays the games."""
    libraries = {name: metadata.version(name) for name in ("numba", "numpy")}
    return {"omi-sim": __version__, "python": platform.python_version(), **libraries}


_STREAMS = ("transcripts", "per_game")


def plan_to_json(plan: Plan, folder: Path) -> Json:
    """The contents of run.json. Files inside the folder are named from it, so that it can move."""
    options = dataclasses.asdict(plan.options)
    for name in _STREAMS:
        if options[name] and Path(options[name]).is_relative_to(folder):
            options[name] = Path(options[name]).relative_to(folder).as_posix()
    return {
        "kind": plan.kind,
        "deal_version": DEAL_VERSION,
        "versions": versions(),
        "seed": plan.seed,
        "rules": plan.rules.as_dict(),
        "games": plan.games,
        "options": options,
        "disqualified": [dataclasses.asdict(entrant) for entrant in plan.disqualified],
        "parts": [dataclasses.asdict(part) for part in plan.parts],
        "variants": [dataclasses.asdict(variant) for variant in plan.variants],
        "bots": [_bot_to_json(bot) for bot in plan.bots],
    }


def _bot_to_json(bot: Bot) -> Json:
    # A bot from a file can be loaded from its source. One from a notebook has only its pickle.
    pickled = None if bot.from_file else base64.b64encode(bot.pickled or b"").decode()
    return dataclasses.asdict(bot) | {"pickled": pickled, "source_hash": bot.source_hash}


def plan_from_json(stored: Json, folder: Path) -> Plan:
    """Reads back `plan_to_json`."""
    streams = {name: str(folder / path) for name in _STREAMS if (path := stored["options"][name])}
    return Plan(
        kind=stored["kind"],
        seed=stored["seed"],
        rules=Rules(**stored["rules"]),
        games=stored["games"],
        bots=tuple(map(_bot_from_json, stored["bots"])),
        parts=tuple(map(_part_from_json, stored["parts"])),
        options=_build(Options, stored["options"], **streams),
        disqualified=tuple(Disqualified(**entrant) for entrant in stored["disqualified"]),
        variants=tuple(_build(Variant, v, rules=Rules(**v["rules"])) for v in stored["variants"]),
    )


def _build(kind: type[Built], stored: Json, **converted: Any) -> Built:
    return kind(**stored | converted)


def _bot_from_json(stored: Json) -> Bot:
    fields = {key: value for key, value in stored.items() if key != "source_hash"}
    return _build(Bot, fields, pickled=stored["pickled"] and base64.b64decode(stored["pickled"]))


def _part_from_json(stored: Json) -> Part:
    matches = [_build(Match, match, rules=Rules(**match["rules"])) for match in stored["matches"]]
    return _build(Part, stored, bots=tuple(stored["bots"]), matches=tuple(matches))


def progress_to_json(progress: Progress) -> Json:
    """The contents of tallies.json."""
    parts = [
        vars(part) | {"tally": {name: sums.to_json() for name, sums in part.tally.items()}}
        for part in progress.parts
    ]
    return vars(progress) | {"parts": parts}


def progress_from_json(stored: Json, plan: Plan) -> Progress:
    """Reads back `progress_to_json`. No parts at all means that nothing has been played."""
    if not stored["parts"]:
        return Progress.at_start(plan)
    if len(stored["parts"]) != len(plan.parts):
        raise ValueError("its tallies belong to another run")
    parts = [
        PartProgress(
            **part | {"tally": {n: KeyedSums.from_json(s) for n, s in part["tally"].items()}}
        )
        for part in stored["parts"]
    ]
    streams = {name: Extent(*extent) for name, extent in stored["streams"].items()}
    return _build(Progress, stored, parts=tuple(parts), streams=streams)
