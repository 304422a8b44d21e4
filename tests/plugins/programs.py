"""Writes random programs in the Python that the bot reference says compiles.

In a template, each capital letter in braces is filled with a random piece: an Integer, a Bool, a
Float, a List of integers, a set of Cards, a Variable to assign, or a Suite of statements. No
integer can overflow, no list is empty, and every loop ends.
"""

import random
import re
import textwrap

LEAVES = {
    "I": "a; b; c; 0; 1; -3; 7; 64; view.seat; view.plays; view.tricks[0]; view.led_suit",
    "B": "a < b; c == 0; True; view.position > 0; not view.table",
    "F": "x; 0.1; -2.5; a / 7",
    "L": "row; [a, b, c]; list(each(view.held)); TABLE[1:]",
    "C": "view.held; view.legal; view.table; view.beating",
    "V": "a; b; c",
    "S": "{V} = {I}; {V} += 1",
}
TEMPLATES = {
    "I": """
        {I} + {I}; {I} - {I}; {I} * {I} % 1009; -{I}; ~{I}; abs({I}); {I} ^ {I}; {I} & {I}
        {I} // ({I} or 5); {I} % ({I} or -4); divmod({I}, -3)[1]; ({I} % 9) ** 3; ~{B}; {B} + {B}
        {I} >> {I} % 80; {I} << {I} % 80 & 1023; {C} >> 4 * ({I} % 20) & 255; int({B})
        {I} if {B} else {I}; {I} or {I}; {I} and {I}; min({I}, {I}); max({I}, {I}, {I})
        int({F}); round({F}); math.floor({F}); len({L}); sum({L}); {L}[-1]; {L}.count({I})
        count({C}); lowest({C}); TABLE[{I} % 4]; Pair({I}, high={I}).high; ({I}, {I})[a % 2]
        max({L}, key=lambda n: n % 3); min(each({C}), key=rank_of, default={I})
        sum(n * {I} % 11 for n in {L} if {B}); next((n for n in each({C}) if n > {I}), {I})
        inner({I}); inner({I}, {I}); inner({I}, third={I}); inner(second={I}, first={I})
        helper({I}, scale={I}); helper({I}, {I}, scale=2, shift={I}); signed({I}, flip={B})
        random_below(view, 5); random.randrange(9); random.choice({L})
    """,
    "B": """
        {I} < {I} <= {I}; {I} != {I}; {F} > {I}; not {I}; {B} and {B}; {B} or {B}; {B} ^ {B}
        {I} in {L}; {I} not in (1, 7); any(n > {I} for n in {L}); all(n % 3 for n in each({C}))
        contains({C}, {I} % 52); bool({F}); ({I}, {I}) < ({I}, {I}); {L} == {L}
    """,
    "F": """
        {F} + {I}; {F} * {F} % 97; {I} / ({I} or 2); -{F}; abs({F}); {F} // 0.5; {F} % -1.5
        float({I}); max({F}, {F}); math.sqrt(abs({F})); sum(n / 10 for n in {L})
    """,
    "L": """
        {L} + {L}; {L}[::-1]; {L}[: 1 + {I} % 3]; {L}[-2:]; [{I}] * 2; list(reversed({L}))
        [n + {I} for n in {L}]; [n for n in {L} if n % 2] + [{I}]; list(range({I} % 5, -2, -2))
        sorted({L}); sorted({L}, key=lambda n: n % 4, reverse={B})
    """,
    "C": "{C} & ~ACES; {C} | {C}; in_suit({C}, {I} % 4); only({I} % 52)",
    "S": r"""
        {V} = {I} % 997; {V} -= {I} % 50; {V} //= {I} or 3; {V} >>= {I} % 70; x = {F} % 100
        a, b = b, {I} % 997; row = {L}[:6]; row.append({I} % 997); row[0] ^= {I} % 997
        row.insert({I}, a); row.sort(key=lambda n: n % 5); row.reverse(); row[:1] = [b, c]
        if len(row) > 1:\n    {V} = row.pop({I} % 2); if {B}:\n{S}; if {B}:\n{S}\nelse:\n{S}
        if {B}:\n    maybe = {I}\n    if {B}:\n        a = maybe % 997
        for step in range({I} % 4):\n{S}\n    if {B}:\n        break\nelse:\n{S}
        for card in each({C}):\n    if {B}:\n        continue\n    c = card\n{S}
        for place, n in enumerate({L}[:3], 1):\n    b = place * n % 997\n{S}
        for n in reversed(row):\n    row[0] = {I} % 997\n    a = (3 * a + n) % 997
        for n, m in zip({L}, {L}):\n    c = (c + n * m) % 997
        while a > 9:\n    a //= 3\n    b = {I} % 997
    """,
}
HEADER = """
import math, random
from typing import NamedTuple

TABLE = [3, -1, 4, 1]

class Pair(NamedTuple):
    low: int
    high: int

def helper(value, offset=3, *, scale, shift=1):
    return (value * scale + 5 * offset - shift) % 1009
"""
PROGRAM = """
def program_{number}(view):
    a, b, c, x = view.held % 97, view.plays - 20, view.seat, view.stock / 3
    row = [a, 2, c]
    def inner(first, second=2, third=c):
        return (first + 3 * second + 7 * third + b) % 1009
    signed = lambda value, *, flip=False: -value if flip else value
{suites}
    return a + 3 * b + 5 * c + int(1000 * x) + sum(row) + inner(1) + signed(1)
"""


def piece(kind, depth, generator):
    is_leaf = depth <= 0 or kind not in TEMPLATES or (kind != "S" and generator.random() < 0.3)
    options = re.split(r"; |\n +", (LEAVES if is_leaf else TEMPLATES)[kind].strip())
    template = generator.choice(options).replace(r"\n", "\n")
    text = re.sub(r"{(\w)}", lambda found: piece(found[1], depth - 1, generator), template)
    return textwrap.indent(text, "    ") if kind == "S" else text if kind == "V" else f"({text})"


def random_bot(seed, programs):
    """Returns the source of a bot that leaves each program's result in a slot of its memory."""
    generator, source, stores = random.Random(seed), HEADER, ""
    for number in range(programs):
        suites = "\n".join(piece("S", 3, generator) for _ in range(4))
        source += PROGRAM.format(number=number, suites=suites)
        stores += f"    view.memory[{number}] = program_{number}(view)\n"
    return f"{source}\n@strategy\ndef bot(view):\n{stores}    return lowest(view.legal)\n"
