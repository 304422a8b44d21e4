"""Compiles a scoring plugin into an entry that the engine calls for each trick."""

from collections.abc import Callable, Mapping

from omi_sim.engine.state import State
from omi_sim.engine.view import trick_on
from omi_sim.errors import BotError
from omi_sim.game.scoring import MOST_POINTS, Trick
from omi_sim.game.values import Parameter
from omi_sim.native import calls
from omi_sim.native.calls import as_integer, unpack_parameters
from omi_sim.native.compiling import Compiled, compile_entry_point
from omi_sim.plugins.blame import OutOfRangeError, pure_fault
from omi_sim.plugins.compiling.cloning import Clone
from omi_sim.plugins.compiling.entry import compile_plugin
from omi_sim.plugins.plugin import Plugin
from omi_sim.records import overlay


class _Header:
    """This record lies in memory just before the plugin's parameters."""

    is_at_work: int  # stays 1 if the plugin raises, which may happen inside a bot's search


_header_at: Callable[[int], _Header] = calls.record_finder(_Header)


def _build_entry(clone: Clone, examples: tuple[Parameter, ...], name: str) -> Compiled:
    score = clone.function

    def entry(state: State) -> int:
        header = _header_at(state.scoring_data)
        header.is_at_work = 1
        parameters = unpack_parameters(state.scoring_data + 8, examples)
        points = as_integer(score(trick_on(state), *parameters))
        if not -MOST_POINTS <= points <= MOST_POINTS:
            raise OutOfRangeError(points)
        header.is_at_work = 0
        return points

    entry.__qualname__ = name
    return compile_entry_point(entry)


class CompiledScorer:
    """This implements `Scorer`: it compiles a scoring plugin and holds its parameters."""

    def __init__(self, plugin: Plugin, parameters: Mapping[str, Parameter]) -> None:
        self.plugin = plugin
        self.parameters = parameters
        self._definition, _ = plugin.load()
        self._entry, self.fingerprint, _ = compile_plugin(plugin, self._definition, _build_entry)
        self._data = calls.pack_parameters([0, *parameters.values()]).copy()
        self._header = overlay(_Header, self._data)
        self.address, self.data = self._entry.address, calls.address_of(self._data)

    @property
    def has_raised(self) -> bool:
        return bool(self._header.is_at_work)

    def has_just_raised(self) -> bool:
        """Returns whether this plugin raised the engine's last exception, and clears that flag."""
        has_raised, self._header.is_at_work = self.has_raised, 0
        return has_raised

    def fault(self, trick: Trick | None, error: BaseException) -> tuple[str, str | None]:
        """Returns what the plugin did wrong, and where: without `trick`, on its `def` line."""
        wanted = f"a whole number of points from {-MOST_POINTS:,} to {MOST_POINTS:,}"
        return pure_fault(self._definition, trick, self.parameters, error, wanted)

    def error_for(self, trick: Trick, error: BaseException) -> BotError:
        """Returns the error to show when the plugin fails in a game outside a run."""
        self.has_just_raised()
        problem, place = self.fault(trick, error)
        lines = [f"{self.plugin.title} {problem}", f"  at {place}"]
        return BotError("\n".join([*lines, f"  in hand {trick.hand_number}, trick {trick.number}"]))
