import json
import re
import subprocess
from pathlib import Path

import pytest

from tests import reference
from tests.helpers import COMMAND, ROOT, cli, cli_json, shell, write_bot


def test_a_new_bot_passes_its_check():
    assert cli("new", "my bot.py").exit_code == 0
    report = cli_json("check", "my bot.py")
    assert report["passed"]
    assert [row["against"] for row in report["run"]["standings"]] == [
        "random",
        "lowest",
        "greedy",
        "counter",
    ]
    assert report["run"]["standings"][0]["win_rate_low"] > 0.5


def test_new_never_overwrites():
    Path("mine.py").write_text("precious")
    assert (cli("new", "mine.py").exit_code, Path("mine.py").read_text()) == (2, "precious")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (
            "@strategy\ndef bot(view):\n    return -1 if view.rules.led_ace_free else "
            "lowest(view.legal)",
            "led_ace=free",
        ),
        (
            "SEEN = []\n@strategy(compiled=False)\ndef bot(view):\n    SEEN.append(1)\n"
            "    return list(each(view.legal))[len(SEEN) % 101 % count(view.legal)]",
            "two different ways",
        ),
    ],
)
def test_check_finds_what_an_ordinary_tournament_would_not(source, message):
    done = cli("check", write_bot("bot.py", source), "--json")
    assert (done.exit_code, json.loads(done.stdout)["passed"]) == (1, False)
    assert message in done.stderr


def test_check_gives_a_fast_bot_enough_games_to_show_a_rare_fault(monkeypatch):
    monkeypatch.setattr("omi_sim.commands.check.steps._SECONDS_PER_SETTING", 100)
    source = """
        @strategy
        def bot(view):
            has_all_aces = view.plays == 0 and count(view.held & ACES) == 4  # one hand in 7,735
            return -1 if has_all_aces and view.players == 3 else lowest(view.legal)
    """
    done = cli("check", write_bot("bot.py", source), "--seed", 1)
    assert done.exit_code == 1
    assert "players=3" in done.stderr
    legality = cli_json("check", "lowest")["run"]["legality"]
    assert legality["games"] // legality["settings"] == 2000


def test_print_and_a_debugger_work_in_a_replay():
    source = """
        import os
        @strategy(compiled=False)
        def bot(view):
            if "DEBUG" in os.environ and view.hand_number == 0 and view.plays < 4:
                print("my seat is", view.seat)
                breakpoint()
            return lowest(view.legal)
    """
    cli(
        "tournament",
        write_bot("bot.py", source),
        "--against",
        "greedy",
        "--games",
        4,
        "--out",
        "run",
    )
    done = shell("replay", "run", 0, DEBUG="1", typed="p view.rules.target + 1\nc\n")
    assert re.search(r"my seat is 0.*501.*Winner", done.stdout, re.DOTALL)


def test_replay_uses_the_saved_bot_unless_asked():
    bot = write_bot("bot.py", "@strategy\ndef bot(view):\n    return lowest(view.legal)")
    cli("tournament", bot, "--games", 4, "--out", "run")
    before = cli("replay", "run", 1).stdout
    assert "Winner" in before
    write_bot(
        bot,
        "@strategy\ndef bot(view):\n    print(f'{view.seat:>9}')\n    return highest(view.legal)",
    )
    saved = cli("replay", "run", 1)
    assert (saved.stdout, "--edited" in saved.stderr) == (before, True)
    assert "        3\n" in cli("replay", "run", 1, "--edited", "--python").stdout


def test_a_person_plays_a_whole_game_despite_slips():
    typed = "oops\n?\n" + "\n".join(reference.DECK * 60)
    done = cli("play", "greedy", "counter", "--seed", 1, "--rules", "target=50", typed=typed)
    assert done.exit_code == 0
    for words in (
        "'oops' is not a card",
        "Hint: ",
        "you must follow suit",
        "you do not hold it",
        "Trick 13",
    ):
        assert words in done.stdout
    assert re.search(r"(You win!|wins\.)\n$", done.stdout)
    assert re.search(r"Yours: .*\[\w+[♣♦♥♠]\]", done.stdout)


def test_play_on_a_console_without_suit_symbols_ends_with_its_input():
    done = shell("play", "--seed", 1, PYTHONIOENCODING="ascii", typed="")
    assert (done.returncode, done.stdout.isascii()) == (0, True)
    assert re.search(r"\[\w+[CDHS]\]", done.stdout)


@pytest.mark.parametrize("words", ["--help", "compare --help", "tournament --gmaes 5"])
def test_help_and_a_mistyped_option_import_nothing_heavy(words):
    command = [COMMAND[0], "-X", "importtime", *COMMAND[1:], *words.split()]
    imports = subprocess.run(command, capture_output=True, text=True).stderr
    assert "omi_sim.cli" in imports
    assert not re.search(r"\| +(numba|pandas|numpy)\b", imports)


def test_a_run_without_a_page_does_not_wait_for_pandas():
    command = [COMMAND[0], "-X", "importtime", *COMMAND[1:], "tournament", "--games", "4"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "omi_sim.render.result" in imports
    assert not re.search(r"\| +(numba|pandas)\b", imports)


def test_play_explains_and_obeys_house_rules():
    rules = f"deck=20,hand_size=2,trumps=clubs,must_beat=true,hands=1,{ROOT}/examples/catch_up.py"
    typed = "".join(f"{rank}{suit}\n" for rank in "TJQKA" for suit in "CDHS") * 40
    done = cli("play", "greedy", "--seed", 1, "--rules", rules, typed=typed)
    text = " ".join(done.stdout.split())
    assert done.exit_code == 0, done.stderr
    assert all(words in text for words in ("Clubs are trumps", "catch_up decides", "must head"))
    assert text.endswith(("You win!", "wins."))
