"""Measures bots that are not compiled into the engine: `python -m benchmarks.outsiders`.

It needs node, a C compiler and this repository's history. Everything runs on one core.
"""

import contextlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import omi_sim
from benchmarks.speed import ROUNDS, Round, seconds, show

ROOT = Path(__file__).parents[1]
FIRST_RELEASE = "8cfcba2"
UNCOMPILED_BOT = """
from omi_sim import strategy

@strategy(compiled=False)
def uncompiled(view):
    legal = view.legal
    return (legal & -legal).bit_length() - 1
"""
TRIVIAL_NODE = """
require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  console.log(JSON.parse(line).legal.split(" ")[0]);
});
"""
# This is how one would ask a program without `exec:`.
ONE_AT_A_TIME = """
import json, subprocess
from omi_sim import cards, strategy

program = subprocess.Popen(["./bot"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

@strategy(compiled=False)
def asker(view):
    history = " ".join(map(cards.card_text, view.history_card[: view.plays]))
    request = {"held": cards.cards_text(view.held), "legal": cards.cards_text(view.legal)}
    print(json.dumps(request | {"history": history}), file=program.stdin, flush=True)
    return cards.parse_card(program.stdout.readline())
"""
TIMING = (
    "import sys, omi_sim; print(omi_sim.tournament(sys.argv[2:], int(sys.argv[1]), seed=1, jobs=1, "
    "quiet=True).hands_per_second)"
)
IMPORTS = {"plain": "", "random": "import random", "numpy": "import numpy"}
RATIOS = (
    (
        "four uncompiled entrants against the first release",
        "plain",
        "first release",
        "at least 1.2",
    ),
    ("the same if they import random", "random", "first release", ""),
    ("the same if they import numpy", "numpy", "first release", ""),
    ("Node in every seat against Node on a file", "Node", "Node, from a file", "at least 0.6"),
    ("the example in C against one card at a time", "C", "C, one card at a time", "at least 15"),
)


def hands_per_second(games: int, *bots: str, package: Path = ROOT) -> float:
    command = [sys.executable, "-c", TIMING, str(games), *bots]
    settings = os.environ | {"PYTHONPATH": str(package)}
    return float(subprocess.run(command, env=settings, check=True, capture_output=True).stdout)


def node_on_a_file() -> float:
    """Returns the hands a second at which the program answers a file, less the time to start."""

    def answer(file: str) -> None:
        with Path(file).open("rb") as requests, Path("answers.txt").open("wb") as answers:
            subprocess.run(["node", "trivial.js"], stdin=requests, stdout=answers, check=True)

    taken = seconds(lambda: answer("requests.jsonl")) - seconds(lambda: answer(os.devnull))
    return Path("requests.jsonl").read_bytes().count(b"\n") / 52 / taken


def entrants(kind: str) -> list[str]:
    return [f"{kind}_{letter}.py" for letter in "abcd"]


def check_out(commit: str) -> Path:
    """Returns a folder that has the project as it was at this commit."""
    subprocess.run(["git", "clone", "--quiet", ROOT, commit], check=True)
    subprocess.run(["git", "-C", commit, "checkout", "--quiet", commit], check=True)
    return Path(commit).absolute()


def prepare() -> None:
    subprocess.run(["cc", "-O2", ROOT / "examples" / "bot.c", "-o", "bot"], check=True)
    check_out(FIRST_RELEASE)
    Path("trivial.js").write_text(TRIVIAL_NODE)
    Path("asker.py").write_text(ONE_AT_A_TIME)
    for kind, line in IMPORTS.items():
        for file in entrants(kind):
            Path(file).write_text(line + UNCOMPILED_BOT)
    recorder = "exec:sh -c 'tee -a requests.jsonl | ./bot'"
    omi_sim.tournament(recorder, 512, seed=1, jobs=1, quiet=True)


def one_round() -> Round:
    return {
        "first release": hands_per_second(
            2000, *entrants("plain"), package=Path(FIRST_RELEASE).absolute()
        ),
        **{kind: hands_per_second(2000, *entrants(kind)) for kind in IMPORTS},
        "Node, from a file": node_on_a_file(),
        "Node": hands_per_second(2048, "exec:node trivial.js"),
        "C, one card at a time": hands_per_second(100, "asker.py"),
        "C": hands_per_second(8192, "exec:./bot"),
    }


def main() -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    prepare()
    rounds = int(sys.argv[1]) if len(sys.argv) > 1 else ROUNDS
    show("Hands per second, on one core", [one_round() for _ in range(rounds)], RATIOS)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        main()
