"""Everyday Python plays the same cards compiled or not, and errors name every unsupported line."""

import linecache
import re
import runpy
import textwrap
from pathlib import Path

import pytest

import omi_sim
from omi_sim import strategy
from omi_sim.cards import each, rank_of, suit_of
from omi_sim.plugins.compiling.syntax import tree_of
from tests.helpers import cli, plays_of, write_bot

# Each idiom gives a number from the view. Most sort keys tie often, and some draw random numbers,
# so a wrong order of evaluation changes the number.
IDIOMS = {
    "min and max": [
        "max(each(view.held), key=suit_of)",
        "min(each(view.unseen | view.held), key=lambda c: rank_of(c) * scale // 3)",
        "max(cards, key=lambda c: (suit_of(c) % 2, -rank_of(c) // 4))",
        "max(range(view.players), key=lambda seat: view.tricks[seat])",
        "min(each(view.table), default=7) + max(each(view.table), key=local, default=-1)",
        "max(view.seat, view.dealer, 2, key=lambda seat: seat % 2)",
        "min(each(view.held)) + max(each(view.held)) + min(cards) + max(1, view.seat)",
        "max((c + 1 for c in each(view.held)), key=lambda d: random_below(view, 3))",
    ],
    "sorted": [
        "digest(sorted(each(view.held), key=lambda c: rank_of(c) // 5))",
        "digest(sorted(each(view.unseen | view.held), key=local, reverse=True))",
        "digest(sorted(each(view.held))) + digest(sorted(cards, reverse=view.seat == 1))",
        "digest(sorted(-c for c in cards)) + len(sorted(each(view.table), key=rank_of))",
        "digest(in_place(list(each(view.unseen | view.held))))",
    ],
    "generators": [
        "sum(1 for c in each(view.unseen) if rank_of(c) > 7 if c % 2)",
        "int(sum((scale / (c + 1) for c in cards), 0.5) * 100)",
        "any(random_below(view, 4) == 0 for c in cards) + all(c > 9 for c in each(view.table))",
        "sum(a * b for a in cards for b in each(view.table) if a > b)",
        "max(sum(d > c for d in each(in_suit(view.unseen, suit_of(c)))) for c in cards)",
        "max(cards, key=lambda c: sum(1 for d in each(view.unseen) if d % 13 > c % 13))",
        "digest([sum(d < c for d in cards) for c in each(view.held)])",
        "next((c for c in cards if rank_of(c) == ACE), 3) + len(list(c for c in cards if c % 2))",
        "view.table and min(rank_of(c) for c in each(view.table))",
    ],
    "traps": [
        "sum(c > _total for c in cards) + any([c > 30 for c in cards]) + digest(reversed(cards))",
        "max((random_below(view, 9) for c in cards), key=lambda d: random_below(view, 3))",
        "max((total for total in cards), key=lambda d: (d + total) % 4)",
        "digest(in_rows([list(each(view.unseen | view.held))])) + deepest(view.table, 1)",
        "np.array(list(each(view.held))).sum() + np.array([c for c in each(view.held)]).sum()",
        "np.array(sorted(each(view.held), key=suit_of))[0]",
    ],
    "lists": [
        "WHOLE[view.seat] + len(WHOLE) + (view.position in WHOLE) + sum(WHOLE) + max(WHOLE)",
        "int(10 * MIXED[view.seat] + GRID[view.seat % 2][view.position % 2] + sum(MIXED))",
        "min(cards, key=lambda c: WHOLE.index(4) * c % 3) + digest(WHOLE[: view.position])",
        "WHOLE.count(view.seat) + len(WHOLE.copy()) + digest(reversed(range(view.seat)))",
        "random.choice(cards) + random.choice(WHOLE) + choice([5]) + choice(view.scores)",
    ],
}
BOT = """
import numpy as np
import random
from random import choice

WHOLE, MIXED, GRID = [3, 1, 4, 1], [1, 0.5, 2, 7], [[1, 2], [0.5, 3]]

def digest(numbers):
    return sum(place * number for place, number in enumerate(numbers))

def in_rows(rows):
    rows[0].sort(key=lambda card: card % 2)
    return rows[0]

def deepest(cards, depth):
    if depth == 0:
        return 0
    return max((deepest(cards, depth - 1) + c for c in each(cards)), default=0)

def in_place(cards):
    cards.sort(key=suit_of, reverse=True)
    return cards

@strategy(compiled={})
def bot(view, scale=1.5):
    cards = list(each(view.legal))
    def local(card: int) -> int:
        return (card + view.plays) % 3
    total, _total = local(0), 20
{}
    return cards[total % len(cards)]
"""


@pytest.mark.parametrize("kind", IDIOMS)
def test_idioms_play_the_same_cards_compiled_or_not(kind):
    lines = "\n".join(f"    total = 31 * total % 9973 + ({idiom})" for idiom in IDIOMS[kind])
    compiled, uncompiled = (write_bot(f"bot_{x}.py", BOT.format(x, lines)) for x in (True, False))
    assert plays_of(compiled) == plays_of(uncompiled)


def test_a_function_object_and_a_shadowed_name():
    def lowest_suit(view):
        def max(cards, key):
            return min(cards, key=rank_of) + 0 * key

        return (
            max(each(view.legal), 1)
            if view.seat
            else min(each(view.legal), key=lambda c: suit_of(c) + view.seat)
        )

    compiled = plays_of(strategy(lowest_suit))
    assert compiled == plays_of(strategy(compiled=False)(lowest_suit))


