"""A training: a player learns, its file is written, and it plays fresh games to be measured."""

import dataclasses
import itertools
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from omi_sim.commands import arguments as read
from omi_sim.commands.arguments import RunArguments
from omi_sim.commands.kind import Kind, bot_argument
from omi_sim.commands.running import play_new
from omi_sim.commands.tournament.plan import Tournament
from omi_sim.errors import InputError, OmiWarning
from omi_sim.game.rule_text import RulesLike
from omi_sim.game.text_files import PathLike
from omi_sim.game.values import Number, whole_number
from omi_sim.learning.player_file import TAKEN_NAMES, pack, plugin_text
from omi_sim.learning.schedule import DEFAULT_BUDGET, MAX_BUDGET
from omi_sim.plugins.entrants import BotLike, find_bots
from omi_sim.plugins.finding import YARDSTICK
from omi_sim.plugins.learners import network_of, rules_signature
from omi_sim.plugins.naming import new_bot_file, with_unique_labels
from omi_sim.plugins.origins import short_path
from omi_sim.plugins.scoring import read_rules
from omi_sim.runs.files import check_new_file, check_writable, write_atomically, writing
from omi_sim.runs.plan import Plan, Training, only_line_up
from omi_sim.runs.progress import Progress
from omi_sim.runs.rounds import Rounds

if TYPE_CHECKING:
    from omi_sim.commands.train.report import TrainingResult


class Train(Kind["TrainingResult"]):
    """Until the player exists, the plan's only bot is the one that it is measured against."""

    name = "train"
    tables = (*Tournament.tables, "curve")

    def result(self, plan: Plan, progress: Progress, folder: Path | None) -> "TrainingResult":
        from omi_sim.commands.train.report import TrainingResult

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


_HANDS_FOR_A_GAME = 50  # of the budget, for each game that measures the player
_FEWEST_GAMES = 1000


def train(
    file: PathLike,
    budget: Number | None = None,
    players: Number | None = None,
    rules: RulesLike = None,
    *,
    against: BotLike | None = None,
    start: BotLike | None = None,
    games: Number | None = None,
    **run: Unpack[RunArguments],
) -> "TrainingResult":
    """Has a player teach itself the rules from `budget` hands, and writes it to `file` as a bot.

    It learns by self-play, or with `against` alone among copies of that bot. It starts from
    nothing, or from the learned player `start`. Then it plays `games` to be measured. Other
    keywords are as for `tournament`.
    """
    execution, in_force = read.read_execution(run), read_rules(rules, players)
    seed, options = read.read_seed(run.get("seed")), read.read_options(run)
    hands = DEFAULT_BUDGET if budget is None else whole_number("budget", budget, 1, MAX_BUDGET)
    usual_games = min(max(hands // _HANDS_FOR_A_GAME, _FEWEST_GAMES), read.DEFAULT_GAMES)
    path, name = new_bot_file(file, TAKEN_NAMES)
    target = check_new_file(path)
    check_writable(Path(target))
    others = [Path(stream.path) for stream in options.streams.values()]
    others += [execution.out.absolute()] if isinstance(execution.out, Path) else []
    if any(other.is_relative_to(target) for other in others):
        raise InputError(f"{path} cannot hold both the player and its results")
    training = Training(name, hands, target, alone=against is not None)
    if start is not None:
        (first,) = find_bots([], [start])
        training = training._replace(
            start=pack(network_of(first, in_force.players)),
            start_argument=bot_argument(first),
            knows_rules=rules_signature(in_force) in first.learned,
        )
    plan = Plan(
        Train.name,
        seed,
        in_force,
        read.read_games(games, usual_games),
        tuple(find_bots([], [YARDSTICK if against is None else against])),
        only_line_up(1, in_force),
        options,
        metrics=read.read_metrics(run),
        trainings=(training,),
    )
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
    return play_new(Train(), plan, execution)
