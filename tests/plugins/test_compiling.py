"""These tests check which bots compile, what they play, and when they are compiled again."""

import functools
import re
from pathlib import Path
from random import randrange

import numba
import numpy as np
import pytest
from numpy.random import randint

import omi_sim
from omi_sim import BotError, strategy
from omi_sim.cards import each, highest, lowest
from omi_sim.plugins.finding import find_bots
from omi_sim.plugins.players import Player
from tests.helpers import cli, cli_on_new_workers, plays_of, shell, write_bot

LOW = "@strategy\ndef bot(view):\n    return lowest(view.legal)\n"
HIGH = LOW.replace("lowest", "highest")


@functools.cache
def plays_of_source(source):
    return plays_of(write_bot("usual.py", source))


@pytest.fixture
def low_and_high():
    return plays_of_source(LOW), plays_of_source(HIGH)


EVERYTHING = """
    import numpy as np
    from collections import namedtuple
    from numba import njit

    Weights = namedtuple("Weights", "a b")
    WEIGHTS, TABLE = Weights(3, 5), np.arange(52) % 7

    @strategy({})
    def bot(view, whole=2, *, real=0.5, flag=True):
        total = depth(view.position) + TABLE[lowest(view.legal)] * WEIGHTS.b + doubled(whole)
        for number in (view.held, view.legal, view.beating, view.table, view.played, view.unseen):
            total += number % 1009
        total += view.trick_size + view.led_suit + view.winning_card + view.winning_seat + view.seat
        total += view.dealer + view.hand_number + view.players + view.stock + view.plays
        total += view.scores.max() + view.tricks[view.seat] + np.sum(view.history_card[:9])
        total += view.history_seat[-1] + view.rules.ace_points + view.rules.led_ace_low
        view.memory[total % 64] += 1
        total += view.memory[5] + random_below(view, 9) + int(real * 10) + (3 if flag else 0)
        cards = [card for card in each(view.legal)]
        return cards[total % len(cards)]

    def depth(n):
        return 0 if n == 0 else 1 + depth(n - 1)

    @njit("int64(int64)")
    def doubled(n):
        return 2 * n
"""


@pytest.mark.parametrize("parameters", ["", ",whole=7,real=2.5,flag=false"])
def test_the_same_source_plays_the_same_cards_compiled_or_not(parameters):
    compiled = write_bot("compiled.py", EVERYTHING.format(""))
    uncompiled = write_bot("uncompiled.py", EVERYTHING.format("compiled=False"))
    assert plays_of(compiled + parameters, players=5) == plays_of(
        uncompiled + parameters, players=5
    )


def test_parameters_reach_the_bot(low_and_high):
    source = """
        @strategy
        def bot(view, up=False):
            return (highest(view.legal) if up else lowest(view.legal))
    """
    bot = write_bot("bot.py", source)
    assert (plays_of(bot), plays_of(f"{bot},up=true")) == low_and_high


def test_integers_wrap_at_64_bits(low_and_high):
    source = """
        @strategy
        def bot(view):
            big = view.legal | 2**63 - 1
            return lowest(view.legal) if big + 1 < big else highest(view.legal)
    """
    assert plays_of(write_bot("bot.py", source)) == low_and_high[0]


@pytest.mark.parametrize("compiled", [True, False])
def test_memory_is_the_seats_own_and_zero_at_each_game(compiled):
    source = f"""
        @strategy(compiled={compiled})
        def bot(view):
            first = view.hand_number == 0 and view.plays < view.players
            assert view.memory[63] == (0 if first else view.seat + 1)
            view.memory[63] = view.seat + 1
            return lowest(view.legal)
    """
    assert plays_of(write_bot("bot.py", source)) == plays_of("lowest")


@pytest.mark.parametrize("compiled", [True, False])
def test_bots_that_use_global_generators_still_repeat(compiled):
    source = f"""
        import random
        import numpy as np

        @strategy(compiled={compiled})
        def bot(view):
            cards = [card for card in each(view.legal)]
            return cards[(np.random.randint(99) + random.randrange(99)) % len(cards)]
    """
    bot = write_bot("bot.py", source)
    assert plays_of(bot, games=40, jobs=1) == plays_of(bot, games=40, jobs=2)


