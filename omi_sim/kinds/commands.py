"""The command lines that play a run, or one game of it, again."""

from omi_sim.plugins.plugin import Plugin
from omi_sim.plugins.short_labels import has_default_label, source_of
from omi_sim.runs.plan import Options, Plan


def bot_argument(bot: Plugin) -> str:
    """The BOT that enters it again."""
    source = bot.argument or source_of(bot)
    return source if has_default_label(bot) else f"{bot.label}={source}"


def option_words(plan: Plan, games: int | None = None) -> list[object]:
    """The options that all kinds of run share."""
    words: list[object] = []
    if plan.rules.differences():
        words += ["--rules", plan.rules.as_text()]
    for metric in plan.metrics:
        words += ["--metric", bot_argument(metric)]
    words += ["--games", games or plan.games, "--seed", plan.seed]
    for name in ("confidence", "precision", "require", "pilot_games", "move_timeout"):
        if (value := getattr(plan.options, name)) != getattr(Options, name):
            words += ["--" + name.replace("_", "-"), value]
    if plan.options.rate_tolerance == plan.options.relative_tolerance:  # the defaults differ
        words += ["--tolerance", plan.options.rate_tolerance]
    return words
