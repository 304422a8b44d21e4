"""The command lines that play a run, or one game of it, again."""

import contextlib
import os
import re
import shlex
import subprocess
from pathlib import Path

from omi_sim.errors import InputError
from omi_sim.game.rule_text import read_settings
from omi_sim.game.rules import Rules, setting_text
from omi_sim.plugins.bot import Bot
from omi_sim.plugins.origins import short_path
from omi_sim.runs.plan import Options, Plan, Variant


def command_line(*words: object) -> str:
    """An omi-sim command, quoted for this system's shell."""
    texts = ["omi-sim", *(short_path(w) if isinstance(w, Path) else str(w) for w in words)]
    return subprocess.list2cmdline(texts) if os.name == "nt" else shlex.join(texts)


def _argument(bot: Bot) -> str:
    file = short_path(bot.path) if bot.path.suffix == ".py" else "YOUR_FILE.py"
    source = bot.argument or f"{file}:{bot.name}"
    has_default_label = re.fullmatch(re.escape(bot.name) + r"(,.*|#\d+)?", bot.label)
    return source if has_default_label else f"{bot.label}={source}"


def _subject_words(plan: Plan) -> list[object]:
    """The arguments that say who plays, and under which variants."""
    part = plan.parts[0]
    bots = [_argument(plan.bots[index]) for index in part.bots]
    if plan.kind != "compare":
        return [*bots[:-1], "--against", bots[-1]] if part.against else [*bots]
    axes: dict[str, dict[str, None]] = {}
    words: list[object] = []
    for variant in plan.variants:
        for key, value in variant.varied.items():
            axes.setdefault(key, {})[setting_text(value)] = None
        if not variant.varied:
            words.append(_variant_argument(variant, plan.rules))
    words += [
        word for key, values in axes.items() for word in ("--vary", f"{key}={','.join(values)}")
    ]
    words += [word for bot in bots for word in ("--bot", bot)]
    words += ["--skill", *map(_argument, plan.bots[-2:])]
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


def run_command(plan: Plan, games: int | None = None) -> str:
    """The command that plays the plan, or as many of its first games."""
    words = _subject_words(plan)
    if plan.rules.differences():
        words += ["--rules", plan.rules.as_text()]
    words += ["--games", games or plan.games, "--seed", plan.seed]
    for name in ("confidence", "precision", "pilot_games", "move_timeout"):
        if (value := getattr(plan.options, name)) != getattr(Options, name):
            words += ["--" + name.replace("_", "-"), value]
    if plan.options.rate_tolerance == plan.options.relative_tolerance:  # the defaults differ
        words += ["--tolerance", plan.options.rate_tolerance]
    return command_line(plan.kind, *words)
