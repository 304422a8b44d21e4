"""Folders written by the release of each format open, resume and replay as they did there.

Beside each folder NAME lie what that release gave for it: its report (NAME.json), one game played
again (NAME.replayed.jsonl), and its results and files after it went on (NAME.extended). A run
that was interrupted before its first game has its replayed game in NAME.extended.
"""

import json
import shutil
import sys
from importlib.util import MAGIC_NUMBER
from pathlib import Path

import pandas as pd
import pytest

from omi_sim.plugins.shipping import unpickle
from omi_sim.stats import differences
from tests.helpers import ROOT, cli, cli_json

FIXTURES = {path.parent.name: path.parents[1] for path in ROOT.glob("tests/format_*/*/run.json")}
# The games that each was extended to, or None if it was only resumed.
EXTENDED_TO = {
    **dict.fromkeys(("tournament", "compare", "duel", "search", "interrupted_pilot"), 16),
    **dict.fromkeys(("against", "plain_python", "notebook"), 20),
    "interrupted": 15,  # a comparison, killed after it had written past its last checkpoint
    "house": 12,
    "training": 24,
    **dict.fromkeys(("review", "trained_compare", "public_names"), 16),
    "batch": 20,
    **dict.fromkeys(("teams", "teams_training", "teams_review"), 16),
    **dict.fromkeys(("tuning", "interrupted_tuning", "interrupted_training"), None),
}


def assert_holds(new, old):
    """Asserts that `new` holds all of `old`. It may have more keys, and reworded findings."""
    if isinstance(old, dict):
        assert new.keys() >= old.keys()
        for key in old.keys() - {"findings"}:
            assert_holds(new[key], old[key])
    elif isinstance(old, list):
        for pair in zip(new, old, strict=True):
            assert_holds(*pair)
    else:
        assert new == (pytest.approx(old, abs=1e-5) if isinstance(old, float) else old)


def frozen(name, ending):
    return json.loads((FIXTURES[name] / f"{name}.{ending}").read_text())


# The search bots of that release take most of a minute to compile.
@pytest.fixture(
    params=[pytest.param(n, marks=pytest.mark.slow) if n == "search" else n for n in EXTENDED_TO]
)
def name(request, monkeypatch):
    if FIXTURES[request.param].name == "format_1":
        # That release lacked Newcombe's correction, so some of its intervals were too narrow.
        monkeypatch.setattr(differences, "_CONTINUITY", 0)
    shutil.copytree(FIXTURES[request.param] / request.param, "run")
    return request.param


@pytest.fixture
def playable(name):
    if name in ("notebook", "public_names") and sys.version_info[:2] != (3, 11):
        pytest.skip("a notebook's bot is saved as the bytecode of its Python")
    return name


@pytest.mark.usefixtures("undrawn_charts")
def test_it_opens(name):
    assert_holds(cli_json("report", "run"), frozen(name, "json"))


@pytest.mark.usefixtures("no_charts")
def test_it_resumes_and_opens_again(playable):
    expected = frozen(playable, "extended/results.json")
    more = ["--games", games] if (games := EXTENDED_TO[playable]) else []
    assert_holds(cli_json("resume", "run", *more), expected)
    assert_holds(cli_json("report", "run"), expected)
    streamed = sorted((FIXTURES[playable] / f"{playable}.extended").glob("games.*"))
    assert [file.name for file in streamed] == sorted(f.name for f in Path("run").glob("games.*"))
    for file in streamed:
        ours = Path("run", file.name)
        if file.suffix == ".parquet":
            pd.testing.assert_frame_equal(pd.read_parquet(ours), pd.read_parquet(file))
        else:
            assert ours.read_bytes() == file.read_bytes()


def test_it_replays(playable):
    if (FIXTURES[playable] / f"{playable}.replayed.jsonl").exists():
        game = frozen(playable, "replayed.jsonl")
    else:
        cli_json("resume", "run")
        game = frozen(playable, "extended/replayed.jsonl")
    done = cli("replay", "run", game["game"], "--json")
    assert (json.loads(done.stdout), done.exit_code) == (game, 0)


def test_its_transcripts_open():
    transcripts = FIXTURES["tournament"] / "tournament" / "games.jsonl"
    assert cli("replay", transcripts, "--json").stdout == transcripts.read_text()


def test_a_saved_pickle_finds_every_public_name_where_it_used_to_be():
    released = json.loads((ROOT / "tests" / "runs" / "released_names.json").read_text())
    for module, names in released.items():
        for name in names.split():
            assert unpickle(MAGIC_NUMBER + f"c{module}\n{name}\n.".encode()).__name__ == name
