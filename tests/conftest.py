import os

import pytest
from hypothesis import HealthCheck, settings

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


def _take_one_core():
    """When tests run side by side, each process keeps to a core, and so to one worker by default.

    Starting workers is most of a small run. Tests that need several ask for them.
    """
    name = os.environ.get("PYTEST_XDIST_WORKER")
    if name and hasattr(os, "sched_setaffinity"):
        cores = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, {cores[int(name.removeprefix("gw")) % len(cores)]})


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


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
