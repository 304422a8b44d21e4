"""A comparison's numbers, put into plain sentences."""

from collections.abc import Callable, Sequence

from omi_sim.game.rules import Rules
from omi_sim.metrics.standard import LENGTH, POINTS_PER_HAND, SKILL, WIN_RATE
from omi_sim.report.tables.comparison import NO_SKILL_GAP, EffectRow, VariantRow
from omi_sim.report.tables.effects import Effects, detailed_variants
from omi_sim.report.terminal.layout import amount
from omi_sim.runs.plan import Plan, Variant
from omi_sim.stats.length_search import LENGTH_PROMISED

_MOST_BOTS_NAMED = 2
_MOST_RANGES = 5
_MANY_UNFINISHED = 0.01
_NO_MATCH = {
    "same": "Its games are already as long as the base game's, so it needs no length matching.",
    "impossible": "No target brings its length within 2% of the base game's with games that end.",
    "fixed": "It lasts a fixed number of hands, so there is no target to match its length with.",
    "only_target": "Only the target differs, so there is no length to match.",
}


def _listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def _change(effects: Effects, row: EffectRow) -> str:
    wording = effects.metric(row).wording
    ends = f"from {amount(wording, row.base, 1)} to {amount(wording, row.value, 1)}"
    if wording.directions is None:  # a bot's win rate
        return f"{row.bot} wins {'more' if row.verdict == 'higher' else 'less'} ({ends})"
    return f"{wording.directions[row.verdict == 'lower']} ({ends}{wording.unit})"


def _changes(effects: Effects, rows: list[EffectRow]) -> list[str]:
    changed = [row for row in rows if row.verdict in ("higher", "lower")]
    worded = [metric.name for metric in effects.ranked if metric.wording.directions]
    of_game = [row for name in worded for row in changed if row.metric == name]
    of_bots = [row for row in changed if row.metric == WIN_RATE.name]
    of_bots.sort(key=lambda row: -abs(row.difference or 0))
    changes = [_change(effects, row) for row in [*of_game, *of_bots[:_MOST_BOTS_NAMED]]]
    points = {row.verdict for row in changed if row.metric == POINTS_PER_HAND.name}
    if points:
        changes.append(f"points per hand are {points.pop() if len(points) == 1 else 'shared anew'}")
    return changes


def _metrics_with(effects: Effects, rows: list[EffectRow], verdicts: set[str]) -> list[str]:
    """The metrics for which these are all the verdicts, over all bots."""
    return [
        metric.wording.plural or metric.wording.label
        for metric in effects.metrics
        if {row.verdict for row in rows if row.metric == metric.name} == verdicts
    ]


def _on_match(
    opening: str, effects: Effects, rows: list[EffectRow], summary: VariantRow, base: VariantRow
) -> list[str]:
    unfinished = max(each.unfinished / max(each.games, 1) for each in (summary, base))
    if unfinished > _MANY_UNFINISHED:
        whose = " under the base rules" * (summary.unfinished < base.unfinished)
        return [
            f"{opening}, {unfinished:.1%} of games do not end{whose}, which distorts every figure "
            "about winning or length."
        ]
    distorted = [effects.subject(row) for row in rows if row.unfinished > _MANY_UNFINISHED]
    rows = [row for row in rows if row.unfinished <= _MANY_UNFINISHED]
    sentences = [f"{opening}, {_listed(_changes(effects, rows)) or 'no change shows'}."]
    if same := _metrics_with(effects, rows, {"equivalent"}):
        sentences.append(f"No practical change in {_listed(same)}.")
    compared = [row for row in rows if row.paired or not effects.metric(row).depends_on_players]
    unclear = _metrics_with(effects, compared, {"inconclusive"})
    if unclear := unclear + _metrics_with(effects, compared, {"inconclusive", "equivalent"}):
        sentences.append(f"Too few games to tell for {_listed(unclear)}.")
    if distorted:
        sentences.append(f"Games that do not end distort {_listed(distorted)}.")
    skill = next((row for row in rows if row.metric == SKILL.name and row.length_matched), None)
    if skill and abs(skill.length_gap) > LENGTH_PROMISED:
        side = "longer" if skill.length_gap > 0 else "shorter"
        sentences.append(
            f"The games that measure skill are still {abs(skill.length_gap):.0%} {side}."
        )
    if summary.ranking_changed:
        sentences.append(f"The bots' ranking changes, to {summary.ranking}.")
    elif summary.ranking != base.ranking:
        sentences.append("The bots' order differs, but no swap is significant.")
    return sentences


