"""Defines `@strategy`, `@scoring` and `@metric`, which mark a plugin but do not wrap it."""

import inspect
import sys
from collections.abc import Callable, Sequence
from types import FunctionType, ModuleType
from typing import NamedTuple, TypeVar, overload

from omi_sim.game.values import Parameter

Definition = FunctionType | type  # a plugin as its author wrote it
Marked = TypeVar("Marked", bound=Callable[..., object])

_MARK = "__omi_strategy__"


# The roles that a plugin can have, as messages name them.
BOT, SCORING, METRIC = "bot", "scoring plugin", "metric"
DECORATORS = {BOT: "strategy", SCORING: "scoring", METRIC: "metric"}
ARGUMENTS = {BOT: "view", SCORING: "trick", METRIC: "game"}


class PluginInfo(NamedTuple):
    """This is what a decorator records about a plugin."""

    compiled: bool
    defaults: dict[str, Parameter]
    role: str = BOT
    learned: tuple[str, ...] = ()
    batch: bool = False
    cross_check: bool = True
    calls: bool = False


StrategyInfo = PluginInfo  # pickles in run folders know it by this name


@overload
def strategy(definition: Marked, /) -> Marked: ...
@overload
def strategy(
    *,
    compiled: bool = True,
    batch: bool = False,
    calls: bool = False,
    learned: Sequence[str] = (),
    cross_check: bool = True,
) -> Callable[[Marked], Marked]: ...
def strategy(
    definition: object = None,
    /,
    *,
    compiled: bool = True,
    batch: bool = False,
    calls: bool = False,
    learned: Sequence[str] = (),
    cross_check: bool = True,
) -> object:
    """Makes a bot of a function that takes a view and returns a card.

    The bot's parameters are its keyword arguments, whose defaults must be int, float or bool.

    With `compiled=False` it may use any Python, and may be a class: `__init__` takes the
    parameters, and `__call__` (or `play`) takes the view. Each seat gets a new instance for each
    game. With `batch=True` it is an uncompiled function from a `Batch` to an array of cards.
    With `calls=True` it is also asked to call trumps and to announce, which the engine otherwise
    does for it.

    `omi-sim train` fills in `learned`. `cross_check=False` says that the compiled code is meant to
    differ from the Python, as with a hash that overflows, so that runs do not warn of it.

    >>> from omi_sim import cards, make_view
    >>> @strategy
    ... def high(view):
    ...     return cards.highest(view.legal)
    >>> cards.card_text(high(make_view("2C 5D 9D JH QH KS AS", table="3H")))
    'QH'
    """
    compiled = compiled and not batch

    def mark(definition: object) -> Definition:
        if inspect.isclass(definition):
            _check_class(definition, compiled, batch)
        elif not inspect.isfunction(definition):
            raise TypeError(f"@strategy takes a function or a class, not {definition!r}")
        rules = (learned,) if isinstance(learned, str) else tuple(map(str, learned))
        defaults = _defaults(definition, BOT, compiled)
        flags = bool(batch), bool(cross_check), bool(calls)
        setattr(definition, _MARK, PluginInfo(compiled, defaults, BOT, rules, *flags))
        return definition

    return mark if definition is None else mark(definition)


def _mark_function(function: object, role: str, cross_check: bool) -> object:
    if function is None:
        return lambda given: _mark_function(given, role, cross_check)
    if not inspect.isfunction(function):
        raise TypeError(f"@{DECORATORS[role]} takes a function, not {function!r}")
    info = PluginInfo(True, _defaults(function, role), role, cross_check=bool(cross_check))
    setattr(function, _MARK, info)
    return function


@overload
def scoring(function: Marked, /) -> Marked: ...
@overload
def scoring(*, cross_check: bool = True) -> Callable[[Marked], Marked]: ...
def scoring(function: object = None, /, *, cross_check: bool = True) -> object:
    """Makes a house rule of a function that takes a trick and returns what it pays its winner.

    Its parameters are its keyword arguments. In RULES, `scoring.NAME=VALUE` sets one.

    >>> from types import SimpleNamespace
    >>> @scoring
    ... def big_finish(trick, factor=2):
    ...     return trick.points * factor if trick.is_last else trick.points
    >>> big_finish(SimpleNamespace(points=35, is_last=1))  # it is still an ordinary function
    70
    """
    return _mark_function(function, SCORING, cross_check)


