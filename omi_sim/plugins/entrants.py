"""Turns the BOT and --metric arguments of a run into plugins, with their parameters and labels."""

import dataclasses
import functools
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import cast

from omi_sim.errors import InputError
from omi_sim.game.rules import setting_text
from omi_sim.game.values import read_parameters
from omi_sim.plugins import finding, naming
from omi_sim.plugins.decorator import BOT, DECORATORS, METRIC, Definition, info_of
from omi_sim.plugins.plugin import LivePlugin, Plugin

BotLike = str | os.PathLike[str] | Callable[..., object] | tuple[str, "BotLike"]
BotsLike = Iterable[BotLike] | Mapping[str, BotLike] | BotLike


def _as_plugin(found: finding.Found, given: Mapping[str, object]) -> Plugin:
    info = found.described.info
    values = read_parameters(found.name, info.defaults, given)
    suffix = "".join(
        f",{key}={setting_text(text)}" for key, text in zip(values, given.values(), strict=True)
    )
    return Plugin(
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
        role=info.role,
        learned=info.learned,
        batch=info.batch,
        has_idioms=True,
        description=found.described.description,
    )


def _entries(
    wanted: object, finder: finding.Finder, in_process: bool = False
) -> list[tuple[Plugin, bool]]:
    """Returns the plugins that one argument names, each with whether the user chose its label."""
    label: str | None = None
    given: Mapping[str, object] = {}
    live: Definition | None = None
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
    elif (info := info_of(wanted)) and info.role == finder.role:
        live = cast(Definition, wanted) if in_process and not info.compiled else None
        found = [finding.from_object(cast(Definition, wanted), ships=live is None)]
    else:
        named = "a BOT string" if finder.role == BOT else "a .py file"
        decorator = DECORATORS[finder.role]
        raise InputError(
            f"{wanted!r} is not a {finder.role}: give {named} or a @{decorator} function"
        )
    bots = [_as_plugin(each, given) for each in found]
    if live:
        bots = [LivePlugin(**vars(bot), definition=live) for bot in bots]
    if label is None:
        return [(bot, False) for bot in bots]
    if len(bots) > 1:
        raise finding.not_one(wanted, [bot.name for bot in bots], finder.role)
    return [(dataclasses.replace(bot, label=label), True) for bot in bots]


def plugins_named(wanted: object, finder: finding.Finder) -> list[Plugin]:
    return [plugin for plugin, _ in _entries(wanted, finder)]


def _listed(wanted: BotsLike) -> list[object]:
    if isinstance(wanted, Mapping):
        return list(wanted.items())
    return (
        list(wanted) if isinstance(wanted, Iterable) and not isinstance(wanted, str) else [wanted]
    )


def find_metrics(wanted: BotsLike) -> list[Plugin]:
    """Returns the metrics that `wanted` names as it would bots, but only as files or functions."""
    finder = finding.Finder(role=METRIC)
    return [metric for each in _listed(wanted) for metric in plugins_named(each, finder)]


def find_bots(
    wanted: BotsLike,
    singles: Iterable[BotLike] = (),
    on_failure: finding.FailureHandler | None = None,
    in_process: bool = False,
) -> list[Plugin]:
    """Returns the bots of `wanted`, then one bot for each of `singles`, all with unique labels.

    With `in_process`, the bots will play in this process, so uncompiled objects are not pickled.
    """
    several = _listed(wanted)
    finding.check_count(len(several))
    finder = finding.Finder(on_failure)
    entries = [entry for each in several for entry in _entries(each, finder, in_process)]
    finding.check_count(len(entries))
    finder.on_failure = None  # the run cannot go on without any of the singles
    for each in singles:
        single = _entries(each, finder, in_process)
        if len(single) > 1:
            raise finding.not_one(each, [bot.name for bot, _ in single])
        entries += single
    return naming.with_unique_labels(entries)
