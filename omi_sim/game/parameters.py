"""The parameters of a plugin, which take the types of their defaults."""

import re
from collections.abc import Mapping

from omi_sim.errors import InputError, unknown_name
from omi_sim.game.numbers import flag, real_number, whole_number

Parameter = int | float | bool


def plain_name(name: object, joiner: str = "_") -> str:
    """A name in lower case, with one kind of joiner between its words."""
    return re.sub(r"[\s_-]+", joiner, str(name).strip().lower())


def parameter_named(name: str, defaults: Mapping[str, Parameter], typed: str) -> str:
    """The parameter of the plugin `name` that the user means."""
    by_plain_name = {plain_name(key): key for key in defaults}
    key = typed if typed in defaults else by_plain_name.get(plain_name(typed))
    if key is None:
        raise unknown_name(f"parameter of {name}", typed, defaults)
    return key


def read_parameters(
    name: str, defaults: Mapping[str, Parameter], given: Mapping[str, object]
) -> dict[str, Parameter]:
    """The given parameters, each read as the type of its default."""
    values: dict[str, Parameter] = {}
    for typed, value in given.items():
        key = parameter_named(name, defaults, typed)
        subject = f"parameter {key} of {name}"
        if key in values:
            raise InputError(f"{subject} is given twice")
        if isinstance(defaults[key], bool):
            values[key] = flag(subject, value)
        elif isinstance(defaults[key], int):
            values[key] = whole_number(subject, value, -(2**63), 2**63 - 1)
        else:
            values[key] = real_number(subject, value)
    return values
