"""No run cuts or replaces what it cannot show that it wrote."""

import os
import shutil
import threading
from pathlib import Path

import pandas as pd
import psutil
import pytest

import omi_sim
from omi_sim import InputError
from omi_sim.commands.running import read_run
from omi_sim.runs import files, folder, runner, schedule
from omi_sim.runs.streams import row_files
from tests.helpers import cli, write_bot

FILES = {"t.jsonl": "transcripts", "rows.csv": "per_game", "rows.parquet": "per_game"}
every_file = pytest.mark.parametrize("file", FILES)


def play(file, games, out="run", seed=1):
    keyword = FILES[Path(file).name]
    return omi_sim.tournament(games=games, seed=seed, out=out, jobs=1, **{keyword: file})


def contents(file):
    return pd.read_parquet(file).to_csv() if "parquet" in file else Path(file).read_bytes()


def all_files():
    return {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}


class KilledError(BaseException):
    pass


def killed(monkeypatch, action):
    """Ends a run as kill -9 would, with three chunks written since its last checkpoint."""
    add, chunks = runner.Runner._add, []

    def add_until_killed(self, *arguments):
        add(self, *arguments)
        chunks.append(1)
        self._checkpoint_due = 0 if len(chunks) == 1 else float("inf")
        if len(chunks) == 4:
            raise KilledError

    with monkeypatch.context() as patch:
        patch.setattr(runner.Runner, "_add", add_until_killed)
        patch.setattr(schedule, "_MOST_BLOCKS", 4)
        for step in ("_finish_streams", "save_if_kept"):
            patch.setattr(runner.Runner, step, lambda _: None)
        with pytest.raises(KilledError):
            action()


def assert_resuming_is_refused(run, games=400):
    before = all_files()
    with pytest.raises(InputError, match="not as the run left it"):
        omi_sim.resume(run, games)
    assert all_files() == before


@every_file
def test_a_copied_folder_leaves_the_originals_longer_file_alone(file):
    play(file, 40)
    shutil.copytree("run", "copy")
    omi_sim.resume("run", 200)
    assert_resuming_is_refused("copy", 80)


@pytest.mark.parametrize("file", ["t.jsonl", "rows.csv"])
def test_a_copy_of_a_killed_run_leaves_the_longer_file_alone(file, monkeypatch, capsys):
    killed(monkeypatch, lambda: play(file, 100))
    shutil.copytree("run", "copy")
    omi_sim.resume("run", 200)
    before = all_files()
    assert (omi_sim.resume("copy").games, all_files()) == (100, before)
    assert "holds more games than this run has played" in capsys.readouterr().err


@pytest.mark.parametrize("file", ["t.jsonl", "rows.csv"])
@pytest.mark.parametrize("is_killed", [True, False])
def test_a_line_added_by_hand_is_kept(file, is_killed, monkeypatch):
    killed(monkeypatch, lambda: play(file, 100)) if is_killed else play(file, 100)
    with Path(file).open("a") as opened:
        opened.write("my note\n")
    assert_resuming_is_refused("run")


@every_file
def test_a_killed_runs_own_tail_is_taken_over(file, monkeypatch):
    killed(monkeypatch, lambda: play(file, 100))
    torn = Path(f"{file}.spool" if "parquet" in file else file)
    os.truncate(torn, torn.stat().st_size - 7)
    omi_sim.resume("run")
    play(f"whole/{file}", 100, "whole")
    assert (contents(file), list(all_files())) == (contents(f"whole/{file}"), [Path(file)])


@every_file
@pytest.mark.parametrize("step", ["prepare", "_add"], ids=["before it opens", "while it writes"])
def test_two_runs_with_one_seed_never_share_a_file(file, step, monkeypatch):
    original, refusals = getattr(runner.Runner, step), []

    def play_or_be_refused(out):
        try:
            play(file, 40, out)
        except InputError as error:
            refusals.append(str(error))

    def let_the_other_in(self, *arguments):
        monkeypatch.setattr(runner.Runner, step, original)
        play_or_be_refused("second")
        original(self, *arguments)

    monkeypatch.setattr(runner.Runner, step, let_the_other_in)
    play_or_be_refused("first")
    (refusal,) = refusals
    assert ("already exists" if step == "prepare" else "another omi-sim is writing") in refusal
    play(f"whole/{file}", 40, "whole")
    assert (contents(file), list(all_files())) == (contents(f"whole/{file}"), [Path(file)])


