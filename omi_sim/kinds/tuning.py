"""A tuning: a search for a bot's best parameters, and then fresh games to measure them."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from omi_sim.game.parameters import Parameter, read_parameters
from omi_sim.game.rules import setting_text, settings_text
from omi_sim.kinds.commands import bot_argument
from omi_sim.kinds.kind import Kind
from omi_sim.kinds.tournament import Tournament
from omi_sim.plugins.naming import parse_request, with_unique_labels
from omi_sim.plugins.plugin import Plugin
from omi_sim.runs.plan import Disqualified, Plan
from omi_sim.runs.progress import Progress
from omi_sim.runs.rounds import Rounds

if TYPE_CHECKING:
    from omi_sim.report.tuning import TuningResult


def _with_values(bot: Plugin, label: str, values: Mapping[str, Parameter]) -> Plugin:
    argument = None
    if bot.argument:
        _, source, given = parse_request(bot.argument)
        named = {*read_parameters(bot.name, bot.parameters, given), *values}
        settings = {key: x for key, x in (bot.parameters | dict(values)).items() if key in named}
        argument = f"{source},{settings_text(settings)}"
    return replace(bot, label=label, parameters=bot.parameters | dict(values), argument=argument)


class Tune(Kind["TuningResult"]):
    """At first its bots are the given one and the opponent. The search adds the tuned one, and for
    each changed parameter a copy of that with the default put back.
    """

    name = "tune"
    tables = (*Tournament.tables, "importance", "generations")

    def result(self, plan: Plan, progress: Progress, folder: Path | None) -> "TuningResult":
        from omi_sim.report.tuning import TuningResult

        return TuningResult(plan, progress, folder, self.command(plan))

    def settle(self, plan: Plan, rounds: Rounds) -> Plan:
        if plan.tuned:
            return plan
        (given, opponent), (main, search), best = plan.bots, plan.line_ups, rounds.tune()
        tuned = _with_values(given, "tuned", best)
        reverted = [
            _with_values(tuned, f"tuned but for {name}", {name: given.parameters[name]})
            for name in best
            if best[name] != given.parameters[name]
        ]
        bots = with_unique_labels(
            [(x, x in plan.bots) for x in (given, opponent, tuned, *reverted)]
        )
        entrants = (*range(2, len(bots)), 1)
        # Together these play twice the games of one entrant, however many parameters there are.
        share = max(1, len(reverted) // 2)
        importance = replace(search, purpose="importance", bots=entrants, one_of=share)
        line_ups = (replace(main, bots=(2, 0, 1)), search, *[importance] * (len(reverted) > 1))
        return replace(plan, bots=tuple(bots), line_ups=line_ups)

    def without(self, plan: Plan, offender: Disqualified) -> Plan | None:
        """A mixture of tuned and default values may break where neither does."""
        if offender.bot not in [bot.label for bot in plan.bots[3:]]:
            return None
        return replace(plan, line_ups=plan.line_ups[:2], disqualified=(offender,))

    def command(self, plan: Plan, games: int | None = None) -> str:
        assert plan.tuning is not None
        return super().command(plan, plan.tuning.budget)

    def subject_words(self, plan: Plan) -> list[str]:
        assert plan.tuning is not None
        words = [bot_argument(plan.bots[0]), "--against", bot_argument(plan.bots[1])]
        for name, low, high in plan.tuning.ranges:
            words += ["--param", f"{name}={setting_text(low)}:{setting_text(high)}"]
        return words
