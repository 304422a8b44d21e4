"""Writes a comparison's findings: a sentence or two on each variant, for anyone to repeat.

All that needs a figure or a condition goes into the details, which `--detail` and the page show.
"""

from collections.abc import Iterator

from omi_sim.commands.compare.length_matching import LENGTH_PROMISED
from omi_sim.commands.compare.report import curve_findings, effect_rows, phrases
from omi_sim.commands.compare.report.effect_rows import Answer
from omi_sim.commands.compare.report.phrases import direction, sentence
from omi_sim.commands.compare.report.tables import Comparison
from omi_sim.commands.compare.variants import Variant
from omi_sim.metrics.panel import CARDS, LENGTH_QUESTION, RELEARNING, SCORE_GAP, SUSPENSE
from omi_sim.metrics.standard import SKILL, WIN_RATE
from omi_sim.plugins.finding import FAST_BOTS
from omi_sim.render.layout import listed
from omi_sim.runs.plan import BASE

_NOT_ADAPTED = (
    "These players have not adapted to the rules, so new strategy is untested. --train adds "
    "players that learn them."
)
_MOST_BOTS_NAMED = 2
_LEAST_LENGTH_GAP = 0.05  # In a line-up that was not matched, a smaller gap is only in the notes.
_NO_MATCH = {
    "impossible": "No target brings it to equal length",
    "fixed": "A fixed number of hands cannot be brought to equal length",
}


def _longer(share: float) -> str:
    return f"{abs(share):.0%} {'longer' if share > 0 else 'shorter'}"


class _MatchFindings:
    """Writes about one variant, either as given or at equal length."""

    def __init__(self, comparison: Comparison, variant: Variant, matched: bool) -> None:
        self._comparison, self._plan = comparison, comparison.plan
        self._mixed = comparison.effects.of(variant, matched)
        self._panel = comparison.panel.of(variant, matched)
        self._summary = comparison.summary(variant.name, matched)
        self._base = comparison.summary(BASE, matched and bool(comparison.plan.base_target))
        self._answers = [Answer.on(each, self._panel) for each in comparison.described(matched)]

    def _change(self, answer: Answer) -> str:
        metric, row = answer.metric, answer.primary[0]
        if metric in LENGTH_QUESTION.metrics and row.base:
            return f"games are {_longer((row.difference or 0) / row.base)}"
        change = direction(metric, answer.verdict == "lower")
        moved = [row.line_up for row in answer.primary if row.has_moved]
        if metric is SKILL and not (answer.is_whole and len(moved) == len(answer.primary)):
            return f"{change}, at least against {phrases.opponents(self._plan, moved)}"
        return change

    def changes(self, with_length: bool = True) -> list[str]:
        skipped = () if with_length else LENGTH_QUESTION.metrics
        moved = {x.metric: x for x in self._answers if x.has_moved and x.metric not in skipped}
        changes = {metric: self._change(answer) for metric, answer in moved.items()}
        suspense, gap = moved.get(SUSPENSE), moved.get(SCORE_GAP)
        if suspense and gap and suspense.verdict == gap.verdict:
            changes[SUSPENSE] += f" although {changes.pop(SCORE_GAP)}"
        clauses = list(changes.values())
        if dependent := [x.metric for x in self._answers if x.verdict == "depends"]:
            clauses.append(phrases.depends(dependent))
        if self._summary.ranking_changed:
            clauses.append("the bots' ranking changes")
        return clauses

    def _on_no_change(self) -> str:
        columns = self._comparison.columns
        unclear = [
            columns[x.metric].name for x in self._answers if x.verdict != "equivalent" and x.rows
        ]
        if not unclear:
            return "the game is practically the same"
        return f"no change is clear, but more games might show one in {listed(unclear)}"

    def clauses(self) -> list[str]:
        """Returns the clear changes, or else a clause that says how sure their absence is."""
        rows = *self._mixed, *self._panel
        if not any(row.is_distorted for row in rows):
            return self.changes() or [self._on_no_change()]
        whose = " under the base rules" if self._summary.unfinished < self._base.unfinished else ""
        share = max(row.unfinished for row in rows)
        return [*self.changes(), f"up to {share:.1%} of games do not end{whose}"]

    def details(self) -> Iterator[str]:
        """Yields sentences on what the plain findings leave out."""
        for answer in self._answers:
            label, rows = answer.metric.wording.label, answer.quoted
            if answer.verdict == "depends":
                unit = " in percentage points" if answer.metric.is_rate else ""
                players = (phrases.players(self._plan, [row.line_up]) for row in rows)
                sizes = (phrases.size(answer.metric, row) for row in rows)
                each = (f"{size} for {who}" for size, who in zip(sizes, players, strict=True))
                yield f"The change in {label}{unit} is {listed(each)}."
            if answer.metric is RELEARNING and answer.verdict == "lower":
                yield "That retrained players do worse suggests too small a --budget."
            mixed = effect_rows.row_for(answer.metric, self._mixed)
            if answer.has_moved and mixed and mixed.has_moved and mixed.verdict != answer.verdict:
                yield f"At the {phrases.MIXED}, the figure for {label} goes the other way."
        yield from self._on_mixed_tables()
        if self._summary.length_matched:
            for row in Answer.on(SKILL, self._panel).primary:
                if abs(row.length_gap) > _LEAST_LENGTH_GAP:
                    who = phrases.players(self._plan, [row.line_up])
                    yield f"For {who}, games are still {_longer(row.length_gap)}."

    def _on_mixed_tables(self) -> Iterator[str]:
        """Yields sentences on the user's own bots, and on any new ranking."""
        if self._plan.labels(self._plan.line_ups[0]) != list(FAST_BOTS):
            rates = [x for x in self._mixed if x.metric == WIN_RATE.name and x.has_moved]
            for row in sorted(rates, key=lambda row: -abs(row.difference or 0))[:_MOST_BOTS_NAMED]:
                levels = phrases.from_to(WIN_RATE, row.base, row.value)
                yield f"At the {phrases.MIXED}, the win rate of {row.bot} goes from {levels}."
        if self._summary.ranking_changed:
            yield f"At the {phrases.MIXED}, the bots' ranking changes, to {self._summary.ranking}."


