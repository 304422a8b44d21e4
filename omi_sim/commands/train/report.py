"""A training's result has the learning curve, and how the finished player did."""

import dataclasses
import functools
import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from omi_sim.commands.train.plan import TrainPlan
from omi_sim.commands.train.training import Training, TrainingProgress, TrainingState
from omi_sim.learning.schedule import DEFAULT_BUDGET
from omi_sim.plugins.finding import find_bots
from omi_sim.plugins.learners import unlearned_rules, usual_judge
from omi_sim.plugins.origins import short_path
from omi_sim.render import layout
from omi_sim.render.layout import Block, TextTable
from omi_sim.render.match_tables import Standing
from omi_sim.render.result import Result, Section
from omi_sim.render.standings import Standings
from omi_sim.render.tables import Table
from omi_sim.stats.intervals import Estimate, clopper_pearson, rate
from omi_sim.stats.matches import all_match_sums

if TYPE_CHECKING:
    from omi_sim.render.canvas import Chart

_BAR_LENGTH = 30
_SMALL_GAIN = 0.03  # in win rate


@dataclass(frozen=True)
class CurvePoint:
    """A point of the curve shows how the player did after it had learned from so many hands."""

    hands: int
    games: int
    win_rate: float
    win_rate_low: float
    win_rate_high: float


def _curve_chart(
    curve: Sequence[CurvePoint], opponent: str, par: float, expert: float | None
) -> "Chart":
    from omi_sim.render import canvas

    with canvas.styled():
        chart, axes = canvas.rate_chart("The learning curve", curve, "hands learned from")
        hands, _, wins, low, high = np.array([astuple(point) for point in curve], float).T
        par_line = axes.axhline(par, color=canvas.GREY, linewidth=1, linestyle="dashed")
        axes.fill_between(hands, low, high, color=canvas.BLUE, alpha=0.25, linewidth=0)
        (line,) = axes.plot(hands, wins, "o-", color=canvas.BLUE, markersize=3)
        lines = {f"among {opponent}": line, "par": par_line}
        if expert is not None:
            lines["expert"] = axes.axhline(expert, color=canvas.ORANGE, linestyle="dotted")
        canvas.legend_above(chart, list(lines.values()), list(lines), columns=3)
        return chart