def test_a_class_gets_a_fresh_instance_for_each_seat_and_game():
    source = """
        @strategy(compiled=False)
        class Bot:
            def __init__(self, spare=1):
                self.seen = {}

            def __call__(self, view):
                first = view.hand_number == 0 and view.plays < view.players
                assert list(self.seen) == ([] if first else [view.seat])
                self.seen[view.seat] = view
                return lowest(view.legal)
    """
    assert plays_of(write_bot("bot.py", source) + ",spare=2") == plays_of("lowest")


@pytest.mark.parametrize(
    ("bot", "helper", "edit"),
    [
        ("from helper import pick", "pick = lambda cards: lowest(cards)", ("lowest(", "highest(")),
        (
            "import helper\ndef pick(c): return helper.choose(c)",
            "choose = lowest",
            ("= lowest", "= highest"),
        ),
        (
            "from helper import UP\ndef pick(c): return highest(c) if UP else lowest(c)",
            "UP = 0",
            ("0", "1"),
        ),
        (
            "import helper\ndef pick(c): return highest(c) if helper.UP[0] else lowest(c)",
            "import numpy\nUP = numpy.array([0])",
            ("0", "1"),
        ),
        (
            "from helper import pick",
            "def pick(c, up=0): return highest(c) if up else lowest(c)",
            ("0", "1"),
        ),
    ],
    ids=["function", "module attribute", "constant", "array", "default"],
)
def test_no_edit_to_a_helper_runs_stale_code(low_and_high, bot, helper, edit):
    write_bot("bot.py", f"{bot}\n" + LOW.replace("lowest", "pick"))
    write_bot("helper.py", helper)
    before = plays_of("bot.py")
    write_bot("helper.py", helper.replace(*edit))
    assert (before, plays_of("bot.py")) == low_and_high


def test_two_folders_with_the_same_names_never_mix(low_and_high):
    for folder, pick in (("v1", "lowest"), ("v2", "highest")):
        # Recursion keeps the helper from being inlined, so that its symbol is really linked.
        write_bot(
            f"{folder}/helper.py", f"def pick(c, n): return pick(c, n - 1) if n else {pick}(c)"
        )
        write_bot(
            f"{folder}/bot.py",
            "import helper\n"
            + LOW.replace("lowest(view.legal", "helper.pick(view.legal, view.seat"),
        )
        assert cli_on_new_workers("tournament", f"{folder}/bot.py", "--games", 4).exit_code == 0
    assert (plays_of("v1/bot.py", jobs=1), plays_of("v2/bot.py", jobs=1)) == low_and_high


def test_functions_and_closures_enter_directly(low_and_high):
    def make(pick):
        return strategy(lambda view: pick(view.legal))

    assert (plays_of(make(lowest)), plays_of(make(highest))) == low_and_high


def test_a_bot_may_call_a_bundled_one():
    source = "import omi_sim\nother = omi_sim.find_strategy('greedy')\n" + LOW.replace(
        "lowest(view.legal)", "other(view)"
    )
    assert plays_of(write_bot("bot.py", source)) == plays_of("greedy")


@pytest.mark.slow
def test_what_is_compiled_when(tmp_path):
    def compiled(*arguments):
        done = shell("tournament", *arguments, "--games", 8, OMI_SIM_CACHE=str(tmp_path / "cache"))
        assert done.returncode == 0, done.stderr
        return sorted(
            line.split(" (")[0] for line in done.stderr.splitlines() if "Compiling" in line
        )

    write_bot("new.py", LOW.replace("(view)", "(view, spare=1)"))
    assert compiled("random") == ["Compiling bot random", "Compiling the engine"]
    assert compiled("random") == []
    # The first bot of a user's own needs the part of the engine that cross-checks it.
    assert compiled("random", "new.py") == ["Compiling bot bot", "Compiling the engine"]
    write_bot("next.py", LOW.replace("(view)", "(view, other=0.5)"))
    assert compiled("random", "next.py") == ["Compiling bot bot"]
    assert compiled("new.py,spare=2", "--rules", "players=6,penalty,led_ace=free") == []


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("view.held = 0", "may write only to view.memory"),
        ("view.scores[0] = 999", "may write only to view.memory"),
        ("view.rules.target = 1", "may write only to view.memory"),
        ("x = view.hold", "Did you mean 'held'"),
        ("x = view.rules.led_ace", "Did you mean 'led_ace_"),
        ("x = missing(1)", "name 'missing' is not defined"),
        ("x = SEEN[1]", "`SEEN` is a global dict"),
        ("x = os.getpid()", "compiled=False"),
        ("x = view.legal + 'a'", "compiled=False"),
        ("for card in view.legal: pass", "A set of cards is an integer"),
        ("x = view.legal[0]", "A set of cards is an integer"),
        ("print(cards_text(view.legal))", "only in uncompiled code"),
        ("import json", "imports inside a function"),
    ],
)
def test_code_that_cannot_compile_gets_a_short_message(line, cause):
    source = f"import os\nSEEN = {{}}\ndef helper(view):\n    {line}\n    return view.legal\n"
    write_bot("bot.py", source + LOW.replace("view.legal", "helper(view)"))
    done = cli("tournament", "bot.py", "--quiet")
    assert done.exit_code == 1
    assert cause in done.stderr
    assert f"bot.py, line 6\n    {line}" in done.stderr
    assert len(done.stderr.splitlines()) <= 4


