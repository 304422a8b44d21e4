"""The command lines that play a run, or one game of it, again."""

import os
import re
import shlex
import subprocess
from pathlib import Path

from omi_sim.plugins.bot import Bot
from omi_sim.plugins.origins import short_path
from omi_sim.runs.plan import Options, Plan


def command_line(*words: object) -> str:
    """An omi-sim command, quoted for this system's shell."""
    texts = ["omi-sim", *(short_path(w) if isinstance(w, Path) else str(w) for w in words)]
    return subprocess.list2cmdline(texts) if os.name == "nt" else shlex.join(texts)


def _argument(bot: Bot) -> str:
    source = bot.argument or f"{short_path(bot.file)}:{bot.name}"
    has_default_label = re.fullmatch(re.escape(bot.name) + r"(,.*|#\d+)?", bot.label)
    return source if has_default_label else f"{bot.label}={source}"


def run_command(plan: Plan, games: int | None = None) -> str:
    """The command that plays the plan, or as many of its first games."""
    part = plan.parts[0]
    bots = [_argument(plan.bots[index]) for index in part.bots]
    words: list[object] = [*bots[:-1], "--against", bots[-1]] if part.against else [*bots]
    if plan.rules.differences():
        words += ["--rules", plan.rules.as_text()]
    words += ["--games", games or plan.games, "--seed", plan.seed]
    if plan.options.move_timeout != Options.move_timeout:
        words += ["--move-timeout", f"{plan.options.move_timeout:g}"]
    return command_line(plan.kind, *words)
