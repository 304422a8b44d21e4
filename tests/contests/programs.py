"""These helpers write programs in Python that speak the protocol, and nothing else of ours."""

import shlex
import sys
import textwrap
from pathlib import Path

_LOOP = """\
import json, os, sys, time
memory, asked = {{}}, 0
def usual(turn):
    return turn["legal"].split()[0]
def answer(turn):
{body}
    return usual(turn)
for line in sys.stdin:
    asked += 1
    print(answer(json.loads(line)), flush={flush})
{ending}
"""
# This picks out about one request in 1,500, whatever the order in which they come.
RARELY = 'turn["seed"] % 1500 == 0'


def program(body="pass", name="program.py", flush=True, ending=""):
    """Writes a program that runs `body`, and then plays its first legal move. Returns its BOT."""
    indented = textwrap.indent(textwrap.dedent(body).strip("\n"), "    ")
    Path(name).write_text(_LOOP.format(body=indented, flush=flush, ending=ending))
    return "exec:" + shlex.join([sys.executable, "-S", name])


def served(*words):
    return "exec:" + shlex.join([sys.executable, "-m", "omi_sim", "serve", *words])


def cards_of(games):
    """Returns all that was played and called in some transcripts."""
    return [game["hands"] for game in games]
