"""These tests use a real Dask scheduler and workers on 127.0.0.1, started in another folder."""

import contextlib
import functools
import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import omi_sim
from omi_sim.commands.train import training
from tests.contests.programs import RARELY, program
from tests.helpers import (
    COMMAND,
    ROOT,
    cli,
    cli_json,
    wait_until,
    without_run,
    workers_of,
    write_bot,
)

pytestmark = pytest.mark.slow  # Dask is imported late, since `make test` does not install it

DASK = [sys.executable, "-m", "dask"]
LOCAL_ONLY = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextlib.contextmanager
def running(words, folder, **environment):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(
        [*DASK, *words, *LOCAL_ONLY], cwd=folder, env=os.environ | environment, **quiet
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def worker(address, folder, **environment):
    return running(["worker", address, "--nthreads", "1", "--no-nanny"], folder, **environment)


@pytest.fixture
def cluster(tmp_path_factory):
    """Yields a client, and the processes of its two workers."""
    import distributed

    elsewhere = tmp_path_factory.mktemp("cluster")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address = f"tcp://127.0.0.1:{port}"
    with (
        running(["scheduler", "--port", str(port)], elsewhere),
        worker(address, elsewhere) as first,
        worker(address, elsewhere) as second,
        distributed.Client(address, timeout=120, set_as_default=False) as client,
    ):
        client.wait_for_workers(2, timeout=120)
        yield client, [first, second]


def test_a_cluster_gives_the_local_results_and_names_a_faulty_bot(cluster):
    client, _ = cluster
    address = client.scheduler.address
    write_bot("bots/helper.py", "def pick(cards): return highest(cards)")
    write_bot(
        "bots/bot.py", "import helper\n@strategy\ndef bot(view): return helper.pick(view.legal)"
    )
    for example in ("catch_up.py", "choices.py"):
        shutil.copy(ROOT / "examples" / example, ".")
    house = ["compare", "catch_up.py", "--metric", "choices.py", "--bot", "bots"]
    for words in (["tournament", "bots", "counter"], house):
        words += ["--games", 4000, "--seed", 1]
        assert without_run(cli_json(*words, "--scheduler", address)) == without_run(
            cli_json(*words)
        )
    duels = (omi_sim.duel("bots", "random", seed=1, scheduler=where) for where in (client, None))
    assert without_run(next(duels)) == without_run(next(duels))

    for line, problem in (
        ("return 77", "bad.py, line 5"),
        ("while view.legal: view.memory[0] += 1", "took more"),
    ):
        write_bot("bad.py", f"@strategy\ndef bad(view):\n    {line}")
        done = cli("tournament", "bad.py", "greedy", "--scheduler", address, "--move-timeout", 1)
        assert (done.exit_code, "bot 'bad'" in done.stderr, problem in done.stderr) == (
            1,
            True,
            True,
        )


def test_a_cluster_trains_the_same_player_even_if_its_first_greeting_fails(cluster, monkeypatch):
    import distributed

    connect, troubles = distributed.Client, [AssertionError()]

    def unlucky_once(*arguments, **keywords):
        if troubles:
            raise troubles.pop()
        return connect(*arguments, **keywords)

    monkeypatch.setattr(distributed, "Client", unlucky_once)
    small = {"budget": "2M", "rules": "hand_size=2,draw=false,hands=9", "games": 400, "seed": 1}
    far = omi_sim.train("far/bot.py", scheduler=cluster[0].scheduler.address, **small)
    near = omi_sim.train("near/bot.py", **small)
    assert (far.file.read_text(), without_run(far)) == (near.file.read_text(), without_run(near))
    assert not troubles


def test_a_cluster_trains_a_comparisons_players(cluster, monkeypatch):
    monkeypatch.setattr(training, "kept_player", lambda _: None)
    settings = {"games": 48, "length_match": False, "train": True, "trainings": 2, "budget": 5000}
    there, here = (omi_sim.compare("ace-high", scheduler=x, **settings) for x in (cluster[0], None))
    assert without_run(there) == without_run(here)


def test_a_cluster_reviews_and_tunes(cluster):
    for play in (
        functools.partial(omi_sim.review, "greedy", 40, judge="counter", seed=1),
        functools.partial(omi_sim.tune, "expert", "slips=0:1", 1000, seed=1),
    ):
        assert without_run(play(scheduler=cluster[0])) == without_run(play())


def test_a_lost_worker_costs_only_its_chunk(cluster):
    client, workers = cluster
    source = f"""
        import os, time
        @strategy(compiled=False)
        def bot(view):
            if view.plays < 4 and os.path.exists({str(Path("slow").absolute())!r}):
                time.sleep(0.01)
            return random_card(view, view.legal)
    """
    words = [
        "tournament",
        write_bot("bot.py", source),
        "greedy",
        "--rules",
        "target=1",
        "--seed",
        "1",
        "--games",
        "4000",
    ]
    Path("slow").touch()
    command = [*COMMAND, *words, "--scheduler", client.scheduler.address, "--out", "run", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        wait_until(lambda: Path("run/run.json").exists() and omi_sim.load("run").games)
        assert not omi_sim.load("run").complete
        workers[0].kill()
        Path("slow").unlink()
        report = json.loads(process.communicate(timeout=240)[0])
    assert without_run(report) == without_run(cli_json(*words))


def test_a_worker_with_another_version_is_refused(cluster, tmp_path):
    client, _ = cluster
    shutil.copytree(ROOT / "omi_sim", "other/omi_sim")
    version = Path("other/omi_sim/version.py")
    version.write_text(version.read_text().replace(omi_sim.__version__, "9.9"))
    with worker(client.scheduler.address, tmp_path, PYTHONPATH=str(tmp_path / "other")):
        client.wait_for_workers(3, timeout=120)
        done = cli("tournament", "--scheduler", client.scheduler.address)
    assert done.exit_code == 2
    assert "has omi-sim 9.9" in done.stderr


def test_an_adaptive_cluster_starts_from_no_worker_and_grows():
    import distributed

    source = """
        import time
        @strategy(compiled=False)
        def bot(view):
            time.sleep(0.01 * (view.plays < 4))
            return lowest(view.legal)
    """
    local = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    bots, settings = [write_bot("bot.py", source), "greedy"], {"rules": "target=1", "seed": 1}
    with (
        distributed.LocalCluster(n_workers=0, threads_per_worker=1, **local) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        adaptive = cluster.adapt(minimum=0, maximum=3, interval="0.2s")
        result = omi_sim.tournament(bots, 1600, scheduler=client, **settings)
        assert max(step.get("n", 0) for _, step in adaptive.log) == 3
    compiled = omi_sim.tournament({"bot": "lowest", "greedy": "greedy"}, 1600, **settings)
    assert result.standings.equals(compiled.standings.replace({"source": {"lowest": "bot.py"}}))


def test_a_dead_scheduler_gives_one_clear_error(cluster):
    client, _ = cluster
    scheduler = psutil.Process(client.run_on_scheduler(os.getpid))
    words = ["tournament", "--games", "1000M", "--out", "run", "--quiet"]
    command = [*COMMAND, *words, "--scheduler", client.scheduler.address]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        wait_until(lambda: Path("run/run.json").exists() and omi_sim.load("run").games)
        scheduler.kill()
        errors = process.communicate(timeout=240)[1]
    assert (process.returncode, "Traceback" in errors) == (1, False), errors
    assert "omi-sim resume run" in errors


def test_a_cluster_seats_teams_and_programs_and_forgives_as_one_machine_does(cluster):
    client, workers = cluster
    bot = program(f'if {RARELY}: sys.exit("goodbye")')
    words = ["tournament", bot, "greedy", "--partner", "counter", "--rules", "sri-lankan"]
    words += ["--games", 100, "--seed", 1, "--on-fault", "random"]
    done = cli(*words, "--scheduler", client.scheduler.address, "--json")
    assert "program.py] goodbye" in done.stderr
    assert without_run(json.loads(done.stdout)) == without_run(cli_json(*words))
    ours = [child for each in workers for child in workers_of(each.pid)]
    assert ours
    wait_until(lambda: not any(child.children() for child in ours))
