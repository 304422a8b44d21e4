"""Words the error that users see when a plugin goes wrong in a game."""

from pathlib import Path
from typing import Any

from omi_sim.cards import card_text, cards_text
from omi_sim.commands.command_plan import CommandPlan
from omi_sim.errors import BotError
from omi_sim.plugins.decorator import BOT
from omi_sim.plugins.origins import short_path
from omi_sim.plugins.plugin import Plugin
from omi_sim.plugins.scoring import plugin_of
from omi_sim.render.console import command_line
from omi_sim.runs.faults import IN_TRAINING, PlayFaultError, Turn
from omi_sim.runs.plan import BASE, LineUp, Plan


def _culprit(turn: Turn, plan: Plan, line_up: LineUp) -> tuple[Plugin, list[str]]:
    """Returns the plugin that was being called, and lines that say what it was asked."""
    trick = " ".join(map(card_text, turn.trick))
    if turn.metric is not None:
        return plan.metrics[turn.metric], [f"  in game {turn.game}"]
    game = "a game of the training" if turn.game == IN_TRAINING else f"game {turn.game}"
    where = f"  in {game}, hand {turn.hand}"
    if turn.is_scoring and (scoring := plugin_of(line_up.matches[turn.match].rules)):
        number = (turn.play - len(turn.trick)) // line_up.players
        return scoring, [f"{where}, trick {number}", f"  cards: {trick}"]
    return plan.bots[line_up.bots[turn.entrant]], [
        f"{where}, play {turn.play}, in seat {turn.seat}",
        f"  held:  {cards_text(turn.held)}",
        f"  legal: {cards_text(turn.legal)}",
        f"  table: {trick or '(it leads)'}",
    ]


def describe(
    fault: PlayFaultError,
    plan: CommandPlan[Any],
    folder: Path | None,
    repeat_with: CommandPlan[Any] | None,
) -> BotError:
    """Names the plugin, its line, the game and the cards, and says how to see it again.

    `repeat_with` is the plan whose command makes the fault again, if there is one.
    """
    turn, line_up = fault.turn, plan.line_ups[fault.line_up]
    match = line_up.matches[turn.match]
    plugin, where = _culprit(turn, plan, line_up)
    lines = [
        f"{plugin.title} {fault.problem}",
        f"  at {fault.place}" if fault.place else f"  in {short_path(plugin.path)}",
        *where,
    ]
    if len(plan.given_rules) > 1:
        purpose = line_up.purpose.replace("_", "-")
        lines.append(
            f"  under: {match.title}" + ("" if purpose == "main" else f", in the {purpose} games")
        )
    advice = _advice(fault, line_up, repeat_with, folder) if repeat_with else ""
    game = None if turn.game == IN_TRAINING else turn.game
    return BotError("\n".join(lines), plugin.label if plugin.role == BOT else "", game, advice)


def _advice(
    fault: PlayFaultError, line_up: LineUp, plan: CommandPlan[Any], folder: Path | None
) -> str:
    game = fault.turn.game
    advice = f"To reproduce it, make the same call with seed={plan.seed}."
    if all(plugin.argument for plugin in plan.plugins):
        # Fewer games would give a batch bot other batches.
        games = plan.games if plan.has_batch_bot(line_up) else (game + 1) * line_up.one_of
        advice = f"To reproduce it:\n  {plan.command(games)}"
    if folder and fault.place and line_up.purpose == "main" and game != IN_TRAINING:
        match = line_up.matches[fault.turn.match]
        which = [] if match.title == BASE else ["--variant", match.title]
        advice += f"\nTo watch that game:\n  {command_line('replay', folder, game, *which)}"
    return advice
