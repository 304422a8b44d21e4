"""`omi_sim.review` plays a bot among copies of an opponent, and judges its decisions."""

import time
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar, Self, Unpack, cast

from omi_sim.commands import arguments as read
from omi_sim.commands.arguments import RunArguments
from omi_sim.commands.command_plan import STANDINGS_TABLES, CommandPlan, bot_argument
from omi_sim.commands.review.mistakes import ReviewProgress
from omi_sim.commands.running import NewRun
from omi_sim.engine.state import Arena
from omi_sim.game.rule_text import RulesLike
from omi_sim.game.values import Number
from omi_sim.plugins.finding import DEFAULT_BOT, BotLike, find_bots
from omi_sim.plugins.learners import usual_judge
from omi_sim.records import overlay
from omi_sim.runs.plan import Plan, Purpose, only_line_up
from omi_sim.runs.progress import ChunkResult
from omi_sim.runs.runner import Runner
from omi_sim.runs.tasks import IN_TRAINING, Chunk

if TYPE_CHECKING:
    from omi_sim.commands.review.report import ReviewResult
    from omi_sim.runs.playing.matches import LoadedPlan

_GAMES = 50_000


class _FindWinModel:
    """Returns the win model for the review's rules and judge, as text."""

    def run(self, loaded: "LoadedPlan") -> str:
        from omi_sim.advice.win_models import WinModelFitter, own_win_model
        from omi_sim.learning.player_file import as_text, win_model_bytes
        from omi_sim.runs.playing.matches import MatchInPlay

        plan = loaded.plan
        if not (model := own_win_model(loaded.player(1), plan.rules)):
            match = MatchInPlay(loaded, plan.number_of("judge"), 0)
            fitter = WinModelFitter(match.arenas)
            overlay(Arena, match.arenas).game = IN_TRAINING
            with match.blamed(can_replay=False):
                model = fitter.fit()
        return as_text(win_model_bytes(model))


class _ReviewChunk(Chunk):
    """Plays a chunk's games, and then has the judge review them."""

    def run(self, loaded: "LoadedPlan") -> ChunkResult:
        from omi_sim.commands.review import judging
        from omi_sim.runs.playing.chunks import ChunkInPlay

        blocks, win_model = range(self.start, self.stop), cast(ReviewPlan, loaded.plan).win_model
        assert win_model is not None
        chunk = ChunkInPlay(loaded, self.line_up, blocks, self.fused, keeps_logs=True)
        judging.prepare(loaded)
        played = chunk.play()
        started, reviewer = time.perf_counter(), judging.Reviewer(loaded, win_model)
        for first_game, log in chunk.logs:
            reviewer.add(first_game, log)
        tally = played.tally | {f"0/{name}": sums for name, sums in reviewer.tally().items()}
        mistakes = reviewer.worst()
        seconds = played.seconds + time.perf_counter() - started
        return played._replace(tally=tally, seconds=seconds, extra=(mistakes, reviewer.failures))


@dataclass(frozen=True)
class ReviewPlan(CommandPlan["ReviewResult"]):
    """A review's bots are the one reviewed, the judge and the opponent, in that order."""

    result_type = "omi_sim.commands.review.report:ReviewResult"
    purposes: ClassVar = {**Plan.purposes, "judge": Purpose(10, has_games=False)}
    progress_type = ReviewProgress
    tables = (*STANDINGS_TABLES, "kinds", "positions")

    # This is None until it has been found. Older reviews have none, and go by points alone.
    win_model: str | None = ""

    def play(self, runner: Runner[Self, ReviewProgress]) -> None:
        if self.win_model is None:
            runner.prepare()
            win_model = runner.wait_for(runner.submit(_FindWinModel()))
            runner.start_over(replace(self, win_model=win_model))
        runner.play_games(chunk_type=_ReviewChunk)

    def subject_words(self) -> list[object]:
        return [*super().subject_words(), "--judge", bot_argument(self.bots[1])]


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
    """Says where a bot loses chances and points to a `judge`, alone among copies of `against`.

    Other keywords are as for `tournament`.

    >>> result = review("lowest", games=40, judge="counter", seed=1, quiet=True)
    >>> result.to_dict()["points_lost"] > 0
    True
    """
    new, budget = NewRun(run, rules, players), read.read_games(games, _GAMES)
    judge = usual_judge(new.rules) if judge is None else judge
    bots = find_bots([], [bot, judge, DEFAULT_BOT if against is None else against])
    if bots[1].is_bundled and bots[1].label == "master":  # judging is itself a search
        bots = [bots[0], replace(bots[1], parameters={"budget": 0.0}), bots[2]]
    (line_up,) = only_line_up(2, new.rules, against=True)
    line_ups = replace(line_up, bots=(0, 2)), replace(line_up, purpose="judge", bots=(1, 2))
    return new.play(ReviewPlan, "review", budget, bots, line_ups, win_model=None)
