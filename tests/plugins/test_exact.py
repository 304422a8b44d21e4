"""Compiled code gives the values that its Python gives, or is refused at the line."""

import runpy
import sys
import textwrap
from pathlib import Path

import pytest

import omi_sim
from omi_sim import BotError, load_bot, make_view
from omi_sim.cards import first
from tests.helpers import plays_of, run_script, write_bot

VIEW = {"held": "AH QH 3H 2C", "table": "5H"}

HELPERS = """
import kit

def gap(c, x=1, y=2, *, s, t=4):
    return c + 10 * x + 100 * y + 1000 * s + 10000 * t

def spread(first, *rest, scale=2):
    return scale * (first + len(rest))

def double(x):
    return 2 * x

def by_default(x, how=double, weights=(3, 4)):
    return how(x) + weights[1]

def backwards(change):
    numbers, total = [1, 2, 3, 4], 0
    for number in reversed(numbers):
        if change == 0:
            numbers[0] += 10
        elif change == 1:
            numbers.append(number)
            continue
        elif len(numbers) > 2:
            numbers.pop(0)
            numbers.pop(0)
        total = 10 * total + number
    else:
        total += 1000
    return total

def shifted_in_place(word, places):
    word <<= places
    word >>= 1
    return word & 0xFFFF
"""
INNER = """
    early = view.seat
    def three(a, b=2, c=3): return a + 10 * b + 100 * c
    def late(a, b=early): return a + b
    def only(a, b=1, *, c, d=early): return a + 10 * b + 100 * c + 1000 * d
    def starred(a, *more): return a + len(more) + more[0]
    def nested(a, c=5): return three(c=c, a=a)
    def maybe(a, b=None, c=early): return a + c if b is None else a + b
    pick = lambda a, *, high=False: a if high else -a
    early += 5
"""
VALUES = {
    "arguments": [
        *("three(0, c=7)", "three(0, 5)", "three(c=1, b=view.seat, a=4)", "three(1)"),
        *("late(1)", "late(1, b=early)", "only(1, c=2)", "only(1, 2, d=4, c=3)"),
        *("starred(1, 7, 9)", "nested(2)", "nested(2, c=1)", "pick(3)", "pick(3, high=True)"),
        *("gap(0, 5, s=3)", "gap(0, s=3)", "gap(0, y=7, t=1, s=3)", "by_default(3)"),
        *("spread(1)", "spread(1, 2, 3)", "spread(1, 2, scale=view.players)"),
        "max(each(view.held), key=lambda card: pick(rank_of(card), high=view.seat == 1))",
        *("min(each(view.held), key=pick)", "maybe(1)", "maybe(1, b=2)", "kit.spread(1, 2, 3)"),
    ],
    "operators": [
        *("view.held >> 16 * view.players", "-view.held >> 99 + view.seat", "view.held >> 64"),
        *("view.held << 63 + view.seat & 0xFFFF", "1 << 56 + view.seat", "True << view.seat"),
        *("shifted_in_place(5, 70 * view.seat)", "shifted_in_place(5, view.seat)"),
        "sum(view.held >> places for places in range(60, 70))",
        *("~(view.held > 0)", "~(not view.held)", "~contains(view.held, 0)", "~view.held"),
        *("backwards(0)", "backwards(1)", "backwards(2)"),
        "int(1e18 * (sum(0.1 for _ in range(10)) - 1))",
        "int(1e18 * (sum([0.1 * view.seat] * 10, 0.0) - 1))",
    ],
}


def memories(source):
    """Returns what a bot leaves in its memory, compiled and uncompiled."""
    bot = runpy.run_path(write_bot("bot.py", source))["bot"]
    compiled, uncompiled = make_view(**VIEW), make_view(**VIEW)
    load_bot(bot)(compiled)
    bot(uncompiled)
    return compiled.memory.tolist(), uncompiled.memory.tolist()


def storing(values, before=""):
    lines = "".join(f"    view.memory[{slot}] = {value}\n" for slot, value in enumerate(values))
    return f"@strategy\ndef bot(view):\n{before}{lines}    return lowest(view.legal)\n"


@pytest.mark.parametrize("kind", VALUES)
def test_values_are_pythons(kind, monkeypatch):
    Path("kit.py").write_text("def spread(a, *rest, k=2): return 100 * a + 10 * len(rest) + k")
    monkeypatch.syspath_prepend(".")
    compiled, uncompiled = memories(HELPERS + storing(VALUES[kind], INNER))
    assert list(zip(VALUES[kind], compiled, strict=False)) == list(
        zip(VALUES[kind], uncompiled, strict=False)
    )


@pytest.mark.filterwarnings("ignore:overflow")
def test_numpys_values_stay_numpys():
    values = [
        *("~FLAGS[view.seat]", "~(WORTH[view.seat] > 0)", "(~FLAGS).sum()", "~(view.held > 0)"),
        *("(WORTH >> 64 * view.seat).sum()", "(1 << WORTH).sum()"),
        "np.multiply(view.held & 0xFFFFFFFF, 6364136223846793005) < 0",
        *("np.add(view.held, 2**63 - 1) < 0", "~(BOTH[1][view.seat] > 0)"),
        "(PAIR if view.seat else Pair(np.zeros(3, np.int64))).worth[0] + declared(PAIR.worth)",
    ]
    arrays = """
        import collections, numba, numpy as np
        FLAGS, WORTH = BOTH = np.array([True, False]), np.array([1, 2, 3])
        PAIR = (Pair := collections.namedtuple("Pair", "worth"))(WORTH)
        declared = numba.njit("i8(i8[::1])")(lambda array: array[1])
    """
    compiled, uncompiled = memories(textwrap.dedent(arrays) + storing(values))
    assert compiled == uncompiled


