"""The message for a bot that went wrong in a game."""

from pathlib import Path

from omi_sim.cards import card_text, cards_text
from omi_sim.errors import BotError
from omi_sim.plugins.origins import short_path
from omi_sim.runs.commands import command_line, run_command
from omi_sim.runs.plan import BASE, Plan
from omi_sim.runs.tasks import PlayFaultError


def describe(
    fault: PlayFaultError, plan: Plan, folder: Path | None, repeatable: bool = True
) -> BotError:
    """Names the bot, its line, the game and the cards, and says how to see it again."""
    moment, part = fault.moment, plan.parts[fault.part]
    bot = plan.bots[part.bots[moment.entrant]]
    match = part.matches[moment.match]
    lines = [
        f"bot {bot.label!r} {fault.problem}",
        f"  at {fault.place}" if fault.place else f"  in {short_path(bot.path)}",
        f"  in game {moment.game}, hand {moment.hand}, play {moment.play}, in seat {moment.seat}",
        f"  held:  {cards_text(moment.held)}",
        f"  legal: {cards_text(moment.legal)}",
        f"  table: {' '.join(map(card_text, moment.table)) or '(it leads)'}",
    ]
    if plan.kind == "compare":
        games = "" if part.purpose == "main" else f", in the {part.purpose.replace('_', '-')} games"
        lines.append(f"  under: {match.title}{games}")
    advice = _advice(fault, plan, folder) if repeatable else ""
    return BotError("\n".join(lines), bot.label, moment.game, advice)


def _advice(fault: PlayFaultError, plan: Plan, folder: Path | None) -> str:
    game, part = fault.moment.game, plan.parts[fault.part]
    advice = f"To reproduce it, make the same call with seed={plan.seed}."
    if all(bot.argument for bot in plan.bots):
        advice = f"To reproduce it:\n  {run_command(plan, game + 1)}"
    if folder and fault.place and part.purpose == "main":
        match = part.matches[fault.moment.match]
        which = ["--variant", match.title] * (match.name != BASE)
        advice += f"\nTo watch that game:\n  {command_line('replay', folder, game, *which)}"
    return advice
