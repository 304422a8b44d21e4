"""A review: a bot plays alone among an opponent, and a judge goes over its decisions."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from omi_sim.commands import arguments as read
from omi_sim.commands.arguments import RunArguments
from omi_sim.commands.kind import Kind, bot_argument
from omi_sim.commands.running import play_new
from omi_sim.commands.tournament.plan import Tournament
from omi_sim.game.rule_text import RulesLike
from omi_sim.game.values import Number
from omi_sim.plugins.entrants import BotLike, find_bots
from omi_sim.plugins.finding import YARDSTICK
from omi_sim.plugins.scoring import read_rules
from omi_sim.runs.plan import Plan, only_line_up
from omi_sim.runs.progress import Progress

if TYPE_CHECKING:
    from omi_sim.commands.review.report import ReviewResult


class Review(Kind["ReviewResult"]):
    """Its bots are the one reviewed, the judge and the opponent."""

    name = "review"
    tables = (*Tournament.tables, "kinds", "positions")

    def result(self, plan: Plan, progress: Progress, folder: Path | None) -> "ReviewResult":
        from omi_sim.commands.review.report import ReviewResult

        return ReviewResult(plan, progress, folder, self.command(plan))

    def subject_words(self, plan: Plan) -> list[str]:
        return [*super().subject_words(plan), "--judge", bot_argument(plan.bots[1])]


JUDGE = "expert"
GAMES = 50_000


def review(
    bot: BotLike,
    games: Number | None = None,
    players: Number | None = None,
    rules: RulesLike = None,
    *,
    judge: BotLike | None = None,
    against: BotLike | None = None,
    **run: Unpack[RunArguments],
) -> "ReviewResult":
    """Says where a bot loses points to a `judge`, alone among copies of `against`.

    Other keywords are as for `tournament`.
    """
    execution, in_force = read.read_execution(run), read_rules(rules, players)
    seed, options = read.read_seed(run.get("seed")), read.read_options(run)
    others = JUDGE if judge is None else judge, YARDSTICK if against is None else against
    (line_up,) = only_line_up(2, in_force, against=True)
    plan = Plan(
        Review.name,
        seed,
        in_force,
        read.read_games(games, GAMES),
        tuple(find_bots([], [bot, *others])),
        (replace(line_up, bots=(0, 2)), replace(line_up, purpose="judge", bots=(1, 2))),
        options,
        metrics=read.read_metrics(run),
    )
    return play_new(Review(), plan, execution)
