"""Turns a plugin's fault in a game into the error that the user sees."""

from pathlib import Path
from typing import Any

from omi_sim.cards import card_text, cards_text, moves_text
from omi_sim.commands.command_plan import CommandPlan
from omi_sim.errors import BotError
from omi_sim.game.values import SUITS
from omi_sim.plugins.decorator import BOT
from omi_sim.plugins.origins import short_path
from omi_sim.plugins.plugin import Plugin
from omi_sim.plugins.scoring import plugin_of
from omi_sim.render.console import command_line
from omi_sim.runs.plan import BASE, LineUp, Plan
from omi_sim.runs.tasks import IN_TRAINING, PlayFaultError, Turn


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
    return plan.bots[line_up.seated[turn.entrant]], [
        f"{where}, play {turn.play}, in seat {turn.seat}",
        f"  held:  {cards_text(turn.held)}",
        f"  legal: {moves_text(turn.legal)}",
        f"  table: {trick or '(it leads)'}",
        *([f"  trumps: {SUITS[turn.called_trumps]}"] if turn.called_trumps >= 0 else []),
    ]


def describe_fault(
    fault: PlayFaultError,
    plan: CommandPlan[Any],
    folder: Path | None,
    repeat_with: CommandPlan[Any] | None,
) -> BotError:
    """Names the plugin, its line, the game and the cards, and says how to see it again.

    `repeat_with` is the plan whose command makes the fault again, if there is one.
    """
    turn, line_up = fault.turn, plan.line_ups[fault.line_up]
    plugin, where = _culprit(turn, plan, line_up)
    source = plugin.source if plugin.command else short_path(plugin.path)
    lines = [
        f"{plugin.title} {fault.problem}",
        f"  {'in' if plugin.command else 'at'} {fault.place}" if fault.place else f"  in {source}",
        *where,
    ]
    variant = line_up.matches[turn.match].title
    if len(plan.given_rules) > 1:
        purpose = line_up.purpose.replace("_", "-")
        games = "" if purpose == "main" else f", in the {purpose} games"
        lines.append(f"  under: {variant}{games}")
    command = advice = ""
    if repeat_with:
        # Fewer games would give a batch bot other batches.
        is_whole = repeat_with.has_batch_bot(line_up)
        command = repeat_with.command(
            repeat_with.games if is_whole else (turn.game + 1) * line_up.one_of
        )
        advice = f"To reproduce it, make the same call with seed={repeat_with.seed}."
        if all(each.argument for each in repeat_with.plugins):
            advice = f"To reproduce it:\n  {command}"
    game = None if turn.game == IN_TRAINING else turn.game
    if folder and fault.place and line_up.purpose == "main" and game is not None:
        which = [] if variant == BASE else ["--variant", variant]
        advice += f"\nTo watch that game:\n  {command_line('replay', folder, game, *which)}"
    error = BotError("\n".join(lines), plugin.label if plugin.role == BOT else "", game, advice)
    error.command = command
    return error
