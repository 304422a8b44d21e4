"""omi-sim works on ordinary machines that are not set up like a developer's."""

import json
import os
import socket
import subprocess
import sys
import time
import uuid
from pathlib import Path

import psutil
import pytest

import omi_sim
from omi_sim.native import settings
from omi_sim.plugins import inspection, origins
from omi_sim.plugins.finding import find_bots
from omi_sim.processes import child
from omi_sim.processes.child import CAN_FORK, usable_cores
from tests.cli.test_commands import SIGNATURE
from tests.helpers import (
    COMMAND,
    ROOT,
    cli_json,
    have_ended,
    run_script,
    shell,
    wait_until,
    without_run,
    write_bot,
)

SMALL = ["tournament", "random", "--games", "8", "--seed", "1", "--json"]


@pytest.mark.slow
def test_two_first_runs_at_once_and_then_a_damaged_cache(tmp_path):
    expected, environment = (
        without_run(cli_json(*SMALL[:-1])),
        {"OMI_SIM_CACHE": str(tmp_path / "cache")},
    )
    both = [
        subprocess.Popen([*COMMAND, *SMALL], stdout=subprocess.PIPE, env=os.environ | environment)
        for _ in range(2)
    ]
    assert [without_run(json.loads(run.communicate()[0])) for run in both] == [expected] * 2
    for number, file in enumerate(Path("cache").iterdir()):
        data = file.read_bytes()
        file.write_bytes(data[:100] if number % 2 else data[:-50] + bytes(50))
    assert without_run(json.loads(shell(*SMALL, **environment).stdout)) == expected


@pytest.mark.slow
def test_no_writable_home(tmp_path, monkeypatch):
    Path("file").touch()
    Path("temp").mkdir()
    monkeypatch.delenv("OMI_SIM_CACHE")
    homes = dict.fromkeys(
        ("HOME", "XDG_CACHE_HOME", "LOCALAPPDATA"), str(tmp_path / "file" / "home")
    )
    first, second = (shell(*SMALL, **homes, TMPDIR=str(tmp_path / "temp")) for _ in range(2))
    assert (first.returncode, second.returncode) == (0, 0)
    assert "Compiling" not in second.stderr


@pytest.mark.slow
def test_the_portable_instructions_play_the_same_cards():
    done = shell("bench", "--games", 8, "--json", NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES="")
    assert json.loads(done.stdout)["signature"] == SIGNATURE


@pytest.mark.slow
def test_the_portable_instructions_deal_a_short_deck_in_the_same_way():
    words = "tournament", "random", "--rules", "sri-lankan", "--games", 40, "--seed", 1
    shell(*words, "--transcripts", "native.jsonl")
    shell(*words, "--transcripts", "generic.jsonl", NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES="")
    assert Path("generic.jsonl").read_text() == Path("native.jsonl").read_text()


@pytest.mark.slow
def test_bit_deposit_plays_the_same_cards():
    from llvmlite import binding

    if not binding.get_host_cpu_features().get("bmi2"):
        pytest.skip("this processor has no BMI2")
    done = shell(
        "bench", "--games", 8, "--json", NUMBA_CPU_NAME="x86-64", NUMBA_CPU_FEATURES="+bmi2"
    )
    assert json.loads(done.stdout)["signature"] == SIGNATURE


@pytest.mark.usefixtures("no_charts")
def test_spaces_and_accents_on_an_ascii_console():
    bot = write_bot("mes robots/défi.py", "@strategy\ndef défi(view): return lowest(view.legal)")
    done = shell(
        "tournament", bot, "ඕමි=greedy", "--games", 8, "--out", "é é", PYTHONIOENCODING="ascii"
    )
    assert (done.returncode, done.stdout.isascii()) == (0, True)
    assert {row["bot"] for row in cli_json("report", "é é")["standings"]} == {"défi", "ඕමි"}


