"""Turns the BOT arguments of a run into bots, with their parameters and labels."""

import dataclasses
import functools
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import cast

from omi_sim.errors import InputError
from omi_sim.game.rules import setting_text
from omi_sim.plugins import naming
from omi_sim.plugins.bot import Bot
from omi_sim.plugins.decorator import Definition, info_of
from omi_sim.plugins.finding import (
    FailureHandler,
    Finder,
    Found,
    check_count,
    from_object,
    not_one,
)

BotLike = str | os.PathLike[str] | Callable[..., object] | tuple[str, "BotLike"]
BotsLike = Iterable[BotLike] | Mapping[str, BotLike] | BotLike


def _as_bot(found: Found, given: Mapping[str, object]) -> Bot:
    info = found.described.info
    values = naming.read_parameters(found.name, info.defaults, given)
    suffix = "".join(
        f",{key}={setting_text(text)}" for key, text in zip(values, given.values(), strict=True)
    )
    return Bot(
        label=found.name + suffix,
        name=found.name,
        compiled=info.compiled,
        parameters=info.defaults | values,
        argument=found.source and found.source + suffix,
        file=found.file,
        sources=found.sources,
        pickled=found.described.pickled,
        data_files=found.data_files,
        from_file=found.from_file,
    )


def _entries(wanted: object, finder: Finder) -> list[tuple[Bot, bool]]:
    """The bots that one argument names, and for each whether the user chose its label."""
    label: str | None = None
    given: Mapping[str, object] = {}
    if isinstance(wanted, tuple) and len(wanted) == 2:
        label = naming.checked_label(str(wanted[0]))
        wanted = wanted[1]
    if isinstance(wanted, functools.partial):
        given, wanted = wanted.keywords, wanted.func
    if isinstance(wanted, str):
        typed_label, source, given = naming.parse_request(wanted)
        label = label or typed_label
        found = finder.find(source)
    elif isinstance(wanted, os.PathLike):
        found = finder.find(str(Path(wanted).absolute()))
    elif info_of(wanted):
        found = [from_object(cast(Definition, wanted))]
    else:
        raise InputError(f"{wanted!r} is not a bot: give a BOT string or a @strategy function")
    bots = [_as_bot(each, given) for each in found]
    if label is None:
        return [(bot, False) for bot in bots]
    if len(bots) > 1:
        raise not_one(wanted, [bot.name for bot in bots])
    return [(dataclasses.replace(bot, label=label), True) for bot in bots]


def find_bots(
    wanted: BotsLike,
    singles: Iterable[BotLike] = (),
    on_failure: FailureHandler | None = None,
) -> list[Bot]:
    """The bots of `wanted`, then one for each of `singles`, all with labels of their own."""
    several: list[object] = [wanted]
    if isinstance(wanted, Mapping):
        several = list(wanted.items())
    elif isinstance(wanted, Iterable) and not isinstance(wanted, str):
        several = list(wanted)
    check_count(len(several))
    finder = Finder(on_failure)
    entries = [entry for each in several for entry in _entries(each, finder)]
    check_count(len(entries))
    finder.on_failure = None  # there is no run without these
    for each in singles:
        single = _entries(each, finder)
        if len(single) > 1:
            raise not_one(each, [bot.name for bot, _ in single])
        entries += single
    return naming.with_unique_labels(entries)
