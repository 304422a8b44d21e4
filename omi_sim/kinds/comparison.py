"""A comparison: the base rules and each variant, played by several line-ups."""

import contextlib
import dataclasses
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from omi_sim.errors import InputError
from omi_sim.game.rule_text import read_settings
from omi_sim.game.rules import Rules, setting_text
from omi_sim.kinds.commands import bot_argument
from omi_sim.kinds.kind import Kind
from omi_sim.runs.plan import Plan, Variant, line_ups_for
from omi_sim.runs.progress import Progress
from omi_sim.runs.rounds import Rounds

if TYPE_CHECKING:
    from omi_sim.report.comparison import ComparisonResult


def with_variants(plan: Plan, variants: Iterable[Variant]) -> Plan:
    """The comparison of these variants. The plan's last two bots are those that measure skill."""
    plan = dataclasses.replace(plan, variants=tuple(variants))
    stronger = len(plan.bots) - 2
    line_ups = (
        *line_ups_for("main", range(stronger), plan.matches),
        *line_ups_for("skill", [stronger, stronger + 1], plan.matches, against=True),
        *line_ups_for("first_lead", [stronger], plan.matches),
    )
    return dataclasses.replace(plan, line_ups=line_ups)


class Comparison(Kind["ComparisonResult"]):
    """Its rounds are the pilot games that match the variants' lengths."""

    name = "compare"
    tables = ("effects", "variants", "curves", "standings", "distributions", "histograms")

    def result(self, plan: Plan, progress: Progress, folder: Path | None) -> "ComparisonResult":
        from omi_sim.report.comparison import ComparisonResult

        return ComparisonResult(plan, progress, folder, self.command(plan))

    def settle(self, plan: Plan, rounds: Rounds) -> Plan:
        if all(variant.matching != "pending" for variant in plan.variants):
            return plan
        from omi_sim.kinds.length_matching import match_lengths

        return with_variants(plan, match_lengths(plan, rounds))

    def subject_words(self, plan: Plan) -> list[str]:
        axes: dict[str, dict[str, None]] = {}
        words = []
        for variant in plan.variants:
            for key, value in variant.varied.items():
                axes.setdefault(key, {})[setting_text(value)] = None
            if not variant.varied:
                words.append(_variant_argument(variant, plan.rules))
        for key, values in axes.items():
            words += ["--vary", f"{key}={','.join(values)}"]
        for bot in plan.line_ups[0].bots:
            words += ["--bot", bot_argument(plan.bots[bot])]
        words += ["--skill", *map(bot_argument, plan.bots[-2:])]
        return words + ["--no-length-match"] * (plan.variants[0].matching == "off")


def _variant_argument(variant: Variant, base: Rules) -> str:
    """Its name, unless that is a file, which may have changed, or a name given from Python."""
    with contextlib.suppress(InputError):
        if (
            ".toml" not in variant.name.lower()
            and base.changed(read_settings(variant.name)) == variant.rules
        ):
            return variant.name
    return variant.rules.as_text(base)
