"""Compiled code and trained players survive an edit to anything that they do not depend on."""

import collections
import importlib
import inspect
import os
import pkgutil

import numba
import pytest

import omi_sim
from omi_sim import version
from omi_sim.commands.train import training
from omi_sim.engine.seats import GameKeys
from omi_sim.game.rules import Rules
from omi_sim.native import helpers
from omi_sim.native.compiling import Kernel
from omi_sim.plugins.compiling.cloning import Clone
from tests.helpers import run_script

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
    [
        ("commands.options", True),
        ("runs.streams.definitions", True),
        ("render.page", True),
        ("engine.step", False),
    ],
)
def test_only_an_edit_to_code_that_plays_changes_the_keys(edited, is_kept, monkeypatch):
    def keys():
        homes = ("runs.playing.blocks", "learning.trainer", "plugins.compiling.entry")
        return [version.source_digest.__wrapped__(f"omi_sim.{home}") for home in homes]

    before, sources = keys(), version._sources()
    monkeypatch.setitem(sources, f"omi_sim.{edited}", sources[f"omi_sim.{edited}"] + "# edit")
    assert [old == new for old, new in zip(before, keys(), strict=True)] == [is_kept] * 3


@pytest.mark.parametrize(
    ("imports", "function", "edited"),
    [
        ("from omi_sim.search import sample_world", "sample_world", "engine.worlds"),
        ("from omi_sim import search", "search.sample_world", "engine.worlds"),
        ("import omi_sim", "omi_sim.search.sample_world", "engine.worlds"),
        ("import omi_sim.learned", "omi_sim.learned.play", "learning.network"),
        ("from omi_sim import observation as seen", "seen.observe", "engine.observation"),
    ],
)
def test_a_bots_key_covers_our_code_however_it_is_imported(imports, function, edited):
    namespace = {}
    exec(f"{imports}\ndef bot(view): return {function}(view)", namespace)
    clone = Clone(namespace["bot"], rewrites=False, is_exact=False, read_only=False)
    assert f"omi_sim.{edited}" in version.modules_behind(*clone.library_modules)


@pytest.mark.parametrize(
    ("edited", "is_kept"),
    [
        ("render.page", True),
        ("runs.streams.definitions", True),  # which has some options' help texts
        ("learning.gradient", False),
        ("commands.train.training", False),
    ],
)
def test_a_trained_player_is_kept_until_the_training_changes(edited, is_kept, monkeypatch):
    def key():
        return training._cache_key(None, Rules(), training.Training("base", 1000), 1)

    before, sources = key(), version._sources()
    monkeypatch.setitem(sources, f"omi_sim.{edited}", sources[f"omi_sim.{edited}"] + "# edit")
    assert (key() == before) == is_kept


def test_a_new_bot_in_a_new_process_compiles_none_of_our_helpers_again():
    source = """
        import sys, uuid, omi_sim
        from numba.core import event

        MARK = uuid.uuid4().int >> 68  # so that the bot is in no cache

        @strategy(cross_check=False)
        def bot(view):
            return highest(view.beating or view.legal) if MARK else random_card(view, view.legal)

        with event.install_recorder("numba:compile") as compiled:
            card = omi_sim.load_bot(bot)(omi_sim.make_view("2H 9H KH AS", table="TH"))
        functions = (x.data["dispatcher"].py_func for _, x in compiled.buffer)
        print(card_text(card), *{x.__module__ for x in functions})
    """
    run_script(source)
    card, *modules = run_script(source)
    assert card == "KH"
    assert {x.rpartition(".")[0] for x in modules} == {"omi_sim.plugins.compiling"}


def test_a_helper_is_not_cached_for_types_whose_names_could_mean_others():
    ours, users = GameKeys(1, 2), collections.namedtuple("GameKeys", "streams deals")(1, 2)
    kinds = map(numba.typeof, (ours, (ours, 1.5), users, (users, 1.5), numba.njit(lambda: 0)))
    assert list(map(helpers._is_known_by_name, kinds)) == [True, True, False, False, False]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="it forks")
def test_forked_processes_give_their_functions_different_names():
    source = """
        import os
        from numba.core.bytecode import FunctionIdentity
        import omi_sim.native.settings

        if os.fork():
            os.wait()
        print(FunctionIdentity.from_function(lambda: 0).unique_id)
    """
    first, second = map(int, run_script(source))
    assert abs(first - second) > 10**6
