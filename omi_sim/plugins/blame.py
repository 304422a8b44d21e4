"""Says what a plugin did wrong, and on which of its lines.

Compiled code has no line numbers. So the plugin is asked the same question again, uncompiled.
"""

from collections.abc import Callable, Mapping

from omi_sim.cards import CALLS, card_text, contains
from omi_sim.engine.entries import NotACardError
from omi_sim.engine.seats import IllegalPlayError
from omi_sim.engine.state import Arena, State
from omi_sim.engine.step import is_call_due, why_illegal
from omi_sim.game.view import View, on_batch_field
from omi_sim.native.calls import ReturnTypeError
from omi_sim.plugins.decorator import Definition
from omi_sim.plugins.origins import Place, definition_place, error_place, error_text
from omi_sim.plugins.players import NotCardsError, Player
from omi_sim.plugins.programs import ProgramError
from omi_sim.plugins.tracing import Trace

_MOST_STEPS = 2_000_000  # a line number is not worth a longer wait
_MASKS_HINT = ". Choose where batch.masks is 1 (they are integers: write `== 0`, and not `~`)"


class OutOfRangeError(Exception):
    """A scoring plugin or a metric returned a number out of range, which is the argument."""


def problem_of(player: Player, error: BaseException, arena: Arena) -> str:
    """Describes what a bot did wrong, given the exception that came out of the engine."""
    error = player.python_error or error
    if isinstance(error, IllegalPlayError):
        problem = _illegal_move(arena.offered, arena.state, player.bot.calls)
        return problem + _MASKS_HINT if player.bot.batch and not player.program else problem
    if isinstance(error, ProgramError):
        return str(error)
    if isinstance(error, NotCardsError):
        return f"returned {error}"
    if isinstance(error, NotACardError):
        return f"returned {error}, which is not a card"
    if isinstance(error, AttributeError) and isinstance(error.obj, View):
        return _describe_error(error, "a card") + on_batch_field(error.name)
    return "tried to exit" if isinstance(error, SystemExit) else _describe_error(error, "a card")


def _describe_error(error: BaseException, wanted: str) -> str:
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
        trace = Trace(place.file, _MOST_STEPS)
        trace.call(lambda: definition(argument, **parameters))
        found = trace.returned_at if is_answer else _place_if_same_type(trace.error, error)
        place = found or place
    return _describe_error(error, wanted), place.describe() if place else None


def _illegal_move(move: int, state: State, makes_calls: bool) -> str:
    is_call = makes_calls and 0 <= move < 64 and contains(CALLS, move)
    if 0 <= move < 52 or is_call:
        did = "made the illegal call" if is_call else "played the illegal card"
        return f"{did} {card_text(move)}, which {why_illegal(state, move)}"
    if is_call_due(state):
        return f"returned {move}, where a call is due: test `view.legal & CALLS` first"
    problem = f"returned {move}, which is not a card (0 to 51)"
    if move == -1:
        return f"{problem}: the set that it chose from was empty"
    return f"{problem}: it looks like a set of cards" if move > 51 else problem


def raised_at(player: Player) -> Place | None:
    """Returns the line at which an uncompiled bot raised, if it did."""
    error = player.python_error
    if error is None or isinstance(error, NotACardError | ProgramError):
        return None
    return error_place(error)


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
    ask = ask_engine if ask_engine and not player.compiled else lambda: player.as_python()(view)
    trace = Trace(fallback.file, _MOST_STEPS)
    with player.scope.entered():
        card = trace.call(ask)
    returned_at, raised = trace.returned_at, trace.error
    if isinstance(raised, IllegalPlayError):
        return raised_at(player) or returned_at or fallback
    if isinstance(raised, NotACardError):
        return returned_at or fallback
    if raised:
        return _place_if_same_type(raised, error) or fallback
    wrong_again = type(card) is not int or not (0 <= card < 64 and contains(view.legal, card))
    return (returned_at if wrong_again else None) or fallback


def _place_if_same_type(raised: BaseException | None, error: BaseException) -> Place | None:
    return error_place(raised) if raised and type(raised).__name__ == type(error).__name__ else None
