"""Every hand-in is accounted for by name, with its time and what it printed."""

import json
import os
import re
import shlex
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import omi_sim
from omi_sim.plugins.reach import Reach, reach_of
from omi_sim.processes.stopwatch import Stopwatch
from tests.contests.programs import program
from tests.helpers import cli, cli_json, wait_until, write_bot

BOT = "{}\n@strategy(compiled=False)\ndef Bot(view):\n    {}\n    return {}"
SLIPS = "assert (view.plays, view.hand_number, view.dealer) != (50, 2, 1)"


@pytest.fixture
def hand_ins():
    write_bot("class/ann.py", BOT.format("from tools import cheap", "", "cheap(view)"))
    write_bot("class/ben.py", BOT.format("", SLIPS, "highest(view.legal)"))
    write_bot("class/cat.py", "def Bot(view): return lowest(view.legal)")
    write_bot("class/dan.py", "@strategy\ndef Bot(view): return (")
    write_bot("class/tools.py", "def cheap(view): return lowest(view.beating or view.legal)")
    write_bot("class/_eve.py", BOT.format("", "", "lowest(view.legal)"))
    write_bot("class/fay/bot.py", BOT.format("", "", "lowest(view.legal)"))
    Path("class/gus.js").touch()
    Path("class/hal.py").symlink_to("nowhere")
    return sorted(f"class/{name}" for name in os.listdir("class"))  # noqa: PTH208


@pytest.mark.usefixtures("no_charts")
def test_each_file_plays_or_is_named_with_its_reason(hand_ins):
    common = "--games", 40, "--seed", 1, "--on-fault", "disqualify", "--out", "run", "--html"
    report = cli_json("tournament", "class", "greedy", *common)
    named = [x["source"] for key in ("standings", "disqualified", "left_out") for x in report[key]]
    assert sorted(named) == [*hand_ins, "greedy"]
    reasons = {entry["source"]: entry["reason"] for entry in report["left_out"]}
    assert "@strategy" in reasons["class/cat.py"]
    assert reasons["class/tools.py"] == "ann.py uses it"
    assert len(report["warnings"]) == 2
    text, page = cli("report", "run").stdout, Path("run/report.html").read_text()
    assert all(Path(file).name in text and Path(file).name in page for file in hand_ins)
    assert "Disqualified: class/dan.py, ben.py." in page
    assert "Bot#" not in text + page
    assert "(ann.py)" in cli("replay", "run", 0).stdout
    for entry in report["disqualified"]:
        assert entry["reason"] in cli(*shlex.split(entry["command"])[1:]).stderr.replace(
            "'Bot'", "'ben.py'"
        )


def test_other_commands_warn_of_a_folders_other_files(hand_ins):
    assert "class/cat.py does not play: it defines no bot" in cli("bots", "class").stderr


def test_check_gives_each_file_a_line(hand_ins):
    done = cli("check", "class")
    outcomes = dict(line.split(": ")[:2] for line in done.stdout.splitlines())
    assert (sorted(outcomes), done.exit_code) == (hand_ins, 1)
    assert [outcomes[f"class/{name}.py"] for name in ("ann", "ben", "cat", "dan", "tools")] == [
        *("passed", "failed", "failed", "failed", "left out")
    ]


def test_a_bots_source_is_the_same_whoever_else_plays(hand_ins):
    fields = ["class/ann.py", "class/fay/bot.py"], ["class/fay/bot.py", "x=class/ann.py:Bot"]
    for field in fields:
        assert set(omi_sim.tournament(field, 4).standings.source) == set(fields[0])


def test_a_bot_that_never_wins_leaves_the_others_their_intervals():
    loser = "@strategy\ndef loser(view): return highest(view.legal & ~view.beating or view.legal)"
    field = ["counter", "greedy", "expert"]
    result = omi_sim.tournament(
        [*field, write_bot("loser.py", loser)], 400, rules="hands=12", seed=1
    )
    rows = result.standings.set_index("bot")
    assert rows.wins["loser"] == 0
    assert rows.elo_low.isna().to_dict() == dict.fromkeys(field, False) | {"loser": True}
    assert rows.elo[field].sum() == pytest.approx(0, abs=1e-6)
    # All sit at every table, so a gap is the log of a ratio of wins.
    gap = rows.elo["expert"] - rows.elo["greedy"]
    assert 10 ** (gap / 400) == pytest.approx(rows.wins["expert"] / rows.wins["greedy"], rel=0.01)


