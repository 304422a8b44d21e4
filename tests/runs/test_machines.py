"""Ordinary machines that are not like a developer's."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cli.test_commands import SIGNATURE
from tests.helpers import COMMAND, cli_json, shell, without_run, write_bot

SMALL = ["tournament", "random", "--games", "8", "--seed", "1", "--json"]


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


def test_the_portable_instructions_play_the_same_cards():
    done = shell("bench", "--games", 8, "--json", NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES="")
    assert json.loads(done.stdout)["signature"] == SIGNATURE


def test_bit_deposit_plays_the_same_cards():
    from llvmlite import binding

    if not binding.get_host_cpu_features().get("bmi2"):
        pytest.skip("this processor has no BMI2")
    done = shell(
        "bench", "--games", 8, "--json", NUMBA_CPU_NAME="x86-64", NUMBA_CPU_FEATURES="+bmi2"
    )
    assert json.loads(done.stdout)["signature"] == SIGNATURE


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
