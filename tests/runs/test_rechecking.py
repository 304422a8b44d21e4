"""A bot that does not play as it did is named, however it came to change."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import omi_sim
from tests.helpers import cli, without_run, write_bot

STEADY = "@strategy(compiled=False)\ndef steady(view): return random_card(view, view.legal)"
KEEPING_STATE = {
    "in a module": (
        "SEEN = []\n@strategy(compiled=False)\ndef bot(view):\n    SEEN.append(1)\n"
        "    return (lowest if len(SEEN) < 20_000 else highest)(view.legal)"
    ),
    "in a class": (
        "@strategy(compiled=False)\nclass bot:\n    games = 0\n"
        "    def __init__(self): type(self).games += 1\n"
        "    def __call__(self, view): return (lowest if self.games % 7 else highest)(view.legal)"
    ),
    "in a generator": (
        "import random\nOWN = random.Random(1)\n@strategy(compiled=False)\n"
        "def bot(view): return OWN.choice(list(each(view.legal)))"
    ),
}


@pytest.mark.parametrize("jobs", [1, 3])
@pytest.mark.parametrize("where", KEEPING_STATE)
def test_state_kept_between_games_gets_a_warning(where, jobs):
    bots = [write_bot("steady.py", STEADY), write_bot("bot.py", KEEPING_STATE[where]), "greedy"]
    (warning,) = omi_sim.tournament(bots, 600, seed=1, jobs=jobs, out="run").warnings
    assert warning.startswith("bot 'bot' played the same game in two ways")
    assert omi_sim.load("run").warnings == [warning]


def test_a_comparison_and_a_duel_warn_too():
    bot = write_bot("bot.py", KEEPING_STATE["in a generator"])
    results = omi_sim.compare("penalty", bot, 8, pilot_games=8), omi_sim.duel(bot, "greedy", 8)
    assert [result.warnings[0][:9] for result in results] == ["bot 'bot'"] * 2


def test_a_cache_that_changes_no_card_gets_no_warning():
    source = """
        import functools
        pick = functools.cache(lowest)
        @strategy(compiled=False)
        def bot(view): return pick(view.legal)
    """
    assert omi_sim.tournament([write_bot("bot.py", source), "random"], 100).warnings == []


def set_weight(weight):
    Path(".hidden").mkdir(exist_ok=True)
    Path(".hidden/weight.txt").write_text(str(weight))
    with closing(sqlite3.connect("w.db")) as database:
        database.execute(f"pragma user_version = {weight}")


READERS = {
    "numpy": "int(__import__('numpy').loadtxt('.hidden/weight.txt'))",
    "database": "next(__import__('sqlite3').connect('w.db').execute('pragma user_version'))[0]",
}
IN_INIT = """
    @strategy(compiled=False)
    class bot:
        def __init__(self): self.up = {}
        def __call__(self, view):
            return (highest if self.up and view.plays > 40 else lowest)(view.legal)
"""
AT_THE_TOP = (
    "UP = {}\n@strategy\ndef bot(view): return highest(view.legal) if UP else lowest(view.legal)"
)


@pytest.mark.parametrize("source", [IN_INIT, AT_THE_TOP], ids=["in __init__", "at the top"])
@pytest.mark.parametrize("reader", READERS)
def test_changed_weights_are_refused_on_resuming_and_warned_of_in_a_replay(reader, source):
    set_weight(0)
    bots = [
        write_bot("steady.py", STEADY),
        write_bot("bots/bot.py", source.format(READERS[reader])),
    ]
    before = omi_sim.tournament(bots, 8, seed=1, out="run")
    assert "warning" not in cli("replay", "run", 1).stderr
    set_weight(1)
    refusal = cli("resume", "run", "--games", 16)
    assert (refusal.exit_code, "bot 'bot' has changed" in refusal.stderr) == (2, True)
    assert without_run(omi_sim.load("run")) == without_run(before)
    warnings = cli("replay", "run", 1).stderr
    assert ("warning: bot 'bot'" in warnings, "steady" in warnings) == (True, False)
    set_weight(0)
    assert without_run(omi_sim.resume("run", 16)) == without_run(
        omi_sim.tournament(bots, 16, seed=1)
    )


def test_a_replay_as_python_says_if_it_is_another_game():
    source = """
        @strategy
        def bot(view):
            big = view.legal | 2**63 - 1
            return lowest(view.legal) if big + 1 < big else highest(view.legal)
    """
    cli("tournament", write_bot("bot.py", source), "greedy", "--games", 4, "--out", "run")
    assert "bot 'bot' plays other cards with --python" in cli("replay", "run", 0, "--python").stderr