def _played_to(comparison: Comparison, variant: Variant) -> str:
    """Names the matched target, and says how near to the aim it comes."""
    played = f"played to {variant.matched_target:,} {variant.rules.score}"
    wanted, miss = comparison.plan.wanted_length, comparison.length_miss(variant, matched=True)
    if abs(miss) > LENGTH_PROMISED:
        return f"{played}, which still leaves games {_longer(miss)} than {wanted or 'before'}"
    return f"{played} to last {wanted}" if wanted else f"{played} to restore the length"


def _on_variant(comparison: Comparison, variant: Variant) -> str:
    plan, opening = comparison.plan, f"With {variant.name}"
    if variant.rules == plan.rules:
        return f"{variant.name} is the same as the base rules, so nothing changes."
    given = _MatchFindings(comparison, variant, False)
    first = sentence(opening, given.clauses())
    if variant.matched_target:
        matched = _MatchFindings(comparison, variant, True)
        played = _played_to(comparison, variant)
        if plan.wanted_length:
            return sentence(f"{opening} {played}", matched.clauses())
        is_alike = matched.changes() and matched.changes() == given.changes(with_length=False)
        clauses = ["the rest of that still holds"] if is_alike else matched.clauses()
        return f"{first} {sentence(f'When it is {played}', clauses)}"
    if any(row.is_distorted for row in comparison.panel.of(variant, False)):
        return f"{first} That distorts the figures, so try a fixed number of hands, as in hands=7."
    why = _NO_MATCH.get(variant.matching)
    if variant.matching == "same":
        why = "No other target comes nearer to equal length"
    if why and abs(comparison.length_miss(variant, matched=False)) > LENGTH_PROMISED:
        return f"{first} {why}, so any of this may come from the length alone."
    return first


def _on_players(comparison: Comparison) -> list[str]:
    remarks = [] if comparison.plan.trainings else [_NOT_ADAPTED]
    if any(row.shows_no_skill for row in comparison.effects.rows):
        stronger, weaker = phrases.skill_bots(comparison.plan)
        remarks.append(
            f"Under some of these rules {stronger} is no better than {weaker}, so the answer on "
            "skill leaves that pair out. The two may just play alike there, which does not show a "
            "game of luck. Try others, such as --skill pimc greedy."
        )
    if CARDS not in comparison.columns and comparison.panel.rows:
        remarks.append(
            "This run is from an older omi-sim, which measured length in hands, closeness by the "
            "winner's margin and fairness by one seat. Run it again for sounder measures."
        )
    return remarks


def findings_on(comparison: Comparison) -> list[str]:
    """Returns a paragraph for each variant or for a curve, and then any remarks on the players."""
    plan = comparison.plan
    paragraphs = [_on_variant(comparison, variant) for variant in comparison.detailed]
    if len(comparison.detailed) < len(plan.variants):
        paragraphs += curve_findings.on_settings(comparison)
    if plan.wanted_length:
        paragraphs.append(curve_findings.on_best_game(comparison))
    return paragraphs + _on_players(comparison)


def details_on(comparison: Comparison) -> Iterator[str]:
    """Yields a paragraph for each form of a variant about which there is more to say."""
    plan = comparison.plan
    for variant in comparison.detailed:
        for match in variant.matches:
            if details := list(_MatchFindings(comparison, variant, match.length_matched).details()):
                form = " at equal length" if match.length_matched else ""
                yield f"On {variant.name}{form}: {' '.join(details)}"
    if unpaired := [x.rules for x in plan.variants if x.rules.seating != plan.rules.seating]:
        where = "with another number of sides"
        if any(x.players != plan.rules.players for x in unpaired):
            where = "at another table size" if len(plan.variants) == 1 else "at other table sizes"
        has_other_par = any(x.sides != plan.rules.sides for x in unpaired)
        rates = ", nor win rates compared" if has_other_par else ""
        yield f"Games {where} cannot be paired{rates}."
