"""Brings the files of older formats up to date, in memory. They are rewritten only on resuming.

Each file has a format of its own, since a crash can fall between the rewriting of the two. What a
migration says of an old format is a fact about that format, and so is spelt out here.
"""

import hashlib
import json
from collections.abc import Callable

from omi_sim.runs.storage.as_json import Json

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
