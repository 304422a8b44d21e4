"""Writes a comparison's findings: a paragraph on each variant, and remarks on the players."""

from collections.abc import Iterator

from omi_sim.commands.compare.length_matching import LENGTH_PROMISED
from omi_sim.commands.compare.plan import ComparePlan
from omi_sim.commands.compare.report import curve_findings, effect_rows, phrases
from omi_sim.commands.compare.report.effect_rows import Answer, EffectRow, PanelRow, grouped
from omi_sim.commands.compare.report.phrases import direction, sentences
from omi_sim.commands.compare.report.tables import Compared
from omi_sim.commands.compare.variants import Variant
from omi_sim.metrics.definition import Metric
from omi_sim.metrics.panel import MARGIN_IN_TRICKS, RELEARNING, TURNAROUNDS
from omi_sim.metrics.standard import LENGTH, MARGIN, SKILL, WIN_RATE
from omi_sim.plugins.finding import FAST_BOTS
from omi_sim.render.layout import listed, number
from omi_sim.runs.plan import BASE

_NOT_ADAPTED = (
    "These players have not adapted to the rules. --train adds players that learn them, and tests "
    "for new strategy."
)
_WORSE = "nothing and does worse, which suggests too small a --budget"
_MOST_BOTS_NAMED = 2
_LONGEST_RULES = 40  # Rules with a longer text are not shown in brackets after a name.
_LENGTH_GAP_TOLD = 0.05  # A smaller gap in length is mentioned only in the notes.
_WITHOUT_CHANGE = {
    "equivalent": "there is no practical change in {}",
    "inconclusive": "any change in {} is unclear",
}
_NO_MATCH = {
    "impossible": "No target brings its length within 2% of the aim with games that end.",
    "fixed": "It lasts a fixed number of hands, so there is no target to match its length with.",
}


def _whom(plan: ComparePlan, rows: list[PanelRow]) -> str:
    return phrases.whom(plan, (row.line_up for row in rows))


def _on_dependence(plan: ComparePlan, answer: Answer) -> str:
    """Names the two line-ups that differ most. If one line-up leads the answer, it is first."""
    ordered = sorted(answer.quoted, key=lambda row: row.difference or 0)
    leader = answer.leading if len(answer.leading) == 1 else []
    named = dict.fromkeys([*leader, *ordered[:1], *ordered[-1:]])
    sizes = (f"{phrases.size(answer.metric, [row])} for {_whom(plan, [row])}" for row in named)
    return phrases.depends(answer.metric, ", ".join(sizes))


def _on_skill(plan: ComparePlan, answer: Answer) -> str:
    change = direction(SKILL, answer.verdict == "lower")
    if not answer.is_whole or answer.supporting != answer.rows or len(answer.rows) == 1:
        return f"for {_whom(plan, answer.supporting)}, {change}"
    trained = ["trained players"] if answer.leading != answer.rows else []
    return f"for {listed([*trained, phrases.skill_bots(plan)[0]])} in every line-up, {change}"


def _on_relearning(plan: ComparePlan, answer: Answer) -> Iterator[str]:
    for row in answer.rows:
        if row.verdict == "higher":
            gain = f"{number(100 * (row.difference or 0))} points of win rate: good play changes"
        elif row.verdict == "lower":
            gain = _WORSE
        elif row.high is None:
            continue
        else:
            gain = f"at most {row.high * 100 + 0.05:.1f} points" if row.high > 0 else "nothing"
        yield f"{_whom(plan, [row])} gains {gain}"