@pytest.mark.parametrize(
    "line",
    [
        "s.sort()",
        "s += 1",
        "s.fill(9)",
        "s[:] = 9",
        "np.random.shuffle(s)",
        "s.flat[0] = 9",
        "s.ravel()[0] = 9",
    ],
)
def test_no_array_operation_writes_to_the_true_scores(line):
    source = f"""
        import numpy as np
        @strategy
        def bot(view):
            s = view.scores
            {line}
            return lowest(view.legal)
    """
    with pytest.raises(BotError, match=r"may write only to view\.memory") as caught:
        omi_sim.tournament([write_bot("bot.py", source)], 4)
    assert f"line 7\n    {line}" in str(caught.value)


def test_a_bot_whose_globals_cannot_be_pickled_is_loaded_from_its_source():
    source = """
        import threading
        LOCK = threading.Lock()
        @strategy(compiled=False)
        def bot(view):
            with LOCK:
                return lowest(view.legal)
    """
    assert plays_of(write_bot("bot.py", source)) == plays_of("lowest")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_bot_files_as_editors_save_them(encoding):
    text = Path(write_bot("bot.py", f"# café\n{LOW}")).read_text(encoding="utf-8")
    Path("bot.py").write_bytes(text.replace("\n", "\r\n\r\n").encode(encoding))
    assert plays_of("bot.py") == plays_of("lowest")


def test_new_data_behind_a_jitted_helper_is_never_stale(low_and_high):
    up = np.zeros(1)
    pick = numba.njit(lambda cards: highest(cards) if up[0] else lowest(cards))
    bot = strategy(lambda view: pick(view.legal))
    before = plays_of(bot, jobs=1)
    up[0] = 1
    assert (before, plays_of(bot, jobs=1)) == low_and_high


@pytest.mark.parametrize("compiled", [True, False])
def test_random_functions_imported_by_name_still_repeat(compiled):
    def bot(view):
        cards = list(each(view.legal))
        return cards[(randrange(99) + randint(99)) % len(cards)]

    strategy(compiled=compiled)(bot)
    first = plays_of(bot)
    randrange(9), randint(9)
    assert plays_of(bot) == first


def test_an_uncompiled_bot_keeps_its_modules_whole_however_it_imports_them():
    write_bot("lib/state.py", "UP = 0\ndef turn():\n    global UP\n    UP = 1")
    write_bot("late.py", "pick = lowest")
    source = """
        from lib import state
        @strategy(compiled=False)
        def bot(view):
            from late import pick
            state.turn()
            assert state.UP
            return pick(view.legal)
    """
    assert plays_of(write_bot("bot.py", source)) == plays_of("lowest")


def test_helpers_that_call_each_other_play_in_a_second_process_too():
    source = """
        def is_even(n):
            if n == 0:
                return 1
            return is_odd(n - 1)
        def is_odd(n):
            if n == 0:
                return 0
            return is_even(n - 1)
        @strategy
        def bot(view):
            return highest(view.legal) if is_odd(view.plays) else lowest(view.legal)
    """
    bot = write_bot("bot.py", source)
    for _ in range(2):
        done = cli_on_new_workers("tournament", bot, "--games", 4, "--seed", 1, "--quiet")
        assert done.exit_code == 0, done.stderr


def test_a_list_that_stays_in_a_bot_never_gets_a_second_reference():
    source = """
        @strategy
        def bot(view):
            low = [card for card in each(view.legal) if rank_of(card) < 8]
            return low[0] if low else lowest(view.legal)
    """
    library = Player(*find_bots([write_bot("bot.py", source)])).entry.result.library
    code = str(library._get_module_for_linking())
    assert set(re.findall(r"call .*@NRT_(..cref)\(", code)) == {"decref"}
