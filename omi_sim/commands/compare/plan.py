"""A comparison: the base rules and each variant, played by several line-ups."""

import contextlib
import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING

from omi_sim.commands.compare.panel import with_all_matches, with_trained_players
from omi_sim.commands.kind import Kind, bot_argument
from omi_sim.errors import InputError
from omi_sim.game.rule_text import read_settings
from omi_sim.game.rules import Rules, setting_text
from omi_sim.runs.plan import BASE, Disqualified, Plan, Variant
from omi_sim.runs.progress import Progress
from omi_sim.runs.rounds import Rounds

if TYPE_CHECKING:
    from omi_sim.commands.compare.report.result import ComparisonResult


class Comparison(Kind["ComparisonResult"]):
    """Its rounds are the pilot games that match the variants' lengths, and its trainings."""

    name = "compare"
    tables = (
        *("effects", "variants", "curves", "standings", "distributions", "histograms"),
        *("panel", "answers"),
    )

    def result(self, plan: Plan, progress: Progress, folder: Path | None) -> "ComparisonResult":
        from omi_sim.commands.compare.report.result import ComparisonResult

        return ComparisonResult(plan, progress, folder, self.command(plan))

    def settle(self, plan: Plan, rounds: Rounds) -> Plan:
        if any(variant.matching == "pending" for variant in plan.variants):
            from omi_sim.commands.compare.length_matching import with_matched_lengths

            plan = with_all_matches(with_matched_lengths(plan, rounds))
        if plan.trainings and not plan.line_up_for("trained_equals"):
            plan = with_trained_players(plan, rounds.train())
        return plan

    def without(self, plan: Plan, offender: Disqualified) -> Plan | None:
        """A bot may count on its own card being played. Its slipping copy is then no measure."""
        slips = plan.line_up_for("slips")
        if slips is None or offender.bot != plan.labels(slips)[-1]:
            return None
        line_ups = tuple(each for each in plan.line_ups if each.purpose != "slips")
        return dataclasses.replace(plan, line_ups=line_ups, disqualified=(offender,))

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
        skill = plan.line_up_for("skill")
        assert skill is not None
        words += ["--skill", *(bot_argument(plan.bots[bot]) for bot in skill.bots)]
        if plan.options.match_length:
            words += ["--match-length", f"{plan.options.match_length:.15g}"]
        if of_base := [training for training in plan.trainings if training.match == BASE]:
            words += ["--train", "--trainings", str(len(of_base))]
            words += ["--budget", str(of_base[0].budget)]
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
