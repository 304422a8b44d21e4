"""The message for a plugin that went wrong in a game."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from omi_sim.cards import card_text, cards_text
from omi_sim.commands.registry import kind_of
from omi_sim.errors import BotError
from omi_sim.plugins.decorator import BOT
from omi_sim.plugins.origins import short_path
from omi_sim.plugins.plugin import Plugin
from omi_sim.plugins.scoring import plugin_of
from omi_sim.render.console import command_line
from omi_sim.runs.plan import BASE, LineUp, Plan
from omi_sim.runs.tasks import IN_TRAINING, PlayFaultError, Turn


@contextlib.contextmanager
def naming_faults(plan: Plan, folder: Path | None) -> Iterator[None]:
    """Turns a fault in the plan's games into the error that users see."""
    try:
        yield
    except PlayFaultError as fault:
        raise describe(fault, plan, folder) from None


def _culprit(turn: Turn, plan: Plan, line_up: LineUp) -> tuple[Plugin, list[str]]:
    """The plugin that was being asked, and lines on what about."""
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
    fault: PlayFaultError, plan: Plan, folder: Path | None, repeatable: bool = True
) -> BotError:
    """Names the plugin, its line, the game and the cards, and says how to see it again."""
    turn, line_up = fault.turn, plan.line_ups[fault.line_up]
    match = line_up.matches[turn.match]
    plugin, where = _culprit(turn, plan, line_up)
    lines = [
        f"{plugin.title} {fault.problem}",
        f"  at {fault.place}" if fault.place else f"  in {short_path(plugin.path)}",
        *where,
    ]
    if plan.variants:
        games = (
            ""
            if line_up.purpose == "main"
            else f", in the {line_up.purpose.replace('_', '-')} games"
        )
        lines.append(f"  under: {match.title}{games}")
    advice = _advice(fault, plan, folder) if repeatable else ""
    game = None if turn.game == IN_TRAINING else turn.game
    return BotError("\n".join(lines), plugin.label * (plugin.role == BOT), game, advice)


def _advice(fault: PlayFaultError, plan: Plan, folder: Path | None) -> str:
    game, line_up = fault.turn.game, plan.line_ups[fault.line_up]
    advice = f"To reproduce it, make the same call with seed={plan.seed}."
    if all(plugin.argument for plugin in plan.plugins):
        # Fewer games would give a batch bot other batches.
        games = plan.games if plan.has_batch_bot(line_up) else (game + 1) * line_up.one_of
        advice = f"To reproduce it:\n  {kind_of(plan).command(plan, games)}"
    if folder and fault.place and line_up.purpose == "main":
        match = line_up.matches[fault.turn.match]
        which = ["--variant", match.title] * (match.title != BASE)
        advice += f"\nTo watch that game:\n  {command_line('replay', folder, game, *which)}"
    return advice
