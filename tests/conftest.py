import functools
import gc
import os
import random
import subprocess
import sys
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

from omi_sim.collecting import OBJECTS_BETWEEN_COLLECTIONS
from omi_sim.plugins import loading
from omi_sim.processes import child
from omi_sim.runs import runner, workers

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_configure(config):
    # Tests share compiled code with each other, and leave the user's own cache alone.
    os.environ["OMI_SIM_CACHE"] = str(config.rootpath / ".pytest_cache" / "compiled")
    _take_one_core()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    if "PYTEST_XDIST_WORKER" not in os.environ and getattr(config.option, "numprocesses", None):
        # This compiles the engine once, on all cores. Each of xdist's processes needs it.
        playing = "import omi_sim; omi_sim.tournament(games=4, quiet=True)"
        subprocess.run([sys.executable, "-c", playing], check=True)
    if child.CAN_FORK:
        workers.MAIN = "tests.warm_worker"
        child.last_edit = functools.cache(child.last_edit)  # no test edits the package in place


def pytest_collection_finish():
    # The libraries that tests import hold many objects, which the garbage collector can skip.
    gc.freeze()


def _take_one_core():
    """Keeps each of xdist's processes to one core, so that its runs have one worker by default.

    Starting workers is most of a small run's cost. Tests that need several ask for them.
    """
    name = os.environ.get("PYTEST_XDIST_WORKER")
    if name and hasattr(os, "sched_setaffinity"):
        cores = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, {cores[int(name.removeprefix("gw")) % len(cores)]})


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "fsync", os.fstat)  # nothing there need survive a power cut
    yield
    # A bot's scope that stayed active would later take another test back to this folder.
    active = loading._active
    loading.leave_scopes()
    assert active is None


def _keep_the_environment_the_same():
    """Removes the variable in which pytest names the current test, so that tests share workers.

    An idle worker is reused only in the environment that it was started in. pytest sets the
    variable at the start of each phase of a test, so it has to go just before our own code runs.
    """
    os.environ.pop("PYTEST_CURRENT_TEST", None)


@pytest.hookimpl(tryfirst=True)
def pytest_fixture_setup():
    _keep_the_environment_the_same()


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call():
    _keep_the_environment_the_same()


@pytest.fixture(autouse=True)
def repeatable_seeds(monkeypatch):
    """Gives runs with no seed the same series of seeds in every test, so none fails by chance."""
    source = SimpleNamespace(randbelow=random.Random(0).randrange)
    monkeypatch.setattr("omi_sim.commands.arguments.secrets", source)


@pytest.fixture(autouse=True)
def brief_checks(monkeypatch):
    """Has `check` play fewer games under each of its rules."""
    for seconds in ("_SECONDS_PER_SETTING", "_SECONDS_PER_OPPONENT"):
        monkeypatch.setattr(f"omi_sim.commands.check.steps.{seconds}", 0.005)
    monkeypatch.setattr("omi_sim.commands.check.steps._CROSS_CHECK_SHARE", 0.01)


@pytest.fixture(autouse=True)
def brief_rechecks(monkeypatch):
    """Has a program's recheck stop sooner. It still plays some games of every entrant."""
    monkeypatch.setattr("omi_sim.runs.rechecking._LEAST_FOR_PROGRAMS", 0.1)


@pytest.fixture
def no_charts(monkeypatch):
    """Leaves the charts out of pages, for a test that looks at something else. They are slow."""
    monkeypatch.setattr("omi_sim.render.result.Result.figures", lambda _: {})


@pytest.fixture
def undrawn_charts(monkeypatch):
    """Makes each chart of a page from its data, but leaves out the slow step of drawing it."""
    monkeypatch.setattr("omi_sim.render.canvas.Chart.to_svg", lambda _: "<svg></svg>")


@pytest.fixture(autouse=True)
def brief_cross_checks(monkeypatch):
    """Has runs cross-check a tenth as many positions. Tests of the cross-check override this."""
    monkeypatch.setattr(runner, "cross_check", functools.partial(runner.cross_check, share=0.1))
