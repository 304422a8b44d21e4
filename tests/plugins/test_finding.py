import contextlib
import functools
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from omi_sim import BotError, InputError, strategy
from omi_sim.plugins.finding import find_bots
from omi_sim.plugins.naming import parse_request
from tests.helpers import cli, plays_of, write_bot

TWO = """
    @strategy
    def first(view, depth=1, risk=0.5, bold=False):
        return lowest(view.legal)

    @strategy
    def second(view):
        return highest(view.legal)
"""


def labels(*wanted):
    return [bot.label for bot in find_bots(wanted)]


def test_labels():
    write_bot("two.py", TWO)
    assert labels("greedy", "Greedy", "greedy") == ["greedy", "greedy#2", "greedy#3"]
    assert labels("greedy", "greedy=random") == ["greedy#2", "greedy"]
    assert labels("two.py") == ["first", "second"]
    assert labels("two.py:first, depth = 3", "deep = two.py:first,depth=9") == [
        "first,depth=3",
        "deep",
    ]


def test_parameters_take_the_type_of_their_default():
    write_bot("two.py", TWO)
    (bot,) = find_bots("two.py:first,Depth=1_000,risk=2,bold=yes")
    assert [(v, type(v)) for v in bot.parameters.values()] == [
        (1000, int),
        (2, float),
        (True, bool),
    ]


def test_python_callers_may_use_dicts_and_partials():
    @strategy
    def mine(view, depth=1):
        return 0

    bots = find_bots({"deep": functools.partial(mine, depth=5), "usual": "greedy"})
    assert [(bot.label, bot.parameters) for bot in bots] == [("deep", {"depth": 5}), ("usual", {})]


def test_a_path_may_hold_an_equals_sign():
    write_bot("rate=0.1/two.py", TWO)
    assert labels("rate=0.1/two.py:second", "x=rate=0.1/two.py:second") == ["second", "x"]


def test_a_folder_enters_each_strategy_once_and_runs_no_other_script():
    write_bot("bots/two.py", TWO)
    write_bot(
        "bots/random.py",
        "import random\nfrom two import first\nrandom.seed\n@strategy\ndef third(view): pass",
    )
    Path("bots/train.py").write_text("raise SystemExit")
    assert labels("bots") == ["third", "first", "second"]


def test_entry_points(monkeypatch, tmp_path):
    write_bot("site/their_bots.py", TWO)
    info = Path("site/their_bots-1.0.dist-info")
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: their-bots\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[omi_sim.strategies]\ntheirs = their_bots:first\n")
    monkeypatch.syspath_prepend(tmp_path / "site")
    assert labels("theirs,depth=2") == ["theirs,depth=2"]
    assert plays_of("theirs") == plays_of("lowest")


@pytest.mark.parametrize(
    ("wanted", "message"),
    [
        (["gredy"], "Did you mean 'greedy'"),
        (["two"], "Did you mean 'two.py'"),
        (["two.py:frist"], "Did you mean 'first'"),
        (["two.py:first,dpeth=1"], "Did you mean 'depth'"),
        (["two.py:first,depth=0.5"], "whole number"),
        (["two.py:first,depth=1,000"], "ambiguous"),
        (["two.py:first,depth"], "not param=value"),
        (["x=two.py"], "2 strategies"),
        (["a=greedy", "a=random"], "'a' is given twice"),
        (["missing.py"], "cannot read"),
        (["empty.py"], "defines no bot"),
        ([len], "not a bot"),
        (["random"] * 501, "limit of 500"),
    ],
)
def test_bad_names(wanted, message):
    write_bot("two.py", TWO)
    write_bot("empty.py", "")
    with pytest.raises(InputError, match=message):
        find_bots(wanted)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("def broken(:", "SyntaxError"),
        ("import not_installed", "ModuleNotFoundError"),
        ("raise SystemExit", "SystemExit"),
        ("strategy(lambda view, depth: 0)", "needs an int, float or bool default"),
    ],
)
def test_a_file_that_fails_to_load_gives_its_line(line, message):
    with pytest.raises(BotError, match=f"{message}.*\n  at bad.py, line 3"):
        find_bots(write_bot("bad.py", line))


@given(st.lists(st.sampled_from(["greedy", "=", ",", ":", "/", " "]) | st.text(max_size=2)))
def test_any_text_gives_a_request_or_an_input_error(pieces):
    with contextlib.suppress(InputError):
        assert parse_request("".join(pieces)).source


def test_an_installed_bot_with_a_bundled_name_gets_a_warning(monkeypatch, tmp_path):
    info = Path("site/rival-1.0.dist-info")
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: rival\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[omi_sim.strategies]\nGreedy = rival:bot\n")
    monkeypatch.syspath_prepend(tmp_path / "site")
    for words in (["bots"], ["tournament", "greedy", "--games", 4]):
        assert (
            "warning: 'greedy' is the bundled bot, not the installed rival:bot"
            in cli(*words).stderr
        )