class TrainingResult(Result[TrainPlan, TrainingProgress]):
    """A training's result has the `curve`, and a tournament's tables of the measuring games.

    `win_rate` is the finished player's, alone among its opponents on fresh shuffles. Its interval
    is from `win_rate_low` to `win_rate_high`.
    """

    def __init__(self, *run: Any) -> None:
        super().__init__(*run)
        own = self._standing
        self.win_rate = own.win_rate if own else None
        self.win_rate_low = own.win_rate_low if own else None
        self.win_rate_high = own.win_rate_high if own else None

    @functools.cached_property
    def _standings(self) -> Standings:
        # Where the player's file went is a fact about this run, and so is under the JSON's "run".
        bots = list(self._plan.bots)
        if len(entrants := self._plan.line_ups[0].bots) > 1:
            bots[entrants[0]] = dataclasses.replace(bots[entrants[0]], argument=None)
        return Standings(dataclasses.replace(self._plan, bots=tuple(bots)), self._progress)

    def _make_sections(self) -> list[Section]:
        standings, has_played = self._standings, self._standing is not None
        run_keys = {"file": self.file and str(self.file), "training_seconds": self._trained.seconds}
        return [
            Section(keys=self._keys, run_keys=run_keys, text=self._curve_text, charts=self._charts),
            standings.tables(shows_metrics=has_played),
            standings.point_sources() if has_played else Section(),
            Section(tables={"curve": self._curve}),
            standings.glossary(),
        ]

    @property
    def _training(self) -> Training:
        return self._plan.trainings[0]

    @property
    def _trained(self) -> TrainingState:
        return self._progress.trainings.get(self._training.name, TrainingState(0))

    @property
    def _standing(self) -> Standing | None:
        """This is the player's row of the standings, once it has played."""
        if not (self._plan.has_player and self.games):
            return None
        return next(row for row in self._standings.rows.standings if row.bot == self._labels[0])

    @property
    def file(self) -> Path | None:
        """This is the player's file, once it is written."""
        return Path(self._training.file) if self._plan.has_player else None

    @functools.cached_property
    def _curve(self) -> Table[CurvePoint]:
        rows = []
        # Every game of an evaluation has its own shuffles, so the games are independent trials.
        for hands, games, wins in self._trained.curve:
            interval = clopper_pearson(wins, games - wins, self._confidence)
            rows.append(CurvePoint(hands, games, wins / games, *interval))
        return Table(CurvePoint, rows)

    def _keys(self) -> dict[str, object]:
        return {
            "name": self._training.name,
            "budget": self._training.budget,
            "hands_learned": self._trained.hands,
            "self_play": not self._training.alone,
            "from": self._training.start_argument or None,
            "against": self._labels[-1],
            "par": 1 / self._plan.rules.sides,
            "expert_win_rate": self._expert.value,
            "expert_low": self._expert.low,
            "expert_high": self._expert.high,
            **{key: getattr(self, key) for key in ("win_rate", "win_rate_low", "win_rate_high")},
        }

    def _findings(self) -> list[str]:
        training, opponent, own = self._training, self._labels[-1], self._standing
        how = f"{self._terms.among} {opponent}" if training.alone else "of self-play"
        start = f", starting from {training.start_argument}" if training.start else ""
        if self.file is None:
            hands = f"{self._trained.hands:,} of {training.budget:,} hands"
            return [f"{training.name} has learned from {hands} {how}. It has no file yet."]
        learned = f"{training.name} learned from {training.budget:,} hands {how}{start}."
        if own is None:
            return [learned]
        interval = layout.span(own.win_rate_low, own.win_rate_high, 100)
        strength = (
            f"{self._terms.among.capitalize()} {opponent}, it won "
            f"{layout.percent(own.win_rate)} of {own.games:,} fresh games "
            f"({layout.level(self._confidence)} interval {interval}), where par is {own.par:.1%}."
        )
        return [
            learned,
            strength + self._on_expert(),
            *self._on_exploiting(own),
            self._on_more(own),
        ]

    @functools.cached_property
    def _expert(self) -> Estimate:
        """This is the win rate of `expert` in the player's place, if it has played there."""
        played = all_match_sums(self._plan, self._progress, "expert", self._plan.matches[0])
        return rate(played[0].win_rate(0), self._confidence) if played else Estimate(None)

    def _on_expert(self) -> str:
        value, low, high = self._expert
        if value is None:
            return ""
        is_unlearned = unlearned_rules(find_bots("expert"), [self._plan.rules])
        return (
            f" For scale, expert{', which learned other rules,' if is_unlearned else ''} wins "
            f"{layout.percent(value, 1)} in its place (interval {layout.span(low, high, 100, 1)})."
        )

    def _on_more(self, own: Standing) -> str:
        """Says whether a larger budget would help, from `expert` or else from the curve's end."""
        is_behind = (own.win_rate_high or 1) < (self._expert.low or 0)
        budget = self._training.budget
        if is_behind and budget < DEFAULT_BUDGET:
            return (
                "More training would probably help, since expert is clearly better and learned in "
                "the same way from far more hands."
            )
        if not (earlier := [point for point in self._curve if 0 < point.hands <= budget / 2]):
            return "The training was too short to tell whether more would help."
        half, final = earlier[-1], own.win_rate or 0
        gain = final - half.win_rate
        down = math.hypot(final - (own.win_rate_low or 0), half.win_rate_high - half.win_rate)
        up = math.hypot((own.win_rate_high or 1) - final, half.win_rate - half.win_rate_low)
        since = (
            f"after {half.hands:,} hands, its win rate changed by {100 * gain:+z.1f} percentage "
            f"points (interval {layout.span(gain - down, gain + up, 100, 1, '+')})."
        )
        if gain > down:
            return f"More training would probably help: {since}"
        if gain + up < _SMALL_GAIN:
            return f"More training would probably add little: {since}"
        return f"It is unclear whether more training would help: {since}"

    def _on_exploiting(self, own: Standing) -> list[str]:
        if not self._training.alone or self.unfinished:  # unfinished games lower everyone's rate
            return []
        opponent, gain = self._labels[-1], int(1000 * ((own.win_rate_low or 0) - own.par)) / 10
        if gain > 0:
            return [
                f"So {opponent} can be exploited: by that interval, for a win rate at least "
                f"{gain:.1f} percentage points above par."
            ]
        if (own.win_rate_high or 0) < own.par and not self._training.start:
            advice = " Try --from expert." if usual_judge(self._plan.rules) == "expert" else ""
            return [f"It is still weaker than {opponent}.{advice}"]
        return [f"It found no clear way to exploit {opponent}."]

    def _command_again(self) -> str:
        """A training never replaces a file, so this one writes the player into another folder."""
        file = Path("again", Path(self._training.file).name)
        training = dataclasses.replace(self._training, file=str(file))
        return dataclasses.replace(self._plan, trainings=(training,)).command()

    def _title(self) -> str:
        return f"Training an Omi player: {self._training.name}"

    def _charts(self) -> "dict[str, Chart]":
        par = 1 / self._plan.rules.sides
        if not self._curve:
            return {}
        return {"curve": _curve_chart(self._curve, self._labels[-1], par, self._expert.value)}

    def _curve_text(self) -> list[Block]:
        if not self._curve:
            return []
        top = max(point.win_rate for point in self._curve) or 1
        interval = f"{layout.level(self._confidence)} interval"
        lines = [
            {
                "hands learned": f"{point.hands:,}",
                "win rate": layout.percent(point.win_rate, 1),
                interval: layout.span(point.win_rate_low, point.win_rate_high, 100, 1),
                "games": f"{point.games:,}",
                "": "█" * round(_BAR_LENGTH * point.win_rate / top),
            }
            for point in self._curve
        ]
        title = f"Learning curve: short evaluations, {self._terms.among} {self._labels[-1]}"
        return [TextTable.of(title, lines, ">>>>" + TextTable.PICTURE)]

    def _totals(self) -> str:
        return super()._totals() if self.games else ""

    def _run_notes(self) -> list[str]:
        lines, seconds = [], self._trained.seconds
        if seconds:
            lines.append(f"Learned from {self._trained.hands / seconds:,.0f} hands per second")
        wrote = [f"Wrote {short_path(self.file)}"] if self.file else []
        if self.file and not self.file.exists():
            wrote[0] += ", which is no longer there. run.json has a copy"
        return [*lines, *self._saved_files(), *wrote]