def test_a_method_of_the_views_arrays_gives_numpys_values():
    compiled, uncompiled = memories(storing(["~(view.scores.argmax() == 0)"]))
    assert compiled == uncompiled


def test_a_helper_whose_arguments_cannot_be_bound_is_refused():
    helpers = "def spread(*all, k=2): return k\ndef apply(helper): return helper(1, 2)\n"
    with pytest.raises(BotError, match=r"must be called by its name\n  at bot.py, line 7"):
        memories(helpers + storing(["apply(spread)"]))


def test_a_negative_shift_and_an_unassigned_variable_raise_at_their_lines():
    source = """
        @strategy
        def bot(view):
            if view.table:
                places = view.position - 2
            doubled = 2 * places
            return lowest(view.legal | view.table >> doubled & 0)
    """
    bot = load_bot(write_bot("bot.py", source))
    assert bot(make_view("2C", table="5H 6H")) == 0
    with pytest.raises(BotError, match=r"ValueError: negative shift count\n  at bot.py, line 8"):
        bot(make_view("2C", table="5H"))
    with pytest.raises(BotError, match=r"UnboundLocalError.*\n  at bot.py, line 7"):
        bot(make_view("2C"))


@pytest.mark.parametrize(
    "target", ["WORK.worth[0]", "WORK.one[0]", "tables.ROW[view.seat]", "row[0]"]
)
def test_a_write_to_a_global_array_is_refused(target):
    write_bot("tables.py", "import numpy as np\nROW = np.zeros(6)")
    source = f"""
        import collections, numpy as np, tables
        WORK = collections.namedtuple("Work", "worth one")(np.zeros(52), np.zeros(1))
        @strategy
        def bot(view): return write(view)
        def write(view, row=np.zeros(2)):
            {target} = 1.0
            return lowest(view.legal)
    """
    with pytest.raises(BotError, match=r"writes to a global array.*\n  at bot.py, line 8"):
        load_bot(write_bot("bot.py", source))


def test_a_scoring_plugin_keeps_its_keywords():
    source = """
        from omi_sim import scoring
        @scoring
        def doubled(trick):
            def pay(points, double=False):
                return 2 * points if double else points
            return pay(trick.points, double=True)
    """
    plugin, switches = (
        omi_sim.tournament(["lowest", "greedy"], 8, rules=["hands=1", rules], seed=1).standings
        for rules in (write_bot("rule.py", source), "double-points,sweep_bonus=200")
    )
    assert list(plugin.points_per_hand) == list(switches.points_per_hand)


def test_bots_edited_under_autoreload_or_written_in_a_timed_cell_compile():
    script = """
        import os, time
        from pathlib import Path
        from IPython.core.interactiveshell import InteractiveShell

        BOT = "@strategy\\ndef bot(view): return max(each(view.legal), key=lambda c: {} * c)"
        HEADER = "from omi_sim import *\\nfrom omi_sim.cards import *\\n"
        shell = InteractiveShell.instance()

        def run(cell):
            shell.run_cell(cell, store_history=True).raise_error()

        def ask():
            run("print('card', card_text(load_bot(bot)(make_view('KH 3H', '9H'))))")
            run("print('card', tournament(bot, 4, quiet=True).games)")

        Path("mine.py").write_text(HEADER + BOT.format(1))
        run("%load_ext autoreload\\n%autoreload 2")
        run(HEADER + "from mine import bot")
        ask()
        Path("mine.py").write_text(HEADER + BOT.format(-1))
        os.utime("mine.py", (time.time() + 5,) * 2)
        ask()
        run("%%time\\n" + BOT.format(1))
        ask()
    """
    words = run_script(script, IPYTHONDIR="ipython")
    answers = [words[place + 1] for place, word in enumerate(words) if word == "card"]
    assert answers == ["KH", "4", "3H", "4", "KH", "4"]


def test_a_helper_that_marimo_has_renamed_is_found():
    source = "@strategy\ndef bot(view): return max(each(view.legal), key={0})\n{0} = lambda c: -c"
    renamed = write_bot("cell.py", source.format("_cell_Hbol_worth"))
    bot = runpy.run_path(renamed)["bot"]
    write_bot(renamed, source.format("_worth"))  # as the notebook shows it
    assert plays_of(bot) == plays_of(omi_sim.strategy(lambda view: first(view.legal)))


def test_an_annotation_may_name_what_only_a_type_checker_imports():
    future = "" if sys.version_info >= (3, 14) else "from __future__ import annotations\n"
    Path("typed.py").write_text(
        f"{future}import omi_sim\nif False:\n    from omi_sim import View\n"
        "def pick(view: View, *more: View, low: bool = True) -> int:\n"
        "    return omi_sim.cards.lowest(view.legal)\n"
        "@omi_sim.strategy\ndef typed(view: View) -> int:\n    return pick(view)\n"
    )
    assert plays_of("typed.py") == plays_of("lowest")
