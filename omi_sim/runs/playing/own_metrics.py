"""Compiles a user's metric into a loop over the games of a log."""

from collections.abc import Callable

import numpy as np

from omi_sim.compilable import for_bots
from omi_sim.engine.state import Arena
from omi_sim.engine.view import rules_on, rules_view_of
from omi_sim.game.slots import Slots
from omi_sim.game.values import Parameter
from omi_sim.game.view import Game, RulesView
from omi_sim.native import calls
from omi_sim.native.calls import as_two_integers, read_only, unpack_parameters
from omi_sim.native.compiling import Compiled, argument_types, compile_function
from omi_sim.plugins.blame import OutOfRangeError, pure_fault
from omi_sim.plugins.compiling.cloning import Clone
from omi_sim.plugins.compiling.entry import compile_plugin
from omi_sim.plugins.plugin import Plugin
from omi_sim.records import Matrix, Records, overlay
from omi_sim.runs.game_log import Details, Log

_LARGEST = 10**15


def _game_from(
    rules: RulesView,
    log: Log,
    details: Details,
    place: int,
    start: int,
    guard: Callable[[np.ndarray], np.ndarray],
) -> Game:
    logged = log.games[place]
    rows = slice(start, start + logged.hands)
    return Game(
        rules.players,
        rules,
        int(logged.hands),
        int(logged.winner),
        int(logged.first_dealer),
        guard(log.scores[rows]),
        guard(details.plays[rows]),
        guard(details.trick_winners[rows]),
        guard(details.cards[rows]),
        guard(details.seats[rows]),
        guard(details.held[rows]),
        guard(details.legal[rows]),
        guard(details.trumps[rows]),
        guard(details.announcers[rows]),
    )


_compiled_game = for_bots(_game_from)


@for_bots
def _guarded(array: np.ndarray) -> np.ndarray:
    return read_only(array)


def _build_loop(clone: Clone, examples: tuple[Parameter, ...], name: str) -> Compiled:
    measure = clone.function

    def loop(arenas: Records[Arena], log: Log, details: Details, data: int, out: Matrix) -> None:
        arena, start = arenas[0], 0
        rules, parameters = rules_on(arena.state.rules), unpack_parameters(data, examples)
        for place in range(len(log.games)):
            game = _compiled_game(rules, log, details, place, start, _guarded)
            top, bottom = as_two_integers(measure(game, *parameters))
            if not -_LARGEST <= top <= _LARGEST:
                raise OutOfRangeError(top)
            if not 0 <= bottom <= _LARGEST:
                raise OutOfRangeError(bottom)
            out[place, 0], out[place, 1], out[place, 2] = top, bottom, not 0 <= top <= bottom
            start += game.hands
            arena.game += 1

    loop.__qualname__ = name
    return compile_function(loop, argument_types(loop), nogil=True)


def _uncompiled_read_only(array: np.ndarray) -> np.ndarray:
    view = array.view(Slots)
    view.flags.writeable = False
    return view


class OwnMetric:
    def __init__(self, plugin: Plugin) -> None:
        self._plugin = plugin
        self._definition, _ = plugin.load()
        self._loop, self.fingerprint, _ = compile_plugin(plugin, self._definition, _build_loop)
        self._parameters = calls.pack_parameters(plugin.parameters.values())

    def measure(self, arenas: Records[Arena], log: Log, details: Details) -> Matrix:
        """Returns an array [game, OWN_MEASURES]. After a fault, `arena.game` names its game."""
        out = np.empty((len(log.games), 3), np.int64)
        self._loop.result.entry_point(arenas, log, details, calls.address_of(self._parameters), out)
        return out

    def uncompiled_game(
        self, arenas: Records[Arena], log: Log, details: Details, place: int
    ) -> Game:
        """Returns one game of the log, as the metric's Python takes it."""
        rules, start = rules_view_of(overlay(Arena, arenas).state), log.games["hands"][:place].sum()
        records = log._replace(games=np.asarray(log.games).view(np.recarray))
        return _game_from(rules, records, details, place, start, _uncompiled_read_only)

    def fault(
        self, arenas: Records[Arena], log: Log, details: Details, place: int, error: BaseException
    ) -> tuple[str, str | None]:
        """Returns what the metric did wrong in one game of the log, and where."""
        game = self.uncompiled_game(arenas, log, details, place)
        wanted = "an integer of up to 15 digits, or a pair (total, count) with no negative count"
        return pure_fault(self._definition, game, self._plugin.parameters, error, wanted)
