"""A run folder holds a plan and its tallies. Each file is written whole or not at all."""

import contextlib
import dataclasses
import itertools
import json
import time
import uuid
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

import filelock

from omi_sim.errors import InputError
from omi_sim.game.rng import DEAL_VERSION
from omi_sim.runs import file_format
from omi_sim.runs.file_format import FOLDER_FORMAT, Json, Migration, checksum
from omi_sim.runs.files import retry_if_in_use, write_atomically
from omi_sim.runs.plan import Plan
from omi_sim.runs.progress import Progress

DEFAULT_HOME = Path("results", "runs")
Plan_co = TypeVar("Plan_co", bound=Plan, covariant=True)
# This gives the classes of a run's plan and progress, from the name of its command.
TypesOfKind = Callable[[str], tuple[type[Plan_co], type[Progress]]]

_PLAN_FILE, _PROGRESS_FILE, _LOCK_FILE = "run.json", "tallies.json", ".lock"


class SavedRun(NamedTuple, Generic[Plan_co]):
    """This is what a folder holds. `id` ties its two files together."""

    plan: Plan_co
    progress: Progress
    id: str

    def check_deal_version(self) -> None:
        """Refuses to play on from a seed that dealt other cards when the run was made."""
        if self.plan.deal_version > DEAL_VERSION:
            raise InputError(
                f"the run was played with deal version {self.plan.deal_version}, and this omi-sim "
                f"has {DEAL_VERSION}, so its seed would deal other cards. `omi-sim report` still "
                "opens it"
            )


def own_files(tables: Iterable[str]) -> list[str]:
    """Returns the names of the files that a run with these tables writes in its folder."""
    made = ["results.json", "report.html", *(f"{table}.csv" for table in tables)]
    return [_PLAN_FILE, _PROGRESS_FILE, *made]


def _write_json(path: Path, contents: Json, indent: int | None) -> None:
    whole = {"format": FOLDER_FORMAT, "checksum": checksum(contents), **contents}
    write_atomically(path, json.dumps(whole, indent=indent).encode() + b"\n")


def _read_json(path: Path, steps: dict[int, Migration]) -> Json:
    try:
        contents: Json = json.loads(retry_if_in_use(path.read_bytes))
        version, stated = contents.pop("format"), contents.pop("checksum", None)
        is_newer = version > FOLDER_FORMAT
    except OSError as error:
        raise InputError(f"the run is damaged: cannot read {path}: {error.strerror}") from None
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise InputError(f"the run is damaged: {path} is not what omi-sim wrote") from None
    if is_newer:
        raise InputError(f"{path} has format {version}, which needs a newer omi-sim")
    if stated != checksum(contents):
        raise InputError(f"the run is damaged: {path} has changed since omi-sim wrote it")
    return file_format.migrated(contents, version, steps)


def read_folder(path: Path, types_of: TypesOfKind[Plan_co]) -> SavedRun[Plan_co]:
    """Opens a run folder. This reads data only, and works while the run is still going."""
    if not (path / _PLAN_FILE).is_file():
        problem = f"it has no {_PLAN_FILE}" if path.is_dir() else "there is no such folder"
        if (path.parent / _PLAN_FILE).is_file():
            problem = f"did you mean {path.parent}?"
        raise InputError(f"{path} is not a run folder: {problem}")
    try:
        description = _read_json(path / _PLAN_FILE, file_format.PLAN_MIGRATIONS)
        tallies = _read_json(path / _PROGRESS_FILE, file_format.PROGRESS_MIGRATIONS)
        plan_type, progress_type = types_of(description["kind"])
        plan = file_format.plan_from_json(description, plan_type, path.absolute())
        belongs = tallies.pop("plan", None) in (None, description["id"])
        progress = file_format.from_json(tallies, progress_type)
        if not progress.line_ups:  # see `RunFolder.begin`
            progress = progress.without_games(plan)
        if not belongs or len(progress.line_ups) != len(plan.line_ups):
            raise ValueError("its tallies belong to another run")
    except InputError:
        raise
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"the run in {path} is damaged: {error}") from None
    return SavedRun(plan, progress, description["id"])


class RunFolder:
    """This process alone may write to the folder, until `close`."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self._id = ""
        self._saved_plan: Plan | None = None
        # The system lets go of this lock when the process ends, however it ends.
        self._lock = filelock.FileLock(self.path / _LOCK_FILE, timeout=0)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            self._lock.acquire()
        except filelock.Timeout:
            raise InputError(f"another omi-sim is writing to {path}") from None
        except OSError as error:
            raise InputError(f"cannot write to the folder {path}: {error.strerror}") from None

    @classmethod
    def create(
        cls, path: Path, reserved: Iterable[str], types_of: TypesOfKind[Plan]
    ) -> "RunFolder":
        """Takes a folder that holds no results yet."""
        folder = cls(path)
        found = [name for name in reserved if (path / name).exists()]
        with contextlib.suppress(InputError):
            if found == [_PROGRESS_FILE]:  # its start was cut short, before the plan was written
                is_unused = not _read_json(path / _PROGRESS_FILE, {}).get("parts", True)
            else:  # such as a run whose bot broke at once
                is_unused = not read_folder(path, types_of).progress.holds_work
            found = [] if is_unused else found
        if found:
            folder.close()
            raise InputError(f"{path} already holds results ({found[0]}). Choose another --out")
        return folder

    def take_over(self, types_of: TypesOfKind[Plan_co]) -> SavedRun[Plan_co]:
        """Reads the run that is here, in order to go on with it."""
        saved = read_folder(self.path, types_of)
        self._id = saved.id
        return saved

    def begin(self, plan: Plan, progress: Progress) -> None:
        """Starts a plan with none of its games played. At every step the folder is consistent."""
        # Tallies with no line-ups and no id suit any plan, the old one or the new.
        nothing = file_format.to_json(dataclasses.replace(progress, line_ups=()))
        _write_json(self.path / _PROGRESS_FILE, nothing, None)
        self._id = uuid.uuid4().hex
        self._save_plan(plan)

    def save(self, plan: Plan, progress: Progress) -> None:
        """Writes a checkpoint, and before it the plan if that is not the one last written."""
        if plan is not self._saved_plan:
            self._save_plan(plan)
        contents = {"plan": self._id, **file_format.to_json(progress)}
        _write_json(self.path / _PROGRESS_FILE, contents, None)

    def _save_plan(self, plan: Plan) -> None:
        description = {"id": self._id, **file_format.plan_to_json(plan, self.path)}
        _write_json(self.path / _PLAN_FILE, description, 1)
        self._saved_plan = plan

    def discard(self) -> None:
        """Removes a run that never began, so that the same --out can be given again."""
        self.close()
        with contextlib.suppress(OSError):
            for name in (_PLAN_FILE, _PROGRESS_FILE, _LOCK_FILE):
                (self.path / name).unlink(missing_ok=True)
            self.path.rmdir()  # only if nothing else is in it

    def close(self) -> None:
        self._lock.release()


def new_default_path(kind: str) -> Path:
    """Makes an empty folder under results/runs, named for the time, and returns its path."""
    name = f"{time.strftime('%Y%m%d-%H%M%S')}-{kind}"
    for copy in itertools.count(1):
        path = DEFAULT_HOME / (name if copy == 1 else f"{name}-{copy}")
        try:
            DEFAULT_HOME.mkdir(parents=True, exist_ok=True)
            with contextlib.suppress(FileExistsError):
                path.mkdir()
                break
        except OSError as error:
            message = f"cannot make {path} ({error.strerror}). Choose a folder with --out"
            raise InputError(message) from None
    return path
