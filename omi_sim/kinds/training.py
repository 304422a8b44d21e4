"""A training: a player learns, its file is written, and it plays fresh games to be measured."""

import dataclasses
import itertools
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from omi_sim.errors import OmiWarning
from omi_sim.kinds.commands import bot_argument
from omi_sim.kinds.kind import Kind
from omi_sim.kinds.tournament import Tournament
from omi_sim.learning.plugin_text import plugin_text
from omi_sim.plugins.entrants import find_bots
from omi_sim.plugins.learners import rules_signature
from omi_sim.plugins.naming import with_unique_labels
from omi_sim.plugins.origins import short_path
from omi_sim.runs.plan import Plan, only_line_up
from omi_sim.runs.progress import Progress
from omi_sim.runs.rounds import Rounds
from omi_sim.runs.storage.atomic import write_atomically
from omi_sim.runs.streams.stream_file import writing

if TYPE_CHECKING:
    from omi_sim.report.training import TrainingResult


class Train(Kind["TrainingResult"]):
    """Until the player exists, the plan's only bot is the one that it is measured against."""

    name = "train"
    tables = (*Tournament.tables, "curve")

    def result(self, plan: Plan, progress: Progress, folder: Path | None) -> "TrainingResult":
        from omi_sim.report.training import TrainingResult

        return TrainingResult(plan, progress, folder, self.command(plan))

    def settle(self, plan: Plan, rounds: Rounds) -> Plan:
        if plan.line_ups[0].against:
            return plan
        (training,), (opponent,) = plan.trainings, plan.bots
        packed = rounds.train()[training.name].player
        assert packed is not None
        file = _write_safely(Path(training.file), _text_of(plan, packed))
        (player,) = find_bots(file)
        bots = with_unique_labels([(player, False), (opponent, True)])
        return dataclasses.replace(
            plan,
            bots=tuple(bots),
            line_ups=only_line_up(2, plan.rules, against=True),
            trainings=(training._replace(file=str(file)),),
        )

    def command(self, plan: Plan, games: int | None = None) -> str:
        if games is not None and plan.line_ups[0].against:  # those games need no more training
            return Tournament().command(plan, games)
        return super().command(plan, games)

    def subject_words(self, plan: Plan) -> list[str]:
        (training,) = plan.trainings
        words = [short_path(training.file), "--budget", str(training.budget)]
        words += ["--against", bot_argument(plan.bots[-1])] * training.alone
        return words + ["--from", training.start_argument] * bool(training.start)


def _text_of(plan: Plan, packed: str) -> str:
    """It names no folder and no time, so that one seed gives one file."""
    (training,), rules = plan.trainings, rules_signature(plan.rules)
    how = f"against {plan.bots[-1].label}" if training.alone else "by self-play"
    origin = f"{training.budget:,}{' more' * bool(training.start)} hands, with seed {plan.seed}"
    return plugin_text(training.name, f"Learned {rules} {how}.", origin, {rules: packed})


def _write_safely(wanted: Path, text: str) -> Path:
    """Where it was asked for, if that replaces nothing. A resumed run may find its own file."""
    # A run that has moved to another folder or machine writes where it now is.
    folder = wanted.parent if wanted.parent.is_dir() else Path.cwd()
    numbered = (f"{wanted.stem}_{copy}.py" for copy in itertools.count(2))
    with writing(wanted):
        files = (folder / name for name in itertools.chain([wanted.name], numbered))
        file = next(f for f in files if not f.exists() or _holds_no_other(f, text))
    write_atomically(file, text.encode())
    if file != wanted:
        why = "has been taken" if folder == wanted.parent else "lies in a folder that is gone"
        message = f"{short_path(wanted)} {why}, so the player is in {short_path(file)}"
        warnings.warn(message, OmiWarning, stacklevel=1)
    return file


def _holds_no_other(file: Path, text: str) -> bool:
    return file.is_file() and file.read_bytes() in (b"", text.encode())
