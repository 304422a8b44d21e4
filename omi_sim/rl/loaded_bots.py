"""Lets bots play in the user's own process, as for `omi_sim.load_bot`."""

import threading
from collections.abc import Callable
from typing import cast

import numpy as np

from omi_sim.engine.state import Arena
from omi_sim.engine.view import scorer_for, scoring_of
from omi_sim.errors import InputError
from omi_sim.game.view import MEMORY_SLOTS, View
from omi_sim.plugins import blame
from omi_sim.plugins.compiling.scorer import CompiledScorer
from omi_sim.plugins.cross_check import LocalCrossChecks
from omi_sim.plugins.finding import BotLike, find_bots
from omi_sim.plugins.players import InProcessBots, Player, ViewPlayer
from omi_sim.plugins.plugin import Plugin
from omi_sim.runs.playing.single_game import fault_at


def error_of(
    player: Player, arena: Arena, view: View, error: BaseException, where: str = ""
) -> BaseException:
    """Returns the error to raise for one that came out of the engine while a bot had this view."""
    if isinstance(player.python_error, KeyboardInterrupt):
        return player.python_error
    fault = fault_at(0, arena, player, error, lambda _: blame.find_line(player, view, error))
    plugin = player.bot
    if fault.turn.is_scoring and (scoring := scoring_of(arena.state)):
        plugin = cast(CompiledScorer, scorer_for(scoring)).plugin
    lines = [f"{plugin.title} {fault.problem}", f"  at {fault.place}", f"  {where}for {view!r}"]
    return plugin.error("\n".join(lines))


def _is_a_memory(memory: object) -> bool:
    layout = (np.int64, (MEMORY_SLOTS,), (8,))
    return isinstance(memory, np.ndarray) and (memory.dtype, memory.shape, memory.strides) == layout


class _LoadedBot:
    def __init__(self, bot: Plugin) -> None:
        self._player = Player(bot)
        self._in_process = InProcessBots([self._player])
        self._lock = threading.Lock()
        self._view_player = ViewPlayer(self._player)
        self._checks = LocalCrossChecks()

    def __reduce__(self) -> tuple[type["_LoadedBot"], tuple[Plugin]]:
        return _LoadedBot, (self._player.bot,)

    def __repr__(self) -> str:
        return f"<loaded {self._player.bot.title}>"

    def __call__(self, view: View) -> int:
        if not isinstance(view, View):
            raise InputError(f"it takes a view, not {type(view).__name__}")
        if not view.legal:
            raise InputError("this view has no legal card: its seat is not on turn")
        if not _is_a_memory(view.memory):
            raise InputError(f"a view's memory must be an array of {MEMORY_SLOTS} 64-bit integers")
        with self._lock:
            self._checks.check_play(self._player.bot, view)
            with self._in_process.playing():
                try:
                    return self._view_player.ask(view)
                except InputError:
                    raise
                except Exception as error:
                    raise error_of(self._player, self._view_player.arena, view, error) from None


def load_bot(bot: BotLike) -> Callable[[View], int]:
    """Returns a function from a view to the bot's card, which runs the bot's compiled code.

    It uses the view's memory and stream, so it plays as it would in that seat of a tournament.

    >>> from omi_sim import cards, make_view
    >>> greedy = load_bot("greedy")
    >>> cards.card_text(greedy(make_view("AH 9H 2C", table="QH 3H")))
    'AH'
    """
    return _LoadedBot(find_bots([], [bot], in_process=True)[0])