@pytest.mark.parametrize(
    "change",
    [
        lambda _: pd.read_parquet("other/rows.parquet"),
        lambda rows: rows.assign(note="mine"),
        lambda rows: rows.assign(bot="renamed"),
        lambda rows: rows.assign(score=rows.score / 2 + 0.25),
        lambda rows: rows.iloc[::-1].reset_index(drop=True),
    ],
    ids=["another run's", "a new column", "other text", "other numbers", "another order"],
)
def test_a_changed_parquet_file_is_refused(change):
    play("rows.parquet", 40)
    play("other/rows.parquet", 40, "other", seed=2)
    change(pd.read_parquet("rows.parquet")).to_parquet("rows.parquet")
    assert_resuming_is_refused("run")


def test_a_parquet_file_saved_again_with_the_same_rows_goes_on():
    settings = {"variants": "double-aces", "seed": 1, "pilot_games": 400}
    omi_sim.compare(games=8, per_game="rows.parquet", out="run", **settings)
    rows = pd.read_parquet("rows.parquet").astype({"bot": "category", "seat": "int8"})
    rows.to_parquet("rows.parquet", compression="gzip")
    omi_sim.resume("run", 16)
    omi_sim.compare(games=16, per_game="whole.parquet", **settings)
    assert rows.length_matched.any()
    assert contents("rows.parquet") == contents("whole.parquet")


def test_a_crash_between_writing_a_parquet_file_and_removing_its_spool(monkeypatch):
    def crash(_):
        raise KilledError

    with monkeypatch.context() as patch:
        patch.setattr(row_files.StreamFile, "empty", crash)
        with pytest.raises(KilledError):
            play("rows.parquet", 40)
    assert (omi_sim.resume("run").games, list(all_files())) == (40, [Path("rows.parquet")])
    assert len(pd.read_parquet("rows.parquet")) == 160


@pytest.mark.parametrize("full_at", ["tallies.json", "run.json"])
def test_a_full_disk_at_the_very_start_does_not_block_a_retry(full_at, monkeypatch):
    def write(path, data):
        with files.writing(path):
            if path.name == full_at:
                raise OSError(28, "No space left on device")
        files.write_atomically(path, data)

    words = "tournament", "--games", 4, "--out", "run", "--transcripts", "t.jsonl"
    for tidies_up in (True, False):
        with monkeypatch.context() as patch:
            patch.setattr(folder, "write_atomically", write)
            if not tidies_up:  # as if it had been killed there
                patch.setattr(folder.RunFolder, "discard", lambda _: None)
            assert "No space left" in cli(*words).stderr
    assert cli(*words).exit_code == 0


def test_streams_are_closed_after_an_error(monkeypatch):
    def fail(*_):
        raise omi_sim.OmiError("no")

    monkeypatch.setattr(runner.Runner, "checkpoint", fail)
    with pytest.raises(omi_sim.OmiError) as caught:  # which keeps the runner alive
        omi_sim.tournament(games=4, transcripts="t.jsonl", per_game="rows.parquet")
    open_here = [f.path for f in psutil.Process().open_files() if Path(f.path).parent == Path.cwd()]
    assert (open_here, all_files(), str(caught.value)) == ([], {}, "no")


def test_a_reader_of_the_folder_does_not_stop_the_run(monkeypatch):
    """This matters on Windows, where an open file cannot be replaced."""
    monkeypatch.setattr(runner, "_CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(runner, "_LONGEST_CHECKPOINT_SECONDS", 0)
    play("t.jsonl", 4)
    done, seen = threading.Event(), []

    def read():
        while not done.wait(0.002):
            seen.append(read_run(Path("run")).progress.hands)

    reader = threading.Thread(target=read)
    reader.start()
    try:
        assert omi_sim.resume("run", 4000).complete
    finally:
        done.set()
        reader.join()
    assert seen == sorted(seen)
    assert len(set(seen)) > 2


def test_a_disqualification_restarts_a_parquet_file_too():
    source = "@strategy\ndef bad(view): return -1 if view.hand_number > 8 else lowest(view.legal)"
    bots = ["greedy", "random", write_bot("bots/bad.py", source)]
    result = omi_sim.tournament(
        bots, 3000, 6, seed=1, on_fault="disqualify", per_game="rows.parquet"
    )
    rows = pd.read_parquet("rows.parquet")
    assert (len(result.disqualified), len(rows), set(rows.bot)) == (1, 18_000, {"greedy", "random"})
