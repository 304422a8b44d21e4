"""Checks the arguments that all kinds of run share. Each may be a value, or text as typed."""

import dataclasses
import os
import secrets
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict

from omi_sim.errors import InputError, unknown_name
from omi_sim.game.numbers import fraction, real_number, whole_number
from omi_sim.game.rules import plain_name
from omi_sim.runs.folder import OWN_FILES
from omi_sim.runs.per_game import import_pyarrow, is_parquet
from omi_sim.runs.plan import MAX_GAMES, MAX_SEED, Options
from omi_sim.runs.pool import MAX_JOBS, usable_cores
from omi_sim.runs.stream_file import check_new_file

Number = int | float | str
PathLike = str | os.PathLike[str]

DEFAULT_GAMES = 100_000
_ON_FAULT = ("stop", "disqualify")


class VenueArguments(TypedDict, total=False):
    """Keyword arguments that may differ between the sittings of a run. None means the default."""

    jobs: Number | None
    scheduler: Any  # a Dask scheduler's address, or a client
    move_timeout: Number | None
    on_fault: str | None
    html: bool
    quiet: bool


class RunArguments(VenueArguments, total=False):
    """Keyword arguments of every function that starts a run."""

    seed: Number | None
    out: PathLike | bool | None  # True: a new folder under results/runs
    transcripts: PathLike | None
    per_game: PathLike | None
    confidence: Number | None


@dataclass(frozen=True)
class Venue:
    """Where a run is played and saved. None of this changes its results."""

    jobs: int
    scheduler: Any
    out: Path | bool
    html: bool
    quiet: bool


def read_games(games: Number | None, default: int = DEFAULT_GAMES) -> int:
    """How many games to play."""
    return default if games is None else whole_number("games", games, 1, MAX_GAMES)


def read_seed(seed: Number | None) -> int:
    """The given seed, or a random one that is short enough to type."""
    return secrets.randbelow(10**9) if seed is None else whole_number("seed", seed, 0, MAX_SEED)


def read_venue(arguments: Any, kind: type = RunArguments) -> Venue:
    """Also refuses keywords that `kind` does not have."""
    for key in arguments.keys() - kind.__annotations__.keys():
        raise unknown_name("argument", key, ["games", "players", "rules", *kind.__annotations__])
    jobs, out = arguments.get("jobs"), arguments.get("out")
    if kind is RunArguments and arguments.get("html") and not out:
        raise InputError("html needs a run folder: give out too, or call the result's to_html")
    return Venue(
        jobs=usable_cores() if jobs is None else whole_number("jobs", jobs, 1, MAX_JOBS),
        scheduler=arguments.get("scheduler"),
        out=bool(out) if out is None or isinstance(out, bool) else Path(out),
        html=arguments.get("html", False),
        quiet=arguments.get("quiet", False),
    )


def with_fault_options(options: Options, arguments: VenueArguments) -> Options:
    """With the move timeout and what to do on a fault, where they are given."""
    if (seconds := arguments.get("move_timeout")) is not None:
        timeout = real_number("move timeout", str(seconds).strip().removesuffix("s"))
        if timeout < 0:
            raise InputError(f"the move timeout must be seconds, or 0 for no limit, not {seconds}")
        options = dataclasses.replace(options, move_timeout=timeout)
    if (choice := arguments.get("on_fault")) is not None:
        if plain_name(choice) not in _ON_FAULT:
            raise unknown_name("value of on-fault", choice, _ON_FAULT)
        options = dataclasses.replace(options, on_fault=plain_name(choice))
    return options


def _read_streams(arguments: RunArguments) -> tuple[str | None, str | None]:
    given = arguments.get("transcripts"), arguments.get("per_game")
    transcripts, per_game = (None if path is None else check_new_file(path) for path in given)
    if transcripts and transcripts == per_game:
        raise InputError("the transcripts and the per-game rows need a file each")
    out = arguments.get("out")
    for path in map(Path, filter(None, (transcripts, per_game))):
        if (
            not isinstance(out, bool | None)
            and path.parent == Path(out).absolute()
            and path.name in OWN_FILES
        ):
            raise InputError(f"the run folder has its own {path.name}. Choose another name")
    if per_game and is_parquet(per_game):
        import_pyarrow()
    return transcripts, per_game


def read_options(
    arguments: RunArguments, tolerance: Number | None = None, precision: Number | None = None
) -> Options:
    """The options that are stored with a plan."""
    confidence = arguments.get("confidence")
    level = Options.confidence if confidence is None else fraction("confidence", confidence)
    if not 0.5 <= level <= 0.999999:
        raise InputError(f"confidence must be from 50% to 99.9999%, such as 95%, not {confidence}")
    share = None if tolerance is None else fraction("tolerance", tolerance)
    transcripts, per_game = _read_streams(arguments)
    options = Options(
        confidence=level,
        transcripts=transcripts,
        per_game=per_game,
        rate_tolerance=share or Options.rate_tolerance,
        relative_tolerance=share or Options.relative_tolerance,
        precision=None if precision is None else fraction("precision", precision),
    )
    return with_fault_options(options, arguments)
