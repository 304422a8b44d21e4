"""The run folder: a plan and its tallies, each written whole or not at all."""

import contextlib
import hashlib
import itertools
import json
import os
import time
from pathlib import Path
from typing import NamedTuple

import filelock

from omi_sim.errors import InputError
from omi_sim.game.rng import DEAL_VERSION
from omi_sim.runs import stored
from omi_sim.runs.plan import Plan
from omi_sim.runs.progress import Progress
from omi_sim.runs.stream_file import writing

FOLDER_FORMAT = 1
DEFAULT_HOME = Path("results", "runs")
_PLAN_FILE, _PROGRESS_FILE, _LOCK_FILE = "run.json", "tallies.json", ".lock"
_TABLES = "standings distributions histograms head_to_head seats effects variants curves looks"
OWN_FILES = (
    *(_PLAN_FILE, _PROGRESS_FILE, "results.json", "report.html"),
    *(f"{table}.csv" for table in _TABLES.split()),
)


class SavedRun(NamedTuple):
    """What a folder holds."""

    plan: Plan
    progress: Progress
    deal_version: int

    def check_deal_version(self) -> None:
        """Refuses to play on from a seed that dealt other cards when the run was made."""
        if self.deal_version != DEAL_VERSION:
            raise InputError(
                f"the run was played with deal version {self.deal_version}, and this omi-sim has "
                f"{DEAL_VERSION}, so its seed would deal other cards. `omi-sim report` still "
                "opens it"
            )


def write_atomically(path: Path, data: bytes) -> None:
    """Replaces the file in one step, so that a crash or a full disk leaves the old one whole."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    with writing(path):
        try:
            with draft.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def _checksum(contents: stored.Json) -> str:
    return hashlib.sha256(json.dumps(contents, sort_keys=True).encode()).hexdigest()


def _write_json(path: Path, contents: stored.Json, indent: int | None) -> None:
    whole = {"format": FOLDER_FORMAT, "checksum": _checksum(contents), **contents}
    write_atomically(path, json.dumps(whole, indent=indent).encode() + b"\n")


def _read_json(path: Path) -> stored.Json:
    try:
        contents: stored.Json = json.loads(path.read_bytes())
        version, checksum = contents.pop("format"), contents.pop("checksum", None)
        is_newer = version > FOLDER_FORMAT
    except OSError as error:
        raise InputError(f"the run is damaged: cannot read {path}: {error.strerror}") from None
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise InputError(f"the run is damaged: {path} is not what omi-sim wrote") from None
    if is_newer:
        raise InputError(f"{path} has format {version}, which needs a newer omi-sim")
    if checksum != _checksum(contents):
        raise InputError(f"the run is damaged: {path} has changed since omi-sim wrote it")
    return contents


def read_run(path: Path) -> SavedRun:
    """Opens a run folder. This reads data only, and works while the run is still going."""
    if not (path / _PLAN_FILE).is_file():
        problem = f"it has no {_PLAN_FILE}" if path.is_dir() else "there is no such folder"
        if (path.parent / _PLAN_FILE).is_file():
            problem = f"did you mean {path.parent}?"
        raise InputError(f"{path} is not a run folder: {problem}")
    description, tallies = _read_json(path / _PLAN_FILE), _read_json(path / _PROGRESS_FILE)
    try:
        plan = stored.plan_from_json(description, path.absolute())
        if tallies.pop("plan", None) not in (None, _identity(description)):
            raise ValueError("its tallies belong to another run")
        return SavedRun(plan, stored.progress_from_json(tallies, plan), description["deal_version"])
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"the run in {path} is damaged: {error}") from None


def _identity(description: stored.Json) -> str:
    """Ties tallies to their plan. More games leave it the same."""
    return _checksum({key: description[key] for key in ("seed", "parts", "bots")})


class RunFolder:
    """A run folder that this process alone may write to, until `close`."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self._identity: str | None = None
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
    def create(cls, path: Path) -> "RunFolder":
        """Takes a folder that holds no results yet."""
        folder = cls(path)
        found = [name for name in OWN_FILES if (path / name).exists()]
        with contextlib.suppress(InputError):
            if not read_run(path).progress.hands:  # such as a run whose bot broke at once
                found = []
        if found:
            folder.close()
            raise InputError(f"{path} already holds results ({found[0]}). Choose another --out")
        return folder

    def begin(self, plan: Plan) -> None:
        """Starts the plan from nothing. At every step of this the folder is consistent."""
        _write_json(self.path / _PROGRESS_FILE, {"parts": []}, None)
        self.save_plan(plan)

    def save_plan(self, plan: Plan) -> None:
        """Writes the run's description."""
        description = stored.plan_to_json(plan, self.path)
        _write_json(self.path / _PLAN_FILE, description, 1)
        self._identity = _identity(description)

    def save_progress(self, progress: Progress) -> None:
        """Writes a checkpoint."""
        contents = {"plan": self._identity, **stored.progress_to_json(progress)}
        _write_json(self.path / _PROGRESS_FILE, contents, None)

    def discard(self) -> None:
        """Removes a run that never began, so that the same --out can be given again."""
        self.close()
        with contextlib.suppress(OSError):
            for name in (_PLAN_FILE, _PROGRESS_FILE, _LOCK_FILE):
                (self.path / name).unlink(missing_ok=True)
            self.path.rmdir()  # only if nothing else is in it

    def close(self) -> None:
        """Lets other processes write."""
        self._lock.release()


def new_default_path(kind: str) -> Path:
    """A new, empty folder under results/runs, named for the time."""
    name = f"{time.strftime('%Y%m%d-%H%M%S')}-{kind}"
    for copy in itertools.count(1):
        path = DEFAULT_HOME / (name if copy == 1 else f"{name}-{copy}")
        try:
            DEFAULT_HOME.mkdir(parents=True, exist_ok=True)
            if _claim(path):
                break
        except OSError as error:
            message = f"cannot make {path} ({error.strerror}). Choose a folder with --out"
            raise InputError(message) from None
    return path


def _claim(path: Path) -> bool:
    try:
        path.mkdir()
    except FileExistsError:
        return False
    return True
