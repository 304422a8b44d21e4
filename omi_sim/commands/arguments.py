"""Checks the arguments that all runs share. Each may be a Python value, or text as it was typed."""

import dataclasses
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict, TypeVar

from omi_sim.errors import InputError, unknown_name
from omi_sim.game.rules import Rules
from omi_sim.game.text_files import PathLike, read_path
from omi_sim.game.values import Number, fraction, plain_name, real_number, whole_number
from omi_sim.metrics.standard import METRICS
from omi_sim.plugins.finding import BotLike, BotsLike, find_metrics
from omi_sim.plugins.plugin import Plugin
from omi_sim.processes.child import usable_cores
from omi_sim.runs.files import check_new_file
from omi_sim.runs.plan import MAX_GAMES, MAX_SEED, Options, StreamTarget
from omi_sim.runs.streams.definitions import STREAMS
from omi_sim.runs.streams.row_files import import_pyarrow, is_parquet
from omi_sim.runs.workers.pool import MAX_JOBS

OptionsT = TypeVar("OptionsT", bound=Options)

DEFAULT_GAMES = 100_000
_ON_FAULT = ("stop", "disqualify", "random")


class ExecutionArguments(TypedDict, total=False):
    """Lists the keyword arguments that may change when a run resumes. None means the default."""

    jobs: Number | None
    scheduler: object  # a Dask scheduler's address, or a client
    move_timeout: Number | None
    on_fault: str | None
    html: bool
    quiet: bool


class RunArguments(ExecutionArguments, total=False):
    """Every function that starts a run takes these keyword arguments."""

    seed: Number | None
    out: PathLike | bool | None  # True: a new folder under results/runs
    transcripts: PathLike | None
    per_game: PathLike | None
    per_hand: PathLike | None
    per_play: PathLike | None
    metric: BotsLike | None  # files or functions
    metrics: BotsLike | None  # the same
    confidence: Number | None


@dataclass(frozen=True)
class Execution:
    """This says where a run is played and saved. None of this changes its results."""

    jobs: int
    scheduler: object
    out: Path | bool
    html: bool
    quiet: bool


@dataclass(frozen=True)
class ToleranceOptions(Options):
    """A command that gives verdicts counts a difference within the tolerance as none."""

    rate_tolerance: float = 0.01
    relative_tolerance: float = 0.02  # of the base value, for figures that are not rates

    def tolerance_words(self) -> list[object]:
        """Returns any --tolerance that was given. It sets both fields, whose defaults differ."""
        is_given = self.rate_tolerance == self.relative_tolerance
        return ["--tolerance", self.rate_tolerance] if is_given else []


def read_tolerance(tolerance: Number | None) -> dict[str, Any]:
    """Returns the fields of `ToleranceOptions` that the argument sets."""
    if tolerance is None:
        return {}
    return dict.fromkeys(("rate_tolerance", "relative_tolerance"), fraction("tolerance", tolerance))


def read_games(games: Number | None, default: int = DEFAULT_GAMES) -> int:
    return default if games is None else whole_number("games", games, 1, MAX_GAMES)


def read_seed(seed: Number | None) -> int:
    """Returns the given seed, or a random one that is short enough to type."""
    return secrets.randbelow(10**9) if seed is None else whole_number("seed", seed, 0, MAX_SEED)


def read_execution(arguments: Mapping[str, Any], kind: type = RunArguments) -> Execution:
    """Returns where to play and save a run. It refuses keywords that `kind` does not have."""
    if unknown := arguments.keys() - kind.__annotations__.keys():
        known = ["games", "players", "rules", *kind.__annotations__]
        raise unknown_name("argument", min(unknown), known)
    jobs, out = arguments.get("jobs"), arguments.get("out")
    if kind is RunArguments and arguments.get("html") and not out:
        raise InputError("html needs a run folder: give out too, or call the result's to_html")
    return Execution(
        jobs=usable_cores() if jobs is None else whole_number("jobs", jobs, 1, MAX_JOBS),
        scheduler=arguments.get("scheduler"),
        out=bool(out) if out is None or isinstance(out, bool) else read_path(out),
        html=arguments.get("html", False),
        quiet=arguments.get("quiet", False),
    )


def with_fault_options(options: OptionsT, arguments: Mapping[str, Any]) -> OptionsT:
    """Returns the options with the move timeout and the choice on a fault, if they are given."""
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


def _read_streams(arguments: Mapping[str, Any], rules: Sequence[Rules]) -> dict[str, StreamTarget]:
    targets: dict[str, StreamTarget] = {}
    for name, stream in STREAMS.items():
        if arguments.get(name) is None:
            continue
        path = check_new_file(read_path(arguments[name]))
        for other, target in targets.items():
            if target.path == path:
                both = f"the {STREAMS[other].noun} and the {stream.noun}"
                raise InputError(f"{both} need a file each")
        if stream.rows and is_parquet(path):
            import_pyarrow()
        targets[name] = StreamTarget(path, stream.columns_for(rules))
    return targets


def read_options(arguments: RunArguments, own: OptionsT, rules: Sequence[Rules]) -> OptionsT:
    """Returns a command's own options, with those that all runs share filled in."""
    confidence = arguments.get("confidence")
    level = Options.confidence if confidence is None else fraction("confidence", confidence)
    if not 0.5 <= level <= 0.999999:
        raise InputError(f"confidence must be from 50% to 99.9999%, such as 95%, not {confidence}")
    streams = _read_streams(arguments, rules)
    options = dataclasses.replace(own, confidence=level, streams=streams)
    return with_fault_options(options, arguments)


def read_against_and_partner(
    against: BotLike | None, partner: BotLike | None, rules: Rules
) -> list[BotLike]:
    """Returns those of the two bots that are given."""
    if partner is not None and not rules.teams:
        raise InputError("--partner needs rules with teams, such as --rules sri-lankan or teams=2")
    return [bot for bot in (against, partner) if bot is not None]


def read_metrics(arguments: RunArguments) -> tuple[Plugin, ...]:
    named = arguments.get("metric"), arguments.get("metrics")
    metrics = [metric for wanted in named for metric in find_metrics(wanted or ())]
    taken = {name for ours in METRICS for name in (ours.name, ours.wording.label)}
    for metric in metrics:
        if metric.label in taken:
            raise InputError(
                f"there is already a metric called {metric.label!r}. Rename the function, or give "
                "it a label: --metric LABEL=FILE"
            )
        taken.add(metric.label)
    return tuple(metrics)
