"""Puts a comparison's findings together."""

from omi_sim.commands.compare.report import phrases
from omi_sim.commands.compare.report.curve_findings import NO_DIFFERENCE, on_best, on_settings
from omi_sim.commands.compare.report.effect_rows import detailed_variants
from omi_sim.commands.compare.report.tables import Compared
from omi_sim.commands.compare.report.variant_findings import on_variant, sentences
from omi_sim.render.layout import listed

_MOST_NAMED = 4
_NOT_ADAPTED = (
    "These players have not adapted to the rules. --train adds players that learn them, and tests "
    "for new strategy."
)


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


def _on_best_game(compared: Compared, hands: float) -> str:
    variants = compared.plan.variants
    left_out = listed((each.name for each in variants if not each.matched_target), _MOST_NAMED)
    opening = f"Of the games of {hands:g} hands" + f", without {left_out}" * bool(left_out)
    return sentences(opening, on_best(compared, variants, matched=True) or [NO_DIFFERENCE])


def findings_on(compared: Compared) -> list[str]:
    """Returns a paragraph for each variant or form of a curve, then any remarks on the players."""
    plan = compared.plan
    if not compared.tables.variants[0].games:
        return ["No game has been played yet."]
    detailed = detailed_variants(plan)
    paragraphs = [on_variant(compared, variant) for variant in detailed]
    if varied := [variant for variant in plan.variants if variant not in detailed]:
        paragraphs += on_settings(compared, varied)
    if plan.options.match_length:
        paragraphs.append(_on_best_game(compared, plan.options.match_length))
    return paragraphs + _on_players(compared)