class _MatchFindings:
    """Writes the clauses on one variant, either as given or at equal length."""

    def __init__(self, compared: Compared, variant: Variant, matched: bool) -> None:
        self._compared, self._plan = compared, compared.plan
        self._mixed = compared.effects.of(variant, matched)
        self._panel = compared.panel.of(variant, matched)
        self._summary = compared.summary(variant.name, matched)
        self._base = compared.summary(BASE, matched and bool(compared.plan.base_target))
        self._answers = {each: Answer.on(each, self._panel) for each in compared.told(matched)}

    def _aside(self, answer: Answer) -> str:
        """Returns a remark that the table lacks: a size, or a measure that goes the other way."""
        opposite = {"higher": "lower", "lower": "higher"}[answer.verdict]
        if answer.metric is TURNAROUNDS:
            row = answer.leading[0]
            return f" ({phrases.from_to(TURNAROUNDS, row.base, row.value)})"
        if answer.metric is MARGIN_IN_TRICKS:
            is_reversed = Answer.on(MARGIN, self._panel).verdict == opposite
            return f" ({phrases.AS_A_SHARE})" if is_reversed else ""
        mixed = effect_rows.row_for(answer.metric, self._mixed)
        is_reversed = mixed is not None and mixed.verdict == opposite and not mixed.is_distorted
        return f" ({phrases.AT_MIXED_TABLES})" if is_reversed else ""

    def _on_panel(self, metrics: list[Metric], told_if_still: list[Metric]) -> Iterator[str]:
        """Yields one clause for all that the same players show, and one for each other finding."""
        answers = [self._answers[metric] for metric in metrics if metric is not RELEARNING]
        shown = []
        for answer in answers:
            if answer.has_moved and answer.metric is not SKILL:
                change = direction(answer.metric, answer.verdict == "lower") + self._aside(answer)
                shown.append((_whom(self._plan, answer.leading), change))
        quotable = [each for each in answers if each.quoted and each.metric in told_if_still]
        for verdict, words in _WITHOUT_CHANGE.items():
            still = (answer for answer in quotable if answer.verdict == verdict)
            labels = grouped((_whom(self._plan, x.leading), x.metric.wording.label) for x in still)
            shown += [(players, words.format(listed(own))) for players, own in labels.items()]
        yield from (f"for {players}, {listed(own)}" for players, own in grouped(shown).items())
        yield from (_on_skill(self._plan, x) for x in answers if x.metric is SKILL and x.has_moved)
        yield from (_on_dependence(self._plan, x) for x in answers if x.verdict == "depends")
        if RELEARNING in metrics:
            yield from _on_relearning(self._plan, self._answers[RELEARNING])

    def _mixed_change(self, row: EffectRow) -> str:
        metric = self._compared.effects.metric(row)
        levels = phrases.from_to(metric, row.base, row.value)
        if metric is WIN_RATE:
            return f"{row.bot} wins {'more' if row.verdict == 'higher' else 'less'} ({levels})"
        return f"{direction(metric, row.verdict == 'lower')} ({levels})"

    def _on_mixed_tables(self) -> Iterator[str]:
        """Yields a clause on the user's own metrics and bots, and on any new ranking."""
        moved = [row for row in self._mixed if row.has_moved and not row.is_distorted]
        own = {metric.name for metric in self._compared.own_metrics}
        told = [row for row in moved if row.metric in own]
        if self._plan.labels(self._plan.line_ups[0]) != list(FAST_BOTS):
            rates = [row for row in moved if row.metric == WIN_RATE.name]
            told += sorted(rates, key=lambda row: -abs(row.difference or 0))[:_MOST_BOTS_NAMED]
        changes = list(map(self._mixed_change, told))
        if self._summary.ranking_changed:
            changes.append(f"the bots' ranking changes, to {self._summary.ranking}")
        if changes:
            yield f"at {phrases.MIXED}, {listed(changes)}"

    def _on_limits(self) -> Iterator[str]:
        """Yields a clause on anything that makes the figures misleading."""
        if any(row.is_distorted for row in (*self._mixed, *self._panel)):
            yield self._on_endless_games()
        elif self._summary.length_matched:
            skill = max(self._answers[SKILL].leading, key=lambda x: abs(x.length_gap), default=None)
            if skill and abs(skill.length_gap) > _LENGTH_GAP_TOLD:
                gap, way = abs(skill.length_gap), "longer" if skill.length_gap > 0 else "shorter"
                yield f"for {_whom(self._plan, [skill])}, games are still {gap:.0%} {way}"

    def _on_endless_games(self) -> str:
        shares = {f"for {_whom(self._plan, [row])}": row.unfinished for row in self._panel}
        shares[f"at {phrases.MIXED}"] = self._mixed[0].unfinished
        where = max(shares, key=shares.__getitem__)
        whose = " under the base rules" if self._summary.unfinished < self._base.unfinished else ""
        finding = f"{where}, {shares[where]:.1%} of games do not end{whose}"
        return f"{finding}, which distorts every figure about winning or length"

    def _shows_change(self, metric: Metric) -> bool:
        return self._answers[metric].verdict not in _WITHOUT_CHANGE

    def in_full(self) -> list[str]:
        """Returns clauses on all changes. If there are none, they say what stays the same."""
        metrics = list(self._answers)
        still = [] if any(map(self._shows_change, metrics)) else metrics
        return [*self._on_panel(metrics, still), *self._on_mixed_tables(), *self._on_limits()]

    def after(self, given: "_MatchFindings") -> list[str]:
        """Returns clauses on only what differs from the findings on the variant as given."""
        metrics = [m for m, x in self._answers.items() if x.verdict != given._answers[m].verdict]
        metrics = [m for m in metrics if given._shows_change(m) or self._shows_change(m)]
        found = list(self._on_panel(metrics, list(filter(given._shows_change, metrics))))
        if self._mixed_verdicts() != given._mixed_verdicts():
            found += self._on_mixed_tables()
        return [*found, *self._on_limits()]

    def _mixed_verdicts(self) -> list[object]:
        names = {WIN_RATE.name, *(metric.name for metric in self._compared.own_metrics)}
        verdicts = (row.verdict for row in self._mixed if row.metric in names)
        return [self._summary.ranking_changed, *verdicts]


