"""`omi_sim.train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from omi_sim.api import arguments as read
from omi_sim.api.arguments import Number, PathLike, RunArguments
from omi_sim.api.running import play_new
from omi_sim.errors import InputError
from omi_sim.game.numbers import whole_number
from omi_sim.game.rule_text import RulesLike
from omi_sim.kinds.commands import bot_argument
from omi_sim.kinds.training import Train
from omi_sim.learning.packing import pack
from omi_sim.learning.plugin_text import TAKEN_NAMES
from omi_sim.learning.schedule import DEFAULT_BUDGET, MAX_BUDGET
from omi_sim.plugins.entrants import BotLike, find_bots
from omi_sim.plugins.finding import YARDSTICK
from omi_sim.plugins.learners import network_of, rules_signature
from omi_sim.plugins.naming import new_bot_file
from omi_sim.plugins.scoring import read_rules
from omi_sim.runs.plan import Plan, Training, only_line_up
from omi_sim.runs.streams.stream_file import check_new_file, check_writable, writing

if TYPE_CHECKING:
    from omi_sim.report.training import TrainingResult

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
