"""Bots that play in the user's own process, and leave it as they found it."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import cast

from omi_sim.engine.generators import OwnGenerators
from omi_sim.engine.scorers import scorer_for, scoring_of
from omi_sim.engine.state import Arena
from omi_sim.game.view import View
from omi_sim.native.generators import compiled_regions
from omi_sim.plugins import blame
from omi_sim.plugins.compiling.scorer import CompiledScorer
from omi_sim.plugins.players import Player
from omi_sim.runs.playing.single_game import fault_at

_NOTHING_TO_KEEP = contextlib.nullcontext()


class Guests:
    """Keeps the user's global generators, modules and working folder apart from these players'."""

    def __init__(self, players: Sequence[Player]) -> None:
        self._drawing = [player for player in players if player.generators]
        self._users_own = OwnGenerators(compiled=False) if self._drawing else None
        self._regions = compiled_regions()

    def playing(self) -> contextlib.AbstractContextManager[None]:
        """Wraps their play. It costs nothing for a compiled bot that draws from its seat alone."""
        return self._kept_apart(self._users_own) if self._users_own else _NOTHING_TO_KEEP

    @contextlib.contextmanager
    def _kept_apart(self, users_own: OwnGenerators) -> Iterator[None]:
        # The scope's lock also keeps other threads' guests from the generators.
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
    """What to raise for an exception that came out of the engine while the player had this view."""
    if isinstance(player.python_error, KeyboardInterrupt):
        return player.python_error
    fault = fault_at(0, arena, player, error, lambda _: blame.find_line(player, view, error))
    plugin = player.bot
    if fault.turn.is_scoring and (scoring := scoring_of(arena.state)):
        plugin = cast(CompiledScorer, scorer_for(scoring)).plugin
    lines = [f"{plugin.title} {fault.problem}", f"  at {fault.place}", f"  {where}for {view!r}"]
    return plugin.error("\n".join(lines))