def _on_nearest_target(compared: Compared, variant: Variant) -> list[str]:
    """Says how far off the length is, where a target in tokens cannot come near enough."""
    length = effect_rows.row_for(LENGTH, compared.effects.of(variant, matched=True))
    if not (variant.rules.has_tokens and length and abs(length.length_gap) > LENGTH_PROMISED):
        return []
    gap = f"{abs(length.length_gap):.0%} {'longer' if length.length_gap > 0 else 'shorter'}"
    return [
        f"No target comes nearer to equal length than {length.target:,}, at which games at "
        f"{phrases.MIXED} are {gap}."
    ]


def _on_variant(compared: Compared, variant: Variant) -> str:
    """Returns the paragraph on a variant: its changes as given, and at equal length."""
    plan, name = compared.plan, variant.name
    if variant.rules == plan.rules:
        return f"{name} is the same as the base rules, so nothing changes."
    if name != (rules := variant.rules.as_text(plan.rules)) and len(rules) <= _LONGEST_RULES:
        name += f" ({rules})"
    given = _MatchFindings(compared, variant, False)
    if variant.matched_target is None:
        parts = [sentences(name, given.in_full()), _NO_MATCH.get(variant.matching, "")]
    else:
        matched = _MatchFindings(compared, variant, True)
        form = phrases.at_equal_length(variant.matched_target)
        if plan.options.match_length:
            parts = [sentences(f"{name}, {form}", matched.in_full())]
        else:
            parts = [sentences(name, given.in_full())]
            if differing := matched.after(given):
                parts.append(sentences(phrases.capitalised(form), differing))
    parts += _on_nearest_target(compared, variant)
    parts += (f"{phrases.capitalised(x)}." for x in phrases.on_pairing(plan.rules, [variant.rules]))
    return " ".join(filter(None, parts))


def _on_players(compared: Compared) -> list[str]:
    remarks = [] if compared.plan.trainings else [_NOT_ADAPTED]
    if any(row.shows_no_skill for row in compared.effects.rows):
        stronger, weaker = phrases.skill_bots(compared.plan)
        remarks.append(
            f"Under some of these rules {stronger} is no better than {weaker}, so the answer on "
            "skill leaves that pair out. The two may just play alike there, which does not show a "
            "game of luck. Try others, such as --skill pimc greedy."
        )
    return remarks


def findings_on(compared: Compared) -> list[str]:
    """Returns a paragraph for each variant or form of a curve, then any remarks on the players."""
    plan = compared.plan
    paragraphs = [_on_variant(compared, variant) for variant in compared.detailed]
    if len(compared.detailed) < len(plan.variants):
        paragraphs += curve_findings.on_settings(compared)
    if plan.options.match_length:
        paragraphs.append(curve_findings.on_best_game(compared, plan.options.match_length))
    return paragraphs + _on_players(compared)