def test_a_closed_pipe_is_no_error():
    with subprocess.Popen(
        [*COMMAND, *SMALL, "--quiet"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as run:
        run.stdout.close()
        assert (run.stderr.read(), run.wait()) == (b"", 0)


def test_a_script_with_no_main_guard_beside_a_module_of_its_own():
    write_bot("helper.py", "def pick(cards): return lowest(cards)")
    source = """
        import helper, omi_sim
        print("started")
        @strategy
        def mine(view):
            return helper.pick(view.legal)
        print(omi_sim.tournament([mine, "random"], 8, jobs=2).games)
    """
    done = subprocess.run(
        [sys.executable, write_bot("script.py", source)], capture_output=True, text=True
    )
    assert done.stdout.split() == ["started", "8"]


def test_a_bot_called_random_in_the_current_folder():
    write_bot("random.py", "@strategy\ndef mine(view): return lowest(view.legal)")
    assert shell("tournament", "random.py", "--games", 4).returncode == 0


def test_workers_import_what_the_parent_would():
    Path("first").mkdir()
    Path("first/choix.py").write_text("IS_FIRST = True")  # also an installed package
    source = """
        import choix
        @strategy(compiled=False)
        def bot(view):
            return lowest(view.legal) if choix.IS_FIRST else -1
    """
    first = os.pathsep.join([os.path.realpath("first"), str(ROOT)])
    done = shell("tournament", write_bot("bots/bot.py", source), "--games", 4, PYTHONPATH=first)
    assert done.returncode == 0, done.stderr


def test_no_numba_setting_turns_a_check_or_the_compiler_off():
    index = 6 + uuid.uuid4().int % 10**6  # so that it is compiled now
    write_bot("bad.py", f"@strategy\ndef bad(view):\n    return view.scores[{index}]")
    Path(".numba_config.yaml").write_text("boundscheck: 0\ndisable_jit: 1\n")
    assert "IndexError" in shell("tournament", "bad.py", "--games", 4).stderr
    Path(".numba_config.yaml").unlink()
    source = """
        import omi_sim
        print(omi_sim.make_view("AH 2C", "KH").legal, omi_sim.tournament("random", 4).games)
    """
    assert run_script(source, NUMBA_DISABLE_JIT="1") == [str(1 << 38), "4"]
    assert shell("play", typed="q", NUMBA_DISABLE_JIT="1").returncode == 0


def test_a_setting_in_numbas_file_keys_the_cache():
    def key():
        with settings.our_settings():
            return settings.key_for("anything")

    usual = key()
    Path(".numba_config.yaml").write_text("loop_vectorize: 0\n")
    assert key() != usual
    Path(".numba_config.yaml").unlink()
    assert key() == usual


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({}, 8),
        ({"cpu.max": "max 100000"}, 8),
        ({"cpu.max": "150000 100000"}, 2),
        ({"pods/cpu.max": "50000 100000", "pods/mine/cpu.max": "400000 100000"}, 1),
        ({"cpu/cpu.cfs_quota_us": "300000", "cpu/cpu.cfs_period_us": "100000"}, 3),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 8),
    ],
)
def test_the_default_jobs_keep_to_a_containers_quota(files, cores, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)), raising=False)
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | {"proc/self/cgroup": "0::/pods/mine"}).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text + "\n")
    assert usable_cores(Path()) == cores


def test_a_run_leaves_no_temporary_file(tmp_path):
    Path("temp").mkdir()
    folders = dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(tmp_path / "temp"))
    assert shell(*SMALL, "--jobs", 2, **folders).returncode == 0
    assert not list(Path("temp").iterdir())


def test_children_that_are_not_forked_play_the_same_games():
    source = """
        import omi_sim
        from omi_sim.processes import child

        child.CAN_FORK = False  # as on Windows and macOS
        print(omi_sim.tournament(["bot.py", "random"], 40, seed=1, jobs=1).hands)
    """
    write_bot("bot.py", "@strategy\ndef bot(view):\n    return lowest(view.legal)")
    assert run_script(source) == [str(omi_sim.tournament(["lowest", "random"], 40, seed=1).hands)]


@pytest.mark.skipif(not CAN_FORK, reason="only Linux has fork servers")
def test_no_bot_is_blamed_when_the_fork_servers_are_killed():
    source = """
        import time
        @strategy(compiled=False)
        def slow(view):
            time.sleep(0.15 * (view.plays == 0))  # which is long enough for the parent to look
            return lowest(view.legal)
    """
    bot, settings = write_bot("slow.py", source), {"rules": "hands=1,max_hands=1", "seed": 1}
    omi_sim.tournament(["lowest", "random", "greedy"], 40, jobs=3)
    find_bots(bot)
    servers = [x for x in psutil.Process().children() if "serve_forks" in " ".join(x.cmdline())]
    assert len(servers) >= 2
    for server in servers:
        server.kill()
    wait_until(lambda: have_ended(servers))
    result = omi_sim.tournament(bot, 4, against="lowest", on_fault="random", **settings)
    assert (result.games, list(result.standings.faults)) == (4, [0, 0])


@pytest.mark.skipif(not CAN_FORK, reason="only Linux has fork servers")
def test_a_new_child_is_as_this_process_is_now(monkeypatch):
    source = "import os\n@strategy\ndef bot(view): return 0\nbot.__doc__ = str(os.umask(0))"
    bot, usual = write_bot("bot.py", source), os.umask(0o27)
    socket.setdefaulttimeout(30)  # as some libraries do
    try:
        assert find_bots(bot)[0].description == str(0o27)
    finally:
        socket.setdefaulttimeout(None)
        os.umask(usual)
    assert find_bots(bot)[0].description == str(usual)
    before = child.fork_servers.for_module(inspection.__name__)
    assert child.fork_servers.for_module(inspection.__name__) is before
    monkeypatch.setattr(child, "last_edit", time.time)
    assert child.fork_servers.for_module(inspection.__name__) is not before


def test_a_folder_is_not_taken_for_one_whose_name_begins_its_own(monkeypatch):
    beside_python = Path("venv-bots").absolute()
    beside_python.mkdir()
    (beside_python / "random.py").touch()
    monkeypatch.setattr(sys, "prefix", str(Path("venv").absolute()))
    monkeypatch.syspath_prepend(beside_python)
    path = child.child_import_path()
    assert path.index(str(beside_python)) > path.index(str(Path(os.__file__).parent))

    installed = f"{origins.PACKAGE_FOLDER}_bots{os.sep}bot.py"
    monkeypatch.setattr(origins, "is_library_file", lambda _: True)
    with pytest.raises(ZeroDivisionError) as raised:
        exec(compile("1 / 0", installed, "exec"))
    error = raised.value.with_traceback(raised.value.__traceback__.tb_next)
    assert origins.error_place(error) == (installed, 1)
