"""A training: a player learns, its file is written, and it plays fresh games to be measured."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING

from omi_sim.errors import OmiError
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
        file, packed = Path(training.file), rounds.train()[training.name].player
        assert packed is not None
        _write_once(file, _text_of(plan, packed))
        (player,) = find_bots(file)
        bots = with_unique_labels([(player, True), (opponent, False)])
        return dataclasses.replace(
            plan, bots=tuple(bots), line_ups=only_line_up(2, plan.rules, against=True)
        )

    def subject_words(self, plan: Plan) -> list[str]:
        (training,) = plan.trainings
        words = [short_path(training.file), "--budget", str(training.budget)]
        words += ["--against", bot_argument(plan.bots[-1])] * training.alone
        return words + ["--from", training.start_argument] * bool(training.start)


def _text_of(plan: Plan, packed: str) -> str:
    """It names no folder and no time, so that one seed gives one file."""
    (training,), rules = plan.trainings, rules_signature(plan.rules)
    how = f"against {plan.bots[-1].name}" if training.alone else "by self-play"
    origin = f"{training.budget:,}{' more' * bool(training.start)} hands, with seed {plan.seed}"
    return plugin_text(training.name, f"Learned {rules} {how}.", origin, {rules: packed})


def _write_once(file: Path, text: str) -> None:
    """A resumed run may find its own file there. Any other is not ours to replace."""
    with writing(file):
        if file.exists() and file.read_bytes() not in (b"", text.encode()):
            raise OmiError(
                f"{short_path(file)} has appeared since the training began: move it away"
            )
        file.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(file, text.encode())