def test_thinking_is_cpu_time_by_label():
    spin = "start = time.process_time()\n    while time.process_time() < start + 0.002: pass"
    bots = {
        "spins": write_bot("a.py", BOT.format("import time", spin, "lowest(view.legal)")),
        "sleeps": write_bot(
            "b.py", BOT.format("import time", "time.sleep(0.002)", "lowest(view.legal)")
        ),
        "program": program(spin.replace("\n    ", "\n")),
        "compiled": "greedy",
    }
    result = omi_sim.tournament(bots, 8, rules="hands=1", seed=1, jobs=1, out="run")
    thinking = result.to_dict()["run"]["thinking"]
    assert thinking["spins"] == pytest.approx(0.002, rel=0.5)
    assert thinking["program"] == pytest.approx(0.002, rel=0.5)
    assert 0 < thinking["compiled"] < thinking["sleeps"] < thinking["spins"] / 2
    assert omi_sim.load("run").thinking == thinking
    assert re.search(r"Thinking time for a decision: .*spins \d\.\d ms", str(result))


def test_a_small_limit_is_kept():
    bot = write_bot("slow.py", BOT.format("import time", "time.sleep(0.04)", "lowest(view.legal)"))
    with pytest.raises(omi_sim.BotError, match=r"took more than 0\.01 s"):
        omi_sim.tournament(bot, 4, move_timeout=0.01)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux says who waits for a core")
def test_waiting_for_a_core_is_not_charged():
    def spinner():
        command = [sys.executable, "-S", "-c", "while True: pass"]
        process = subprocess.Popen(command, process_group=0)
        os.sched_setaffinity(process.pid, {min(os.sched_getaffinity(0))})
        return process

    processes = [spinner() for _ in range(5)]
    try:
        watched, stopwatch = psutil.Process(processes[0].pid), Stopwatch(processes[0].pid)
        wait_until(lambda: watched.cpu_times().user > 0.05)
        stopwatch.charged(0.01)
        before = sum(watched.cpu_times()[:2])
        while stopwatch.charged(0.01) < 0.2:
            time.sleep(0.01)
        assert sum(watched.cpu_times()[:2]) - before >= 0.17
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_prints_are_labelled_and_past_a_screenful_go_to_a_file():
    chatter = "print('play', view.plays, end=''); print('\\x1b[2J', file=sys.stderr)"
    bots = [
        "../chatty=" + write_bot("a.py", BOT.format("import sys", chatter, "lowest(view.legal)")),
        "brief="
        + write_bot(
            "b.py",
            BOT.format("", "if view.plays == 0: print(7)", "lowest(view.legal)").replace(
                "False", "True"
            ),
        ),
        "outside=" + program("print('asked', file=sys.stderr)"),
        "greedy",
    ]
    done = cli(
        "tournament", *bots, "--games", 4, "--rules", "hands=1", "--out", "run", "--json", "--quiet"
    )
    report = json.loads(done.stdout)
    assert (report["games"], report["hands"]) == (4, 4)  # a tie would add a hand
    lines = done.stderr.splitlines()
    assert all(re.match(r"\[(\.\./chatty|brief|outside)\] ", line) for line in lines)
    assert lines.count("[brief] 7") == 1
    assert len(lines) == 21 + 21 + 1
    assert "\x1b" not in done.stderr
    saved = {file.name: file.read_text().splitlines() for file in Path("run/prints").iterdir()}
    assert {name: len(text) for name, text in saved.items()} == {
        "_chatty.txt": 52,
        "outside.txt": 52,
    }
    assert all(re.fullmatch(r"play \d+\x1b\[2J", line) for line in saved["_chatty.txt"])


@pytest.mark.parametrize(
    ("text", "reach"),
    [
        ("import math, helper\nfrom omi_sim.cards import *\nfrom . import other", (False, False)),
        ("def bot(view):\n    from random import choice", (False, True)),
        ("import numpy", (True, True)),
        ("import omi_sim\nomi_sim.load_bot", (True, True)),
        ("from omi_sim import find_strategy as other", (True, True)),
        ("open('weights')", (True, True)),
    ],
)
def test_a_bot_does_without_only_the_state_that_it_cannot_reach(text, reach):
    assert reach_of([text], ["helper"]) == Reach(*reach)


def test_a_file_that_is_entered_by_itself_is_not_left_out(hand_ins):
    bots = ["class", program(name="class/gus.js"), "class/fay/bot.py"]
    report = omi_sim.tournament(bots, 4, on_fault="random").to_dict()
    assert not {"class/gus.js", "class/fay"} & {file["source"] for file in report["left_out"]}


def test_a_programs_time_includes_the_children_that_have_ended():
    spin = "import time\\nwhile time.process_time() < 0.05: pass"
    bot = "x=" + program(
        f'import subprocess\nsubprocess.run([sys.executable, "-S", "-c", "{spin}"])'
    )
    result = omi_sim.tournament(bot, 2, players=2, rules="hands=1,draw=false,hand_size=2", jobs=1)
    assert result.thinking["x"] > 0.03