@overload
def metric(function: Marked, /) -> Marked: ...
@overload
def metric(*, cross_check: bool = True) -> Callable[[Marked], Marked]: ...
def metric(function: object = None, /, *, cross_check: bool = True) -> object:
    """Makes a metric of a function that takes a game and returns one or two integers.

    The reported figure is the sum of the first integers divided by the sum of the second ones, over
    all games. The second is 1 if it is left out.

    >>> from types import SimpleNamespace
    >>> @metric
    ... def plays_per_hand(game):
    ...     return sum(game.plays[: game.hands]), game.hands
    >>> plays_per_hand(SimpleNamespace(hands=2, plays=[52, 48]))  # it is still an ordinary function
    (100, 2)
    """
    return _mark_function(function, METRIC, cross_check)


def info_of(candidate: object) -> PluginInfo | None:
    """Returns what the decorator recorded, or None unless this very object was decorated."""
    if inspect.isfunction(candidate) or inspect.isclass(candidate):
        return vars(candidate).get(_MARK)
    return None


def playing_method(definition: type) -> str | None:
    """Returns the name of the method through which a class's instances play."""
    defined = {name for base in definition.__mro__ for name in vars(base)}
    return next((name for name in ("__call__", "play") if name in defined), None)


def _check_class(definition: type, compiled: bool, batch: bool) -> None:
    if batch:
        raise TypeError(
            f"{definition.__name__} must be a function for batch=True, since a batch mixes many "
            "games. Keep the model in a global"
        )
    if compiled:
        raise TypeError(f"the class {definition.__name__} needs @strategy(compiled=False)")
    if playing_method(definition) is None:
        raise TypeError(f"the class {definition.__name__} needs a method __call__(self, view)")


class ParameterError(TypeError):
    """A plugin's parameter has no usable default.

    `others` lists any other reasons why the plugin would not compile, so that the user sees them
    all at once.
    """

    others = ""
    definition: object = None


def _parameter_error(definition: Definition, name: str, compiled: bool) -> ParameterError:
    from omi_sim.plugins.compiling.errors import format_problems, problems_in

    error = ParameterError(
        f"parameter {name!r} of {definition.__name__} needs an int, float or bool default. For a "
        "choice, use a number or a flag, such as bold=True"
    )
    error.definition = definition
    if compiled and isinstance(definition, FunctionType) and (problems := problems_in(definition)):
        error.others = f"These lines cannot be compiled either:\n{format_problems(problems)}"
        error.add_note(error.others)
    return error


def signature_of(definition: Definition, follow_wrapped: bool = True) -> inspect.Signature:
    """Returns a signature without evaluating annotations, whose names may exist only for mypy."""
    if sys.version_info >= (3, 14):
        from annotationlib import Format

        return inspect.signature(
            definition, follow_wrapped=follow_wrapped, annotation_format=Format.FORWARDREF
        )
    return inspect.signature(definition, follow_wrapped=follow_wrapped)


def _defaults(definition: Definition, role: str, compiled: bool = True) -> dict[str, Parameter]:
    name = definition.__name__
    arguments = [
        argument
        for argument in signature_of(definition).parameters.values()
        if argument.kind not in (argument.VAR_POSITIONAL, argument.VAR_KEYWORD)
    ]
    if not inspect.isclass(definition):
        if not arguments:
            raise TypeError(
                f"{name} must take the {ARGUMENTS[role]}: def {name}({ARGUMENTS[role]})"
            )
        del arguments[0]
    defaults = {}
    for argument in arguments:
        value = argument.default
        value = value.item() if hasattr(value, "dtype") and value.shape == () else value
        if not isinstance(value, Parameter):
            raise _parameter_error(definition, argument.name, compiled)
        defaults[argument.name] = value
    return defaults


def plugins_in(module: ModuleType) -> dict[str, Definition]:
    """Returns the plugins that a module defines, by name. It leaves out imported ones."""
    found: dict[str, Definition] = {}
    for name, value in vars(module).items():
        if info_of(value) and _is_defined_in(value, module) and value not in found.values():
            found[name] = value
    return found


def _is_defined_in(definition: Definition, module: ModuleType) -> bool:
    # Two files can have the same module name, so functions are told apart by their globals.
    home = getattr(getattr(definition, "__wrapped__", definition), "__globals__", vars(module))
    made_by_a_factory = "<locals>" in definition.__qualname__
    return made_by_a_factory or (home is vars(module) and definition.__module__ == module.__name__)
