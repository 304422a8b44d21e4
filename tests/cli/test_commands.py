import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from click.shell_completion import ShellComplete

import omi_sim
from omi_sim.cli import commands
from tests import reference
from tests.helpers import ROOT, cli, cli_json, read_lines, shell, without_run

# It moves only when play is meant to change. If a seed deals differently, so must DEAL_VERSION.
SIGNATURE = "8856922d55bf4960"


def test_bench_signature():
    report = cli_json("bench", "--games", 100)
    assert report["signature"] == SIGNATURE
    assert report["run"]["hands_per_second"] > 0


def test_tournament_prints_every_table_and_saves_the_run():
    done = cli("tournament", "--games", "1k", "--seed", 5)
    for part in ("Standings", "by source", "Final scores", "Head to head", "by seat", "Seed 5"):
        assert part in done.stdout
    (folder,) = Path("results/runs").iterdir()
    result = omi_sim.tournament(games=1000, seed=5)
    assert set(result.standings.bot) == {"random", "lowest", "greedy", "counter"}
    for name, table in result.tables.items():
        saved = pd.read_csv(folder / f"{name}.csv")
        numbers = table.select_dtypes("number").columns
        assert list(saved.columns) == list(table.columns)
        pd.testing.assert_frame_equal(saved[numbers].astype(float), table[numbers].astype(float))
    assert without_run(cli_json("tournament", "--games", "1k", "--seed", 5)) == without_run(result)


def test_the_library_saves_only_when_asked():
    omi_sim.tournament(games=4)
    assert not list(Path().iterdir())


def test_a_random_seed_is_reported_and_repeats():
    first = cli_json("tournament", "--games", 8)
    assert without_run(
        cli_json("tournament", "--games", 8, "--seed", first["seed"])
    ) == without_run(first)


def test_unfinished_games_are_counted_and_warned_of():
    done = cli("tournament", "random", "--games", 8, "--rules", "lost_trick_penalty=20", "--json")
    assert json.loads(done.stdout)["unfinished"] == 8
    assert "8 of 8 games are unfinished" in done.stderr


def test_replay_shows_the_game_that_the_run_played():
    cli("tournament", "--games", 20, "--players", 5, "--out", "run", "--transcripts", "all.jsonl")
    game = read_lines("all.jsonl")[13]
    assert json.loads(cli("replay", "run", 13, "--json").stdout) == game
    story = cli("replay", "run", 13).stdout
    assert story == cli("replay", "all.jsonl", 13).stdout
    assert f"Winner: seat {game['winner']}" in story
    assert story.count(" takes ") == 11 * len(game["hands"])


def test_rules_and_bots():
    expected = reference.STANDARD | {"ace_points": 50, "players": 3}
    assert cli_json("rules", "double-aces", "--players", 3) == {"format": 1, "rules": expected}
    assert "50 *" in cli("rules", "double-aces").stdout
    assert {"random", "counter"} <= {bot["name"] for bot in cli_json("bots")["bots"]}
    assert "Always plays its lowest" in cli("bots").stdout


@pytest.mark.parametrize(
    "words",
    [
        "tournament --games 0",
        "tournament --games 2e12",
        "tournament --seed -1",
        "tournament --jobs 0",
        "tournament --confidence 95",
        "tournament --move-timeout soon",
        "tournament --players 3 --rules players=4",
        "tournament nobody",
        "tournament --transcripts .",
        "replay nothing.jsonl",
        "replay . 0",
        "rules double",
    ],
)
def test_bad_input_exits_2_and_writes_nothing(words):
    done = cli(*words.split())
    assert (done.exit_code, done.stdout) == (2, "")
    assert done.stderr.startswith("error: ")
    assert not list(Path().iterdir())


def test_installed_from_a_wheel(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path / "dist"]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    zipfile.ZipFile(next(Path("dist").glob("*.whl"))).extractall("site")
    assert sorted(path.name.partition("-")[0] for path in Path("site").iterdir()) == ["omi_sim"] * 2
    Path("site/omi_sim/bundled/only_here.py").write_text(
        Path("site/omi_sim/bundled/lowest.py").read_text().replace("def lowest", "def only_here")
    )
    done = shell(
        "tournament", "counter", "only_here", "--games", 8, PYTHONPATH=os.path.realpath("site")
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    "words",
    [
        *("tournament a\0.py", "tournament a\0", "tournament --out a\0", "rules a\0.toml"),
        *("tournament --per-game a\0", "report a\0", "resume a\0", "replay a\0", "new a\0"),
    ],
)
def test_a_nul_in_a_path_is_bad_input(words):
    done = cli(*words.split())
    assert (done.exit_code, "NUL" in done.stderr) == (2, True)


@pytest.mark.parametrize("command", ["tournament", "duel"])
def test_a_bot_in_several_seats_is_given_its_share_of_the_games_too(command):
    words = command, "counter", "greedy", "--games", 400, "--seed", 1
    best = cli_json(*words, "--out", "run")["standings"][0]
    assert (best["games"], best["seats"]) == (400, 800)
    share = f"won {best['wins'] / 400:.2%} of its games"
    assert f"counter held 2 seats and {share}" in " ".join(cli(*words).stdout.split())
    sentences = " ".join(omi_sim.load("run").findings)
    assert share in sentences
    assert f"{best['win_rate']:.2%} of its games" not in sentences


def completions(*words):
    shell = ShellComplete(commands, {}, "omi-sim", "_OMI_SIM_COMPLETE")
    return [(item.type, item.value) for item in shell.get_completions(list(words[:-1]), words[-1])]


def test_the_shell_completes_bots_and_runs():
    Path("green.py").touch()
    assert completions("duel", "gre") == [("plain", "greedy"), ("plain", "green.py")]
    assert completions("tournament", "--against", "my") == [("file", "my")]
    assert completions("compare", "--bot", "") == [("file", "")]
    assert completions("resume", "re") == completions("report", "re") == [("dir", "re")]
