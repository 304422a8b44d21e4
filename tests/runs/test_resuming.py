"""Whatever breaks a run, resuming it gives exactly what an unbroken one would have."""

import functools
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import psutil
import pytest

import omi_sim
from omi_sim.runs import folder, runner
from omi_sim.runs.files import writing
from omi_sim.runs.streams import stream_file
from tests.helpers import (
    COMMAND,
    cli,
    cli_json,
    have_ended,
    in_background,
    shell,
    wait_until,
    without_run,
    workers_of,
    write_bot,
)

posix = pytest.mark.skipif(os.name != "posix", reason="it sends POSIX signals")
SHORT = "target=150"  # writing transcripts is the cost here, and it grows with the hands
RUNS = {
    "tournament": ["tournament", "greedy", "random", "--against", "lowest", "--rules", SHORT],
    "compare": ["compare", "double-aces", "--pilot-games", 200, "--rules", SHORT],
    "duel": ["duel", "random", "random", "--rules", "target=50"],
}


def start(words, name, games):
    files = "--transcripts", f"{name}.jsonl", "--per-game", f"{name}.csv"
    return [*map(str, [*words, "--seed", 1, "--games", games, "--out", name, *files])]


def outcome(name, report):
    files = f"{name}.jsonl", f"{name}.csv", f"{name}/standings.csv"
    return without_run(report), *(Path(file).read_bytes() for file in files)


@functools.cache
def unbroken(games, *words):
    return outcome("whole", cli_json(*start(words, "whole", games)))


def assert_same_as_unbroken(words, games, report):
    assert outcome("run", report) == unbroken(games, *words)


@pytest.mark.parametrize("kind", RUNS)
def test_extending(kind):
    cli(*start(RUNS[kind], "run", 701))
    assert_same_as_unbroken(RUNS[kind], 2300, cli_json("resume", "run", "--games", 2300))