def _on_variant(
    base: Rules, variant: Variant, effects: Effects, summaries: Sequence[VariantRow]
) -> list[str]:
    own = {row.length_matched: row for row in summaries if row.variant == variant.name}
    given = effects.of(variant, False)
    if variant.rules == base:
        return [f"{variant.name} is the same as the base rules, so nothing changes."]
    sentences = _on_match(f"With {variant.name}", effects, given, own[False], summaries[0])
    if not given[0].paired:
        sentences.append(
            "With another number of players, games cannot be paired, and win rates cannot be "
            "compared because par differs."
        )
    if variant.matching != "matched":
        return [" ".join([*sentences, _NO_MATCH.get(variant.matching, "")]).strip()]
    matched = effects.of(variant, True)
    opening = f"With {variant.name} at equal length (target {variant.matched_target:,})"
    # Matching is to within 2%, so a verdict on the length that is left would say nothing new.
    rest = [row for row in matched if row.metric != LENGTH.name]
    at_equal_length = _on_match(opening, effects, rest, own[True], summaries[0])
    reversed_ = [
        f"{effects.subject(before)} ({before.verdict} as given, {after.verdict} at equal length)"
        for before, after in zip(given, matched, strict=True)
        if {before.verdict, after.verdict} == {"higher", "lower"} and after in rest
    ]
    if reversed_:
        at_equal_length.append(f"The verdict reverses for {_listed(reversed_)}.")
    return [" ".join(sentences), " ".join(at_equal_length)]


def _ranges(effects: Effects, rows: list[EffectRow]) -> list[str]:
    """The least and the most of each figure that some setting changes."""
    by_subject: dict[str, list[EffectRow]] = {}
    for row in sorted(rows, key=lambda row: effects.ranked.index(effects.metric(row))):
        if row.value is not None:
            by_subject.setdefault(effects.subject(row), []).append(row)
    ranges = []
    for name, own in by_subject.items():
        if any(row.verdict in ("higher", "lower") for row in own):
            wording = effects.metric(own[0]).wording
            ends = (extreme(own, key=lambda row: row.value or 0) for extreme in (min, max))
            least, most = (f"{amount(wording, row.value, 1)} ({row.variant})" for row in ends)
            ranges.append(f"{name} from {least} to {most}")
    more = len(ranges) - _MOST_RANGES
    return ranges[:_MOST_RANGES] + [f"and {more} more"] * (more > 0)


def _on_curve(
    variants: list[Variant], effects: Effects, summaries: Sequence[VariantRow]
) -> list[str]:
    names = {variant.name for variant in variants}
    rows, matched = (
        [
            row
            for variant in variants
            for row in effects.of(variant, form)
            if row.unfinished <= _MANY_UNFINISHED and not (form and row.metric == LENGTH.name)
        ]
        for form in (False, True)
    )
    opening = f"Over {len(variants)} settings of {_listed(list(variants[0].varied))}"
    moves = "; ".join(_ranges(effects, rows))
    sentences = [f"{opening}, these move: {moves}." if moves else f"{opening}, no change shows."]
    if any(row.length_matched for row in matched):
        sentences.append(
            f"At equal length: {'; '.join(_ranges(effects, matched)) or 'no change shows'}."
        )
    distorted = [
        v.name
        for v in variants
        if any(row.unfinished > _MANY_UNFINISHED for row in effects.of(v, False))
    ]
    if distorted:
        sentences.append(
            f"That leaves out the figures of games that do not end, with {'; '.join(distorted)}."
        )
    elif same := _metrics_with(effects, rows, {"equivalent"}):
        sentences.append(f"No practical change in {_listed(same)}.")
    if not all(row.paired for row in rows):
        sentences.append("Other table sizes cannot be paired, nor their win rates compared.")
    remarks: dict[str, Callable[[VariantRow], object]] = {
        "The bots' ranking changes with": lambda row: row.ranking_changed,
        "No target restores the length with": lambda row: row.matching == "impossible",
    }
    for remark, applies in remarks.items():
        if where := [row.variant for row in summaries if row.variant in names and applies(row)]:
            sentences.append(f"{remark} {'; '.join(dict.fromkeys(where))}.")
    return [" ".join(sentences)]


def findings_on(plan: Plan, effects: Effects, summaries: Sequence[VariantRow]) -> list[str]:
    """Paragraphs on what changed and what did not."""
    if not summaries[0].games:
        return ["No game has been played yet."]
    detailed = detailed_variants(plan)
    paragraphs = [
        text
        for variant in detailed
        for text in _on_variant(plan.rules, variant, effects, summaries)
    ]
    rest = [variant for variant in plan.variants if variant not in detailed]
    paragraphs += _on_curve(rest, effects, summaries) if rest else []
    if any(NO_SKILL_GAP in (row.note or "") for row in effects.rows):
        paragraphs.append(
            "Under some of these rules, the stronger bot that measures skill is no better than the "
            "weaker. The two may just play alike there, so it does not show a game of luck. Try "
            "others, such as --skill pimc greedy."
        )
    return paragraphs
