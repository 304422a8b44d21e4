"""Compiled code and trained players survive an edit to anything that they do not depend on."""

import importlib
import inspect
import pkgutil

import pytest

import omi_sim
from omi_sim import version
from omi_sim.native.compiling import Kernel

MODULES = [
    importlib.import_module(found.name)
    for found in pkgutil.walk_packages(omi_sim.__path__, "omi_sim.")
    if not found.name.endswith("__main__")
]
KERNELS = {x for module in MODULES for x in vars(module).values() if isinstance(x, Kernel)}


def modules_reached_by(function, seen):
    """Follows the globals that a function really uses, where the cache's key follows imports."""
    if function in seen or not function.__module__.startswith("omi_sim."):
        return
    seen.add(function)
    yield function.__module__
    used = inspect.getclosurevars(function)
    for value in (used.globals | used.nonlocals).values():
        members = [getattr(value, name, None) for name in function.__code__.co_names]
        for each in filter(inspect.isfunction, members if inspect.ismodule(value) else [value]):
            yield from modules_reached_by(each, seen)


def test_a_kernels_key_covers_all_the_code_that_it_calls():
    assert len(KERNELS) > 20
    for kernel in KERNELS:
        covered = version.modules_behind(kernel.function.__module__)
        assert set(modules_reached_by(kernel.function, set())) <= covered


@pytest.mark.parametrize(
    ("edited", "is_kept"),
    [("commands.options", True), ("render.page", True), ("engine.step", False)],
)
def test_only_an_edit_to_code_that_plays_changes_the_keys(edited, is_kept, monkeypatch):
    def keys():
        homes = ("runs.playing.blocks", "learning.trainer", "plugins.compiling.entry")
        return [version.source_digest.__wrapped__(f"omi_sim.{home}") for home in homes]

    before, sources = keys(), version._sources()
    monkeypatch.setitem(sources, f"omi_sim.{edited}", sources[f"omi_sim.{edited}"] + "# edit")
    assert [old == new for old, new in zip(before, keys(), strict=True)] == [is_kept] * 3
