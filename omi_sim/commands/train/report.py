"""The result of a training."""

import functools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from omi_sim.commands.tournament.report import TournamentResult
from omi_sim.plugins.origins import short_path
from omi_sim.render import layout, match_text
from omi_sim.render.layout import Section, TextTable
from omi_sim.render.match_tables import (
    Standing,
)
from omi_sim.render.tables import Table
from omi_sim.runs.plan import Training
from omi_sim.runs.progress import Evaluation, TrainingProgress
from omi_sim.stats.intervals import clopper_pearson

if TYPE_CHECKING:
    from omi_sim.render.canvas import Chart


@dataclass(frozen=True)
class CurvePoint:
    """An exam of a player in training, after it had learned from so many hands."""

    hands: int
    games: int
    win_rate: float
    win_rate_low: float
    win_rate_high: float


def learning_curve(exams: Iterable[Evaluation], confidence: float) -> Table[CurvePoint]:
    """Every game of an exam has shuffles of its own."""
    rows = (
        CurvePoint(hands, games, wins / games, *clopper_pearson(wins, games - wins, confidence))
        for hands, games, wins in exams
    )
    return Table(CurvePoint, rows)


_BAR_LENGTH = 30


class TrainingResult(TournamentResult):
    """A tournament's tables, of the games that measured the player, and its `curve`."""

    @property
    def _training(self) -> Training:
        return self._plan.trainings[0]

    @property
    def _trained(self) -> TrainingProgress:
        return self._progress.trainings.get(self._training.name, TrainingProgress(0))

    @property
    def _standing(self) -> Standing | None:
        """The player's, once it has played."""
        if not (self._plan.line_ups[0].against and self.games):
            return None
        return next(row for row in self._rows.standings if row.bot == self._labels[0])

    @property
    def file(self) -> Path | None:
        """The player's file, once it is written."""
        return Path(self._training.file) if self._plan.line_ups[0].against else None

    @property
    def win_rate(self) -> float | None:
        """The finished player's, alone among its opponents on fresh shuffles."""
        return self._standing.win_rate if self._standing else None

    @property
    def win_rate_low(self) -> float | None:
        """The low end of its interval."""
        return self._standing.win_rate_low if self._standing else None

    @property
    def win_rate_high(self) -> float | None:
        """The high end of its interval."""
        return self._standing.win_rate_high if self._standing else None

    @functools.cached_property
    def _curve(self) -> Table[CurvePoint]:
        return learning_curve(self._trained.curve, self._confidence)

    def _make_tables(self) -> Mapping[str, Table[object]]:
        return {**super()._make_tables(), "curve": self._curve}

    def _json_keys(self) -> dict[str, object]:
        return {
            "name": self._training.name,
            "budget": self._training.budget,
            "hands_learned": self._trained.hands,
            "self_play": not self._training.alone,
            "from": self._training.start_argument or None,
            "against": self._labels[-1],
            "par": 1 / self._plan.rules.players,
            **{key: getattr(self, key) for key in ("win_rate", "win_rate_low", "win_rate_high")},
        }

    def _run_keys(self) -> dict[str, object]:
        file, seconds = self.file and str(self.file), self._trained.seconds
        return super()._run_keys() | {"file": file, "training_seconds": seconds}

    @property
    def _findings(self) -> list[str]:
        training, opponent, own = self._training, self._labels[-1], self._standing
        how = f"alone among copies of {opponent}" if training.alone else "of self-play"
        start = f", starting from {training.start_argument}" * bool(training.start)
        if self.file is None:
            hands = f"{self._trained.hands:,} of {training.budget:,} hands"
            return [f"{training.name} has learned from {hands} {how}. It has no file yet."]
        learned = f"{training.name} learned from {training.budget:,} hands {how}{start}."
        if own is None:
            return [learned]
        interval = layout.span(own.win_rate_low, own.win_rate_high, 100)
        strength = (
            f"Alone among copies of {opponent}, it won {layout.percent(own.win_rate)} of "
            f"{own.games:,} fresh games ({layout.level(self._confidence)} interval {interval}), "
            f"where par is {own.par:.1%}."
        )
        return [learned, strength, *self._on_exploiting(own)]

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
            return [f"It is still weaker than {opponent}. Try --from expert, or a larger --budget."]
        return [f"It found no clear way to exploit {opponent}. A larger --budget still might."]

    @property
    def _title(self) -> str:
        return f"Training an Omi player: {self._training.name}"

    @property
    def _has_charts(self) -> bool:
        return bool(self._curve)

    def _charts(self) -> "dict[str, Chart]":
        from omi_sim.commands.train.charts import curve_chart

        par = 1 / self._plan.rules.players
        return {"curve": curve_chart(self._curve, self._labels[-1], par)}

    def _body(self, detail: bool) -> list[Section]:
        return [*self._answer(), *self._sections()]

    def _curve_text(self) -> TextTable:
        top = max(point.win_rate for point in self._curve) or 1
        lines = [
            [
                f"{point.hands:,}",
                layout.percent(point.win_rate, 1),
                layout.span(point.win_rate_low, point.win_rate_high, 100, 1),
                f"{point.games:,}",
                "█" * round(_BAR_LENGTH * point.win_rate / top),
            ]
            for point in self._curve
        ]
        header = [
            "hands learned",
            "win rate",
            f"{layout.level(self._confidence)} interval",
            "games",
            "",
        ]
        title = f"Learning curve: short exams, alone among copies of {self._labels[-1]}"
        return TextTable(title, header, lines, ">>>>" + TextTable.PICTURE)

    def _sections(self) -> list[Section]:
        curve: list[Section] = [self._curve_text()] if self._curve else []
        if self._standing is None:
            return curve
        own_metrics = match_text.own_metrics(self._own, self._confidence)
        return [*curve, *own_metrics, match_text.point_sources(self._rows.standings)]

    def _closing(self) -> list[str]:
        if self.games:
            return super()._closing()
        return [layout.rules_line(self._plan.rules), f"Seed {self.seed}"]

    def _whereabouts(self) -> list[str]:
        lines, seconds = [], self._trained.seconds
        if seconds:
            lines.append(f"Learned from {self._trained.hands / seconds:,.0f} hands per second")
        wrote = [f"Wrote {short_path(self.file)}"] if self.file else []
        if self.file and not self.file.exists():
            wrote[0] += ", which is no longer there. run.json has a copy"
        return [*lines, *self._saved_files(), *wrote]