def test_postponed_annotations_and_edited_source():
    source = """from __future__ import annotations
from omi_sim.cards import each
def bot(view):
    def worth(card: int) -> int:
        return view.held + view.legal + card
    return max(each(view.legal), key=worth)
"""
    Path("bot.py").write_text(source)
    function = runpy.run_path("bot.py")["bot"]
    assert tree_of(function) is not None
    Path("bot.py").write_text(source.replace("each(view.legal)", "each(view.held)"))
    linecache.clearcache()
    assert tree_of(function) is None


def test_memory_is_an_array_like_any_other():
    source = """
        import numpy as np
        from numba import njit
        @njit("int64(int64[::1])")
        def head(array):
            return array[0]
        @strategy
        def bot(view):
            notes = view.memory if view.plays else np.zeros(4, np.int64)
            for array in (view.memory, notes):
                array[0] += head(view.memory)
            return lowest(view.legal)
    """
    assert plays_of(write_bot("bot.py", source)) == plays_of("lowest")


@pytest.mark.parametrize(("zero", "plays_the_same"), [("0", False), ("0.0", True)])
def test_check_warns_if_compiling_changes_the_cards(zero, plays_the_same):
    source = f"""
        @strategy
        def bot(view):
            halves = [{zero}] * 2
            halves[0] += 0.5
            return highest(view.legal) if halves[0] else lowest(view.legal)
    """
    done = cli("check", write_bot("bot.py", source))
    assert (done.exit_code, "differs from its Python" not in done.stderr) == (0, plays_the_same)


def test_an_empty_max_names_its_line():
    bot = write_bot(
        "bot.py", "@strategy\ndef bot(view):\n    return max(each(view.table), key=rank_of)"
    )
    errors = cli("tournament", bot, "--games", 4).stderr
    assert "ValueError" in errors
    assert "line 5" in errors


UNSUPPORTED = """
    from collections import Counter
    from dataclasses import dataclass
    import numpy as np

    WORTH, SMALL = {{"ace": 25}}, np.ones((4, 4), np.float32)

    @dataclass
    class Choice:
        card: int

    def lacks(view):
        return {{seat: set() for seat in range(view.players)}}  # bad: np.zeros|array

    def network(view):
        inputs = np.zeros(4)
        return (SMALL @ inputs).sum()  # bad: one width

    @strategy
    def bot(view{}):
        best = max(each(view.legal), key=lambda card: rank_of(card) + view.seat)
        lacks(view), network(view)
        choice = Choice(best)  # bad: NamedTuple
        print(f"{{best / 2:.1f}}")  # bad: one by one
        seen = Counter(view.tricks)  # bad: in an array
        any((best := card) > 9 for card in each(view.legal))  # bad: line of its own
        return best + 0 * WORTH["ace"]  # bad: global dict
"""


@pytest.mark.parametrize("parameter", ["", ', style="bold"'])
def test_check_names_every_line_that_cannot_be_compiled(parameter):
    source = UNSUPPORTED.format(parameter)
    done = cli("check", write_bot("bot.py", source))
    told = dict(re.findall(r"line (\d+)\n.*\n    - (.*)", done.stderr))
    lines = enumerate(textwrap.dedent(source).lstrip().splitlines(), 3)
    expected = {
        str(number): line.partition("# bad: ")[2] for number, line in lines if "# bad" in line
    }
    assert (done.exit_code, told.keys()) == (1, expected.keys())
    assert all(re.search(expected[line], told[line]) for line in told)
    assert ("'style'" in done.stderr) == bool(parameter)


@pytest.mark.parametrize(
    "line",
    [
        "x = np.zeros(2) if view.seat else [1]",
        "x = (1, 2.5).cards",
        "x = view.scores + 'a'",
        "WHOLE[0] = 2",
        "x = rank_of if view.seat else suit_of",
    ],
)
def test_other_errors_have_none_of_numbas_type_names(line):
    # The loop joins both sides of a conditional. Before a bare `return`, Python 3.12 would not.
    body = f"    {line}\n    for card in each(view.legal):\n        return card"
    source = f"import numpy as np\nWHOLE = [1]\n@strategy\ndef bot(view):\n{body}"
    errors = cli("check", write_bot("bot.py", source)).stderr
    assert "line 7" in errors
    assert not re.search(r"int64|float64|unicode|Tuple|1d|iv=|Literal|\$", errors), errors


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize(
    ("store", "is_cut"),
    [
        ("notes[0] += 0.5", True),
        ("notes[:2] = view.seat / 2", True),
        ("part = notes[8:12]; part[0] = 0.5", True),
        ("notes[0] = int(2.5)", False),
    ],
)
def test_a_float_in_memory_fails_the_check_and_warns_a_run(compiled, store, is_cut):
    source = f"""
        def keep(view, notes):
            {store}
        @strategy(compiled={compiled})
        def bot(view):
            keep(view, view.memory)
            copy = view.memory + 0
            copy[0] = 0.5
            return lowest(view.legal)
    """
    bot = write_bot("bot.py", source)
    for _ in range(2):  # the second could come from the cache
        warnings = omi_sim.tournament([bot, "greedy"], 4).warnings
        assert len(warnings) == (1 if is_cut else 0)
        assert all("(bot.py, line 4)" in each for each in warnings)
    if is_cut:
        done = cli("check", bot)
        assert (done.exit_code, "stores a float" in done.stderr) == (1, True)
