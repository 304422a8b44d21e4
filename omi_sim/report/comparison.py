"""The result of a comparison of rules."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from omi_sim.game.rules import setting_text
from omi_sim.report import comparison_text, layout, match_tables
from omi_sim.report.findings import findings_on
from omi_sim.report.layout import Table
from omi_sim.report.result import Result
from omi_sim.report.rows import Column, Row, Rows, count, interval_cells, real, text, with_interval
from omi_sim.runs.plan import Match
from omi_sim.stats import differences, effects, rankings
from omi_sim.stats.effects import Effect
from omi_sim.stats.length_search import LENGTH_PROMISED
from omi_sim.stats.matches import MatchSums

if TYPE_CHECKING:
    from omi_sim.report.charts.canvas import Chart

_WHICH = {
    "variant": text("The variant as it was typed, or `base`"),
    "length_matched": Column(
        "flag", "Whether it was played at the target that restores the length"
    ),
}
EFFECTS = {
    **_WHICH,
    "target": count("The target that it was played to"),
    "metric": text("See docs/statistics.md"),
    "bot": text("Whose figure it is; empty for the table's"),
    **with_interval("base", "The metric under the base rules"),
    **with_interval("value", "The metric under the variant"),
    "difference": real("`value` minus `base`"),
    "low": real("The low end of its interval, adjusted for the number of comparisons"),
    "high": real("Its high end"),
    "tolerance": real("The largest difference that counts as none"),
    "verdict": text("`higher`, `lower`, `equivalent` or `inconclusive`"),
    "paired": Column("flag", "Whether both were played on the same shuffles and seatings"),
    "unfinished": real("The larger share of unfinished games behind `base` and `value`"),
    "length_gap": real("How much longer the games behind `value` are, as a share"),
    "note": text("What to know before trusting the row"),
}
VARIANTS = {
    **_WHICH,
    "rules": text("RULES that give it, from the standard game"),
    "target": count("The target that it was played to"),
    "matching": text("`matched`, `same`, `impossible`, `only_target`, `off` or `pending`"),
    "games": count("Games played by the line-up"),
    "hands": count("Hands in those games"),
    "unfinished": count("Those games that had no winner"),
    "ranking": text("The bots by win rate, apart by ` > `"),
    "ranking_changed": Column(
        "flag", "Whether two bots significantly swap places against the base"
    ),
}
CURVES = {
    "variant": text("A variant made by `--vary`"),
    "switch": text("A switch that was varied"),
    "value": text("Its value in this variant"),
}


def _note(effect: Effect, match: Match) -> str | None:
    name, notes = effect.metric.name, []
    if not effect.paired:
        notes.append("not compared: par differs" if name == "win_rate" else "not paired")
    if effect.unfinished and name not in ("points_per_hand", "sweep_rate", "unfinished_rate"):
        share = f"up to {100 * effect.unfinished:.3g}% of games"
        if effect.metric.bottom == "finished":
            notes.append(f"leaves out the unfinished, {share}")
        else:
            notes.append(f"{share} were cut off with no winner")
    if (
        match.length_matched
        and effect.metric.purpose != "main"
        and abs(effect.length_gap) > LENGTH_PROMISED
    ):
        notes.append(
            f"its own games differ in length by {effect.length_gap:+.0%}: the target suits the "
            "main line-up"
        )
    return "; ".join(notes) or None


class ComparisonResult(Result):
    """Its tables: effects, variants, curves, standings, distributions and histograms."""

    def _sums(self, match: Match, purpose: str = "main") -> MatchSums:
        return effects.match_sums(self._plan, self._progress, purpose, match)

    def _effect_rows(self, match: Match) -> Iterator[Row]:
        for effect in effects.effects_of(self._plan, self._progress, match):
            yield {
                **self._plan.match_keys(match),
                "target": match.rules.target,
                "metric": effect.metric.name,
                "bot": None if effect.entrant is None else self._labels[effect.entrant],
                **interval_cells("base", effect.base),
                **interval_cells("value", effect.value),
                **dict(zip(("difference", "low", "high"), effect.difference, strict=True)),
                "tolerance": effect.tolerance,
                "verdict": differences.verdict(effect.difference, effect.tolerance),
                "paired": effect.paired,
                "note": _note(effect, match),
                "unfinished": effect.unfinished,
                "length_gap": effect.length_gap,
            }

    def _variant_row(self, match: Match) -> Row:
        sums = self._sums(match)
        level = differences.adjusted(self._confidence, len(self._plan.matches) - 1)
        matching = {variant.name: variant.matching for variant in self._plan.variants}
        return {
            **self._plan.match_keys(match),
            "rules": match.rules.as_text(),
            "target": match.rules.target,
            "matching": matching.get(match.name),
            **{name: sums.games.total(name) for name in ("games", "hands", "unfinished")},
            "ranking": " > ".join(self._labels[entrant] for entrant in rankings.ranking(sums)),
            "ranking_changed": bool(rankings.reversals(self._base, sums, level)),
        }

    def _make_rows(self) -> dict[str, Rows]:
        plan = self._plan
        standings: list[Row] = []
        summaries: list[Row] = []
        bars: list[Row] = []
        order = rankings.ranking(self._base)
        for match in plan.matches:
            sums, which = self._sums(match), plan.match_keys(match)
            standings += [
                which
                | match_tables.standing(sums, entrant, self._confidence)
                | {"bot": self._labels[entrant], "par": 1 / match.rules.players}
                for entrant in rankings.ranking(sums)
            ]
            own_summaries, own_bars = match_tables.distributions(sums, self._labels, order)
            summaries += [which | row for row in own_summaries]
            bars += [which | row for row in own_bars]
        curves = (
            {"variant": variant.name, "switch": switch, "value": setting_text(value)}
            for variant in plan.variants
            for switch, value in variant.varied.items()
        )
        return {
            "effects": Rows(
                EFFECTS, (r for match in plan.matches[1:] for r in self._effect_rows(match))
            ),
            "variants": Rows(VARIANTS, map(self._variant_row, plan.matches)),
            "curves": Rows(CURVES, curves),
            "standings": Rows(_WHICH | match_tables.STANDINGS, standings),
            "distributions": Rows(_WHICH | match_tables.DISTRIBUTIONS, summaries),
            "histograms": Rows(_WHICH | match_tables.HISTOGRAMS, bars),
        }

    @property
    def _skill_bots(self) -> list[str]:
        return self._plan.labels(next(part for part in self._plan.parts if part.purpose == "skill"))

    @property
    def findings(self) -> list[str]:
        return findings_on(self._plan, self._rows["effects"], self._rows["variants"])

    @property
    def warnings(self) -> list[str]:
        warnings = []
        for match in self._plan.matches:
            played = [
                self._sums(match, purpose).games for purpose in ("main", "skill", "first_lead")
            ]
            games, unfinished = (
                sum(sums.total(name) for sums in played) for name in ("games", "unfinished")
            )
            if unfinished:
                warnings.append(
                    f"{match.title}: {unfinished:,} of {games:,} games are unfinished, with no "
                    f"winner after max_hands={match.rules.max_hands}. They lower every win rate "
                    "and cap the length, and margin and comebacks leave them out."
                )
        return warnings

    def _json_keys(self) -> dict[str, Any]:
        options = self._plan.options
        return {
            "bots": self._labels,
            "skill_bots": self._skill_bots,
            "tolerance": {"rates": options.rate_tolerance, "relative": options.relative_tolerance},
            "comparisons": effects.comparisons(self._plan),
            "findings": self.findings,
        }

    @property
    def method(self) -> str:
        """How to read the effects."""
        options, (stronger, weaker) = self._plan.options, self._skill_bots
        return (
            f"Each set of rules played {self.games:,} games with {', '.join(self._labels)}; as "
            f"many with {stronger} alone among {weaker}, for skill; and as many with {stronger} "
            f"in every seat, for the first lead. All {effects.comparisons(self._plan):,} "
            f"intervals hold together at {layout.level(self._confidence)}. The tolerance "
            f"(--tolerance) is {100 * options.rate_tolerance:g} in percentage points for rates, "
            f"and {layout.level(options.relative_tolerance)} of the base value for the rest."
        )

    @property
    def _title(self) -> str:
        return "What these variants of Omi's rules change"

    def _charts(self) -> "dict[str, Chart]":
        from omi_sim.report.charts.comparison import comparison_charts

        return comparison_charts(self._plan, self._rows)

    def _sections(self) -> list[Table | str]:
        return [*comparison_text.sections(self._plan, self._rows), self.method]
