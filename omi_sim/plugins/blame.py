"""Says what a plugin did wrong, and on which of its lines.

Compiled code has no line numbers. So the plugin is asked the same question again, uncompiled.
"""

import contextlib
import io
import sys
from collections.abc import Callable, Mapping
from types import FrameType
from typing import TYPE_CHECKING, cast

from omi_sim.cards import card_text, contains
from omi_sim.engine.entries import NotACardError
from omi_sim.engine.seats import IllegalPlayError
from omi_sim.engine.state import Arena, State
from omi_sim.engine.step import why_illegal
from omi_sim.game.view import View, on_batch_field
from omi_sim.native.calls import ReturnTypeError
from omi_sim.plugins.decorator import Definition
from omi_sim.plugins.origins import Place, definition_place, error_place, error_text
from omi_sim.plugins.players import NotCardsError, Player

if TYPE_CHECKING:
    from _typeshed import TraceFunction

_MOST_CALLS = 2_000_000  # a search that compiled code does at once can take Python minutes
_ON_MASKS = ". Choose where batch.masks is 1 (they are integers: write `== 0`, and not `~`)"


class OutOfRangeError(Exception):
    """A scoring plugin or a metric returned a number out of range, which is the argument."""


class _TooLongError(BaseException):
    """Asking the plugin again is taking too long to be worth a line number."""


def problem_of(player: Player, error: BaseException, arena: Arena) -> str:
    """Describes what a bot did wrong, given the exception that came out of the engine."""
    error = player.python_error or error
    if isinstance(error, IllegalPlayError):
        problem = _illegal_card(arena.offered, arena.state)
        return problem + _ON_MASKS if player.bot.batch else problem
    if isinstance(error, NotCardsError):
        return f"returned {error}"
    if isinstance(error, NotACardError):
        return f"returned {error}, which is not a card"
    if isinstance(error, AttributeError) and isinstance(error.obj, View):
        return _problem(error, "a card") + on_batch_field(error.name)
    return "tried to exit" if isinstance(error, SystemExit) else _problem(error, "a card")


def _problem(error: BaseException, wanted: str) -> str:
    if isinstance(error, OutOfRangeError):
        return f"returned {error.args[0]:,}, which is not {wanted}"
    if isinstance(error, ReturnTypeError):
        if str(error) == "none":
            return f"returned None, which is not {wanted}"
        problem = f"returned a value of type {error}, which is not {wanted}"
        if "float" in str(error):
            problem += " (one float among its returns makes them all floats)"
        return problem
    return f"raised {error_text(error)}"


def pure_fault(
    definition: Definition,
    argument: object,
    parameters: Mapping[str, object],
    error: BaseException,
    wanted: str,
) -> tuple[str, str | None]:
    """Returns what a scoring plugin or a metric did wrong, and where.

    If `argument` is not None, the plugin is called with it again to find the line.
    """
    place = definition_place(definition)
    if place and argument is not None:
        is_answer = isinstance(error, OutOfRangeError | ReturnTypeError)
        returned_at, raised = _watch(lambda: definition(argument, **parameters), place.file)[1:]
        place = (returned_at if is_answer else _if_same(raised, error)) or place
    return _problem(error, wanted), place.describe() if place else None


def _illegal_card(card: int, state: State) -> str:
    if not 0 <= card < 52:
        hint = ": it looks like a set of cards" if card > 51 else ""
        hint = ": the set that it chose from was empty" if card == -1 else hint
        return f"returned {card}, which is not a card (0 to 51){hint}"
    return f"played the illegal card {card_text(card)}, which {why_illegal(state, card)}"


def raised_at(player: Player) -> Place | None:
    """Returns the line at which an uncompiled bot raised, if it did."""
    error = player.python_error
    return None if error is None or isinstance(error, NotACardError) else error_place(error)


def find_line(
    player: Player, view: View, error: BaseException, ask_engine: Callable[[], int] | None = None
) -> Place | None:
    """Asks the bot again, at the play that went wrong, and returns the line at which it ends.

    `ask_engine` is used for an uncompiled bot, since only the engine has its instance and
    generators.
    """
    fallback = definition_place(player.definition)
    if fallback is None:
        return None
    is_direct = player.compiled or ask_engine is None
    ask = (lambda: player.as_python()(view)) if is_direct else cast(Callable[[], int], ask_engine)
    with player.scope.entered():
        card, returned_at, raised = _watch(ask, fallback.file)
    if isinstance(raised, IllegalPlayError):
        return raised_at(player) or returned_at or fallback
    if isinstance(raised, NotACardError):
        return returned_at or fallback
    if raised:
        return _if_same(raised, error) or fallback
    wrong_again = type(card) is not int or not (0 <= card < 52 and contains(view.legal, card))
    return (returned_at if wrong_again else None) or fallback


def _watch(
    ask: Callable[[], object], file: str
) -> tuple[object, Place | None, BaseException | None]:
    """Makes a call. Returns its result, the line of `file` that returned it, and any exception."""
    watcher, previous = _ReturnWatcher(file), sys.gettrace()
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            sys.settrace(watcher.on_call)
            return ask(), watcher.place, None
    except (Exception, _TooLongError) as raised:
        return None, watcher.place, raised
    finally:
        sys.settrace(previous)


def _if_same(raised: BaseException | None, error: BaseException) -> Place | None:
    return error_place(raised) if raised and type(raised).__name__ == type(error).__name__ else None


class _ReturnWatcher:
    """This trace function notes the last `return` in a file, which is the outermost one."""

    def __init__(self, file: str) -> None:
        self.place: Place | None = None
        self._file = file
        self._events = 0

    def on_call(self, frame: FrameType, event: str, _: object) -> "TraceFunction | None":
        self._events += 1
        if self._events > _MOST_CALLS:
            raise _TooLongError
        if frame.f_code.co_filename != self._file:
            return None
        if event == "return":
            self.place = Place(self._file, frame.f_lineno)
        return self.on_call