@pytest.mark.parametrize("kind", RUNS)
def test_a_full_disk(kind, monkeypatch):
    append = stream_file.StreamFile.append

    def fill_up(self, data):
        append(self, data[: len(data) // 2] if Path("run.jsonl").stat().st_size > 200_000 else data)
        if Path("run.jsonl").stat().st_size > 200_000:
            with writing(Path("run.jsonl")):
                raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(stream_file.StreamFile, "append", fill_up)
        done = cli(*start(RUNS[kind], "run", 2300))
    assert done.exit_code == 1
    assert "No space left" in done.stderr
    assert "omi-sim resume run" in done.stderr
    assert_same_as_unbroken(RUNS[kind], 2300, cli_json("resume", "run"))


@pytest.fixture
def stalled():
    """Starts a run in a process of its own. Its bot is slow while the file `slow` exists."""
    source = """
        import os, time
        @strategy(compiled=False)
        def bot(view):
            if view.plays < 4 and os.path.exists("slow"):
                time.sleep(0.01)
            return random_card(view, view.legal)
    """
    words = ["tournament", write_bot("bot.py", source), "greedy", "--rules", "target=1"]
    Path("slow").touch()
    process = in_background(*start(words, "run", 1200), "--jobs", 2, "--json")
    wait_until(lambda: Path("run/run.json").exists() and omi_sim.load("run").games)
    yield words, process, workers_of(process.pid)
    process.kill()
    process.communicate()


@posix
def test_ctrl_c(stalled):
    words, process, workers = stalled
    assert "another omi-sim is writing" in cli("resume", "run").stderr
    process.send_signal(signal.SIGINT)
    out, errors = process.communicate(timeout=60)
    assert (process.returncode, have_ended(workers)) == (130, True)
    assert 0 < json.loads(out)["games"] < 1200
    assert not json.loads(out)["complete"]
    assert "omi-sim resume run" in errors
    Path("slow").unlink()
    assert_same_as_unbroken(words, 1200, cli_json("resume", "run"))


def test_kill_9(stalled):
    words, process, workers = stalled
    size = Path("run.jsonl").stat().st_size
    wait_until(lambda: Path("run.jsonl").stat().st_size > size)
    process.kill()
    wait_until(lambda: have_ended(workers))
    Path("slow").unlink()
    assert_same_as_unbroken(words, 1200, cli_json("resume", "run"))


def test_a_dead_worker_costs_only_its_chunk(stalled):
    words, process, workers = stalled
    workers[0].kill()
    Path("slow").unlink()
    assert_same_as_unbroken(words, 1200, json.loads(process.communicate(timeout=240)[0]))


@pytest.mark.parametrize(
    ("compiled", "line"),
    [(True, "while view.legal: view.memory[0] += 1"), (False, "re.match('(a*)*b', 'a' * 99)")],
)
def test_no_looping_worker_outlives_its_parent(compiled, line):
    if not compiled and sys.platform != "linux":
        pytest.skip("only Linux ends a worker that holds the GIL")
    source = f"""
        import re
        @strategy(compiled={compiled})
        def bot(view):
            print('in')
            {line}
            return 0
    """
    command = [
        *COMMAND,
        "tournament",
        write_bot("bot.py", source),
        "--jobs",
        "1",
        "--move-timeout",
        "0",
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert "[bot] in\n" in process.stderr
        workers, everyone = workers_of(process.pid), psutil.Process(process.pid).children(True)
        process.kill()
        wait_until(lambda: have_ended(everyone))
        assert "Traceback" not in process.stderr.read()
    assert len(workers) == 1


def test_parquet_survives_a_crash_and_an_extension(monkeypatch):
    omi_sim.tournament(games=900, seed=1, per_game="whole.csv")
    omi_sim.tournament(games=300, seed=1, per_game="run.parquet", out="run")
    with monkeypatch.context() as patch:
        patch.setattr(runner.Runner, "_finish_streams", runner.Runner.checkpoint)
        omi_sim.resume("run", 600)
    omi_sim.resume("run", 900)
    pd.testing.assert_frame_equal(pd.read_parquet("run.parquet"), pd.read_csv("whole.csv"))
    assert not Path("run.parquet.spool").exists()


def test_a_bot_from_python_resumes_from_its_saved_copy():
    bot = omi_sim.strategy(lambda view: omi_sim.random_card(view, view.legal))
    omi_sim.tournament([bot, "greedy"], 40, seed=1, out="run")
    resumed = json.loads(shell("resume", "run", "--games", 80, "--json").stdout)
    assert without_run(resumed) == without_run(omi_sim.tournament([bot, "greedy"], 80, seed=1))


def test_a_bot_that_another_loads_is_saved_with_it():
    write_bot("other/inner.py", "@strategy\ndef inner(view):\n    return highest(view.legal)")
    source = """
        import omi_sim
        inner = omi_sim.find_strategy('other/inner.py')
        @strategy
        def bot(view):
            return inner(view)
    """
    whole = omi_sim.tournament([write_bot("bot.py", source), "greedy"], 80, seed=1)
    omi_sim.tournament(["bot.py", "greedy"], 40, seed=1, out="run")
    shutil.rmtree("other")
    Path("bot.py").unlink()
    assert without_run(omi_sim.resume("run", 80)) == without_run(whole)


@pytest.fixture
def saved():
    Path("weight.txt").write_text("1")
    write_bot("helper.py", "UP = int(open('weight.txt').read())")
    write_bot(
        "bot.py",
        "from helper import UP\n@strategy\ndef bot(view): return lowest(view.legal) + 0 * UP",
    )
    return cli_json(
        "tournament", "bot.py", "greedy", "--games", 40, "--out", "run", "--transcripts", "t.jsonl"
    )


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new, 1))


@pytest.mark.parametrize(
    ("path", "old", "new", "message"),
    [
        ("bot.py", "lowest", "highest", "has changed"),
        ("helper.py", "UP =", "UP = 1 +", "has changed"),
        ("weight.txt", "1", "2", "code or data of bot 'bot' has changed"),
        ("t.jsonl", "greedy", "gready", "not as the run left it"),
        ("run/tallies.json", '"blocks": 10', '"blocks": 11', "damaged"),
        ("run/tallies.json", "}\n", "", "damaged"),
        ("run/run.json", '"target": 500', '"target": 400', "damaged"),
        ("run/run.json", '"format": 3', '"format": 4', "newer omi-sim"),
    ],
)
@pytest.mark.usefixtures("no_charts")
def test_resuming_is_refused(saved, path, old, new, message):
    edit(path, old, new)
    before = Path("t.jsonl").read_bytes()
    done = cli("resume", "run", "--games", 80)
    assert (done.exit_code, Path("t.jsonl").read_bytes()) == (2, before)
    assert message in done.stderr
    if "run/" not in path:
        assert without_run(cli_json("report", "run")) == without_run(saved)


def test_nothing_is_overwritten(saved):
    assert "already holds results" in cli("tournament", "--out", "run").stderr
    assert "already exists" in cli("tournament", "--transcripts", "t.jsonl").stderr
    assert "already played more" in cli("resume", "run", "--games", 8).stderr
    assert without_run(cli_json("resume", "run")) == without_run(saved)


def test_reports_run_no_code_and_survive_an_unknown_deal(saved, monkeypatch):
    Path("weight.txt").unlink()  # the bot can no longer be loaded
    monkeypatch.setattr(folder, "DEAL_VERSION", 0)
    assert without_run(omi_sim.load("run")) == without_run(saved)
    for words in (["resume", "run", "--games", 80], ["replay", "run", 0]):
        assert "deal version 2" in cli(*words).stderr


def test_a_run_that_never_began_leaves_its_folder_free():
    bot = write_bot("bot.py", "@strategy\ndef bot(view): return view.nothing")
    assert cli("tournament", bot, "--out", "run", "--transcripts", "t.jsonl").exit_code == 1
    assert [path.name for path in Path().iterdir()] == ["bot.py"]


def test_a_retrained_model_is_noticed():
    Path("model.txt").write_text("0")
    source = """
        import pathlib
        UP = int(pathlib.Path("model.txt").read_text())
        @strategy(compiled=False)
        def bot(view): return (highest if UP else lowest)(view.legal)
    """
    cli("tournament", write_bot("bot.py", source), "--games", 4, "--out", "run")
    Path("model.txt").write_text("1")
    assert (
        "has changed since the run began (model.txt)" in cli("resume", "run", "--games", 8).stderr
    )


def test_resuming_writes_a_parquet_file_that_the_last_start_could_not():
    Path(".games.parquet.part").mkdir()
    assert (
        cli("tournament", "--games", 8, "--out", "run", "--per-game", "games.parquet").exit_code
        == 1
    )
    Path(".games.parquet.part").rmdir()
    assert cli("resume", "run").exit_code == 0
    assert len(pd.read_parquet("games.parquet")) == 32


def test_a_run_with_nothing_played_never_takes_anothers_file(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(runner.Runner, "_add", interrupt)
        assert cli("tournament", "--out", "run", "--transcripts", "t.jsonl").exit_code == 130
    cli("tournament", "--games", 4, "--transcripts", "t.jsonl")
    before = Path("t.jsonl").read_bytes()
    assert (cli("resume", "run").exit_code, Path("t.jsonl").read_bytes()) == (2, before)


def test_a_large_field_resumes_exactly_past_the_blocks_that_ratings_rest_on():
    bots, common = (
        ["random", "greedy"] * 11,
        {"players": 6, "rules": "hand_size=1,draw=false,target=1", "seed": 1},
    )
    omi_sim.tournament(bots, 60_000, out="run", **common)
    assert '"packed"' in Path("run/tallies.json").read_text()
    resumed = omi_sim.resume("run", 330_000)
    assert without_run(resumed) == without_run(omi_sim.tournament(bots, 330_000, **common))
    assert resumed.to_dict()["rated_games"] == 300_000
