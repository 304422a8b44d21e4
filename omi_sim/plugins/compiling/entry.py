"""Compiles a plugin into an entry, which the engine calls."""

import sys
from collections.abc import Callable

from omi_sim.engine.generators import seed_as_in_format_1, take_generators
from omi_sim.engine.view import seat_data_of
from omi_sim.game.values import Parameter
from omi_sim.game.view import View
from omi_sim.native.calls import as_integer, unpack_parameters
from omi_sim.native.compiling import Compiled, compile_cached, compile_entry_point
from omi_sim.native.dispatchers import floats_stored_in_memory
from omi_sim.native.exact import following_python
from omi_sim.plugins.compiling.cloning import Clone
from omi_sim.plugins.compiling.errors import explain_compile_error, only_needs_writable
from omi_sim.plugins.decorator import BOT, DECORATORS, Definition
from omi_sim.plugins.plugin import Plugin
from omi_sim.version import package_digest, source_digest

# A builder takes the plugin's copy, a value of each parameter's type, and a name for the code.
Builder = Callable[[Clone, tuple[Parameter, ...], str], Compiled]


class _NeedsWritableArraysError(Exception):
    """A plugin needs its global arrays to have a writable type, as for a declared signature."""


def build_bot_entry(clone: Clone, examples: tuple[Parameter, ...], name: str) -> Compiled:
    """Compiles a bot into an entry that takes a view and returns a card."""
    choose_card, uses_global_random = clone.function, clone.uses_global_random

    def entry(view: View) -> int:
        seat_data = seat_data_of(view)
        if uses_global_random:
            take_generators(view)
            if seat_data.fresh and not seat_data.generators:
                seed_as_in_format_1(view)
            seat_data.fresh = 0
        return as_integer(choose_card(view, *unpack_parameters(seat_data.parameters, examples)))

    entry.__qualname__ = name
    return compile_entry_point(entry)._replace(cut_floats=floats_stored_in_memory(clone.helpers))


def compile_plugin(
    plugin: Plugin, definition: Definition, builder: Builder
) -> tuple[Compiled, str | None, bool]:
    """Compiles a plugin, or loads it from the cache if neither it nor omi-sim has changed.

    Returns its code, its fingerprint, and whether it uses the global random generators. The
    fingerprint is `versions:digest`, or None if a change to the plugin cannot be detected.
    """
    assert not isinstance(definition, type)
    # The bundled bots need none of the corrections, which cost some speed. Our tests check that.
    is_exact = plugin.is_exact and not plugin.is_bundled
    try:
        clone = Clone(definition, plugin.has_idioms, is_exact, read_only=is_exact)
        return _compile(plugin, clone, builder)
    except _NeedsWritableArraysError:
        clone = Clone(definition, plugin.has_idioms, is_exact, read_only=False)
        return _compile(plugin, clone, builder)


def _compile(plugin: Plugin, clone: Clone, builder: Builder) -> tuple[Compiled, str | None, bool]:
    if clone.uses_global_random and plugin.role != BOT:
        raise plugin.error(f"{plugin.title} uses random numbers, so no run could be repeated")
    examples = tuple(type(value)() for value in plugin.parameters.values())
    kinds = "".join(type(example).__name__[0] for example in examples)
    name = f"{DECORATORS[plugin.role]}_{kinds}_"

    def build() -> Compiled:
        try:
            with following_python(clone.users_code):
                clone.compile_declared_signatures()
                return builder(clone, examples, name + clone.links.tag)
        except Exception as error:
            if clone.read_only and clone.has_arrays and only_needs_writable(error):
                raise _NeedsWritableArraysError from None
            raise explain_compile_error(plugin, clone, error) from None

    fingerprint = f"{package_digest()[:12]} {sys.version_info[:2]}:{clone.digest}"
    subject = f"{plugin.role} {plugin.name}"
    our_source = source_digest(__name__, builder.__module__, *sorted(clone.library_modules))
    identity = name + clone.code_digest + our_source
    code = compile_cached(identity, subject, build, clone.links, clone.arrays)
    return code, fingerprint if clone.is_stable else None, clone.uses_global_random
