"""Lets bots play in the user's own process, as for `omi_sim.load_bot`."""

import contextlib
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import cast

import numpy as np

from omi_sim.engine.generators import OwnGenerators
from omi_sim.engine.state import Arena
from omi_sim.engine.view import (
    scorer_for,
    scoring_of,
)
from omi_sim.errors import InputError, OmiWarning
from omi_sim.game.view import MEMORY_SLOTS, View
from omi_sim.native.generators import compiled_regions
from omi_sim.plugins import blame
from omi_sim.plugins.compiling.scorer import CompiledScorer
from omi_sim.plugins.cross_check import (
    STEPS_FOR_A_PLUGIN,
    BotCrossCheck,
    DifferenceError,
    position_lines,
    wants_cross_check,
)
from omi_sim.plugins.finding import BotLike, find_bots
from omi_sim.plugins.players import Player, ViewPlayer
from omi_sim.plugins.plugin import Plugin
from omi_sim.runs.playing.single_game import fault_at

_NOTHING_TO_KEEP = contextlib.nullcontext()


class InProcessBots:
    """This keeps the user's global generators, modules and working folder apart from bots'."""

    def __init__(self, players: Sequence[Player]) -> None:
        self._drawing = [player for player in players if player.generators]
        self._users_own = OwnGenerators(compiled=False) if self._drawing else None
        self._regions = compiled_regions()

    def playing(self) -> contextlib.AbstractContextManager[None]:
        """Returns a context for the bots' play. Compiled bots without generators need none."""
        return self._kept_apart(self._users_own) if self._users_own else _NOTHING_TO_KEEP

    @contextlib.contextmanager
    def _kept_apart(self, users_own: OwnGenerators) -> Iterator[None]:
        # The scope's lock also keeps other threads' bots from the generators.
        with self._drawing[0].scope.entered():
            if self._regions != (regions := compiled_regions()):
                self._regions = regions
                for each in (users_own, *(x for bot in self._drawing for x in bot.generators)):
                    each.move_to_this_thread()
            with users_own.lent():
                yield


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
        self._asker = ViewPlayer(self._player)
        is_checked = wants_cross_check(self._player.definition) and not bot.is_bundled
        self._check = BotCrossCheck(bot) if is_checked else None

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
            if self._check:
                self._cross_check(self._check, view)
            with self._in_process.playing():
                try:
                    return self._asker.ask(view)
                except InputError:
                    raise
                except Exception as error:
                    raise error_of(self._player, self._asker.arena, view, error) from None

    def _cross_check(self, check: BotCrossCheck, view: View) -> None:
        """Compares the bot with its Python in its first calls, until the steps for that run out."""
        try:
            with InProcessBots(check.players).playing():
                check.compare_play(view, STEPS_FOR_A_PLUGIN)
        except DifferenceError as difference:
            self._check = None
            message = difference.warning(self._player.bot, *position_lines(view))
            warnings.warn(message, OmiWarning, stacklevel=3)
        if check.steps >= STEPS_FOR_A_PLUGIN:
            self._check = None


def load_bot(bot: BotLike) -> Callable[[View], int]:
    """Returns a function from a view to the bot's card, which runs the bot's compiled code.

    It uses the view's memory and stream, so it plays as it would in that seat of a tournament.

    >>> from omi_sim import cards, make_view
    >>> greedy = load_bot("greedy")
    >>> cards.card_text(greedy(make_view("AH 9H 2C", table="QH 3H")))
    'AH'
    """
    return _LoadedBot(find_bots([], [bot], in_process=True)[0])
