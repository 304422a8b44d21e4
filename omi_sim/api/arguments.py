"""Checks the arguments that all kinds of run share. Each may be a value, or text as typed."""

import os
import secrets
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

from omi_sim.errors import InputError, unknown_name
from omi_sim.game.numbers import fraction, real_number, whole_number
from omi_sim.runs.plan import MAX_GAMES, MAX_SEED, Options
from omi_sim.runs.pool import MAX_JOBS, usable_cores
from omi_sim.runs.stream_file import check_new_file

Number = int | float | str
PathLike = str | os.PathLike[str]

DEFAULT_GAMES = 100_000


class RunArguments(TypedDict, total=False):
    """Keyword arguments of every function that plays games. None means the default."""

    seed: Number | None
    jobs: Number | None
    out: PathLike | bool | None  # True: a new folder under results/runs
    transcripts: PathLike | None
    confidence: Number | None
    move_timeout: Number | None
    quiet: bool


@dataclass(frozen=True)
class Venue:
    """Where a run is played and saved. None of this changes its results."""

    jobs: int
    out: Path | bool
    quiet: bool


def read_games(games: Number | None, default: int = DEFAULT_GAMES) -> int:
    """How many games to play."""
    return default if games is None else whole_number("games", games, 1, MAX_GAMES)


def read_seed(arguments: RunArguments) -> int:
    """The given seed, or a random one that is short enough to type."""
    seed = arguments.get("seed")
    return secrets.randbelow(10**9) if seed is None else whole_number("seed", seed, 0, MAX_SEED)


def read_venue(arguments: RunArguments) -> Venue:
    """Also refuses keywords that no run takes."""
    for key in arguments.keys() - RunArguments.__annotations__.keys():
        raise unknown_name(
            "argument", key, ["games", "players", "rules", *RunArguments.__annotations__]
        )
    jobs, out = arguments.get("jobs"), arguments.get("out")
    return Venue(
        jobs=usable_cores() if jobs is None else whole_number("jobs", jobs, 1, MAX_JOBS),
        out=bool(out) if out is None or isinstance(out, bool) else Path(out),
        quiet=arguments.get("quiet", False),
    )


def read_move_timeout(seconds: Number) -> float:
    """0 means no limit."""
    timeout = real_number("move timeout", str(seconds).strip().removesuffix("s"))
    if timeout < 0:
        raise InputError(f"the move timeout must be seconds, or 0 for no limit, not {seconds}")
    return timeout


def read_options(
    arguments: RunArguments, tolerance: Number | None = None, precision: Number | None = None
) -> Options:
    """The options that are stored with a plan."""
    confidence, timeout = arguments.get("confidence"), arguments.get("move_timeout")
    level = Options.confidence if confidence is None else fraction("confidence", confidence)
    if not 0.5 <= level <= 0.999999:
        raise InputError(f"confidence must be from 50% to 99.9999%, such as 95%, not {confidence}")
    transcripts = arguments.get("transcripts")
    share = None if tolerance is None else fraction("tolerance", tolerance)
    return Options(
        confidence=level,
        move_timeout=Options.move_timeout if timeout is None else read_move_timeout(timeout),
        transcripts=None if transcripts is None else check_new_file(transcripts),
        rate_tolerance=share or Options.rate_tolerance,
        relative_tolerance=share or Options.relative_tolerance,
        precision=None if precision is None else fraction("precision", precision),
    )
