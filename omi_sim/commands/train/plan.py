"""`omi_sim.train` has a player learn, writes its file, and measures it on fresh games."""

import itertools
import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Self, Unpack

from omi_sim.commands import arguments as read
from omi_sim.commands.arguments import RunArguments
from omi_sim.commands.command_plan import STANDINGS_TABLES, CommandPlan, bot_argument
from omi_sim.commands.running import NewRun
from omi_sim.commands.train.training import Training, TrainingProgress, train_players
from omi_sim.errors import InputError, OmiWarning
from omi_sim.game.rule_text import RulesLike
from omi_sim.game.text_files import PathLike
from omi_sim.game.values import Number, whole_number
from omi_sim.learning.player_file import TAKEN_NAMES, pack, plugin_text
from omi_sim.learning.schedule import DEFAULT_BUDGET, MAX_BUDGET, METHOD
from omi_sim.plugins.finding import DEFAULT_BOT, BotLike, find_bots
from omi_sim.plugins.learners import network_of, rules_signature
from omi_sim.plugins.naming import new_bot_file, with_unique_labels
from omi_sim.plugins.origins import short_path
from omi_sim.plugins.plugin import Plugin
from omi_sim.runs.files import check_new_file, check_writable, write_atomically, writing
from omi_sim.runs.plan import Plan, Purpose, only_line_up
from omi_sim.runs.runner import Runner

if TYPE_CHECKING:
    from omi_sim.commands.train.report import TrainingResult

_HANDS_FOR_A_GAME = 50  # of the budget, for each game that measures the player
_FEWEST_GAMES = 1000
_EXPERTS_SHARE = 4  # `expert` plays this many times fewer games than the player


@dataclass(frozen=True)
class TrainPlan(CommandPlan["TrainingResult"]):
    """Until the player exists, the plan's only bot is the one that it is measured against."""

    result_type = "omi_sim.commands.train.report:TrainingResult"
    progress_type = TrainingProgress
    tables = (*STANDINGS_TABLES, "curve")

    # For scale, `expert` plays some of the same deals in the player's place.
    purposes: ClassVar = {**Plan.purposes, "expert": Purpose(0)}

    trainings: tuple[Training, ...] = ()  # there is one
    seats_expert: bool = False

    @property
    def opponent(self) -> Plugin:
        return self.bots[self.line_ups[0].bots[-1]]

    @property
    def has_player(self) -> bool:
        """The player joins the plan once its file is written."""
        return self.line_ups[0].against

    def play(self, runner: Runner[Self, TrainingProgress]) -> None:
        if not self.has_player:
            (packed,) = train_players(runner, self.trainings).values()
            runner.start_over(self._with_player(packed))
        runner.play_games()

    def _with_player(self, packed: str) -> Self:
        (training,), (opponent,) = self.trainings, self.bots
        file = _write_safely(Path(training.file), self._file_text(packed))
        (player,) = find_bots(file)
        bots, line_ups = [(player, False), (opponent, True)], [*only_line_up(2, self.rules, True)]
        if self.seats_expert:
            expert = replace(find_bots("expert")[0], learned=())  # so that it never warns
            bots.append((expert, False))
            line_ups.append(
                replace(
                    line_ups[0], purpose="expert", bots=(2, 1), rated=False, one_of=_EXPERTS_SHARE
                )
            )
        return replace(
            self,
            bots=tuple(with_unique_labels(bots)),
            line_ups=tuple(line_ups),
            trainings=(replace(training, file=str(file)),),
        )

    def _file_text(self, packed: str) -> str:
        """The text names no folder and no time, so that one seed gives one file."""
        (training,), rules = self.trainings, rules_signature(self.rules)
        how = f"against {self.opponent.label}" if training.alone else "by self-play"
        hands = "more hands" if training.start else "hands"
        origin = f"{training.budget:,} {hands}, with seed {self.seed}"
        return plugin_text(training.name, f"Learned {rules} {how}.", origin, {rules: packed})

    def command(self, games: int | None = None) -> str:
        if games is not None and self.has_player:  # a tournament plays those games with no training
            return self.command_with("tournament", super().subject_words(), games)
        return super().command(games)

    def subject_words(self) -> list[object]:
        (training,) = self.trainings
        words: list[object] = [Path(training.file), "--budget", training.budget]
        if training.alone:
            words += ["--against", bot_argument(self.opponent)]
        if training.start:
            words += ["--from", training.start_argument]
        return words


def _write_safely(wanted: Path, text: str) -> Path:
    """Writes the player and returns its path. It never replaces a file with other contents."""
    # A run that has moved to another folder or machine writes where it now is.
    folder = wanted.parent if wanted.parent.is_dir() else Path.cwd()
    numbered = (f"{wanted.stem}_{copy}.py" for copy in itertools.count(2))
    with writing(wanted):
        files = (folder / name for name in itertools.chain([wanted.name], numbered))
        file = next(f for f in files if not f.exists() or _is_empty_or_same(f, text))
    write_atomically(file, text.encode())
    if file != wanted:
        why = "has been taken" if folder == wanted.parent else "lies in a folder that is gone"
        message = f"{short_path(wanted)} {why}, so the player is in {short_path(file)}"
        warnings.warn(message, OmiWarning, stacklevel=1)
    return file


def _is_empty_or_same(file: Path, text: str) -> bool:
    return file.is_file() and file.read_bytes() in (b"", text.encode())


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

    >>> result = train("pupil.py", budget=1000, games=40, against="greedy", seed=1, quiet=True)
    >>> result.file.name, result.to_dict()["hands_learned"]
    ('pupil.py', 1000)
    """
    new = NewRun(run, rules, players)
    hands = DEFAULT_BUDGET if budget is None else whole_number("budget", budget, 1, MAX_BUDGET)
    usual_games = min(max(hands // _HANDS_FOR_A_GAME, _FEWEST_GAMES), read.DEFAULT_GAMES)
    path, name = new_bot_file(file, TAKEN_NAMES)
    target = check_new_file(path)
    check_writable(Path(target))
    others = [Path(stream.path) for stream in new.options.streams.values()]
    others += [new.execution.out.absolute()] if isinstance(new.execution.out, Path) else []
    if any(other.is_relative_to(target) for other in others):
        raise InputError(f"{path} cannot hold both the player and its results")
    training = Training(name, hands, target, alone=against is not None, method=METHOD)
    if start is not None:
        (first,) = find_bots([], [start])
        training = replace(
            training,
            start=pack(network_of(first, new.rules)),
            start_argument=bot_argument(first),
            knows_rules=rules_signature(new.rules) in first.learned,
        )
    measuring = read.read_games(games, usual_games)
    bots = find_bots([], [DEFAULT_BOT if against is None else against])
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
    line_ups = only_line_up(1, new.rules)
    seats_expert = not (bots[0].is_bundled and bots[0].name == "expert")
    return new.play(
        TrainPlan,
        "train",
        measuring,
        bots,
        line_ups,
        trainings=(training,),
        seats_expert=seats_expert,
    )
