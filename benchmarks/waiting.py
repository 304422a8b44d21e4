"""Measures how long an author waits after an edit: `python -m benchmarks.waiting [ROUNDS]`.

Each time is that of a whole command, on all cores. The bots are those of docs/bots.md. This also
times the README's demo against the last release, and so needs this repository's history.
"""

import compileall
import contextlib
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import omi_sim
from benchmarks.outsiders import ROOT, check_out
from benchmarks.speed import ROUNDS, SMALL_RUN, Round, seconds_of, show, tutorial_bot

LAST_RELEASE = "a95c24e"
COMMAND = [sys.executable, "-m", "omi_sim"]
IMPORTS = "imports, s"
BUDGET = 1_000_000  # a smaller training has one replica, and so uses one core
RATIOS = (
    ("an edit to a duel's answer, against the imports", "duel, s", IMPORTS, "at most 2.2"),
    ("an edit to check's answer", "check, s", IMPORTS, "at most 4"),
    ("an edit of a search bot to its first game", "search, s", IMPORTS, "at most 5"),
    ("the first run on a new machine", "first run, s", IMPORTS, "at most 8"),
    ("a later run of 100 games", "later run, s", IMPORTS, "at most 3"),
    ("the demo against the last release's", "demo", "last release's demo", "at least 1.25"),
    ("learning on two cores against one", "learning, 2 cores", "learning, 1 core", "at least 1.85"),
)


def edited(name: str) -> str:
    """Writes one of the tutorial's bots, with a new line that changes its code but not its play."""
    edit = f"    if view.plays == {time.time_ns()}:\n        return 0\n"
    Path(name).write_text(re.sub(r'"""\n', rf"\g<0>{edit}", tutorial_bot(name), count=1))
    return name


def demo(package: Path) -> float:
    """Returns the hands a second that the demo's million games report."""
    words = [*COMMAND, "tournament", "--games", "1M", "--seed", "1", "--json", "--quiet"]
    settings = os.environ | {"PYTHONPATH": str(package)}
    done = subprocess.run(words, env=settings, check=True, capture_output=True)
    return float(json.loads(done.stdout)["run"]["hands_per_second"])


def learning(jobs: int) -> float:
    """Returns the hands learned from in a second."""
    result = omi_sim.train(f"p{time.time_ns()}.py", BUDGET, games=4, jobs=jobs, seed=1, quiet=True)
    return float(BUDGET / result.to_dict()["run"]["training_seconds"])


def one_round(last_release: Path) -> Round:
    importing = [sys.executable, "-c", "import numba, pandas"]
    before, empty_cache = seconds_of(importing), tempfile.mkdtemp(dir=Path.cwd())
    found: Round = {
        "duel, s": seconds_of([*COMMAND, "duel", edited("v1.py"), "greedy"]),
        "check, s": seconds_of([*COMMAND, "check", edited("v1.py")]),
        "search, s": seconds_of([*COMMAND, "tournament", edited("searcher.py"), "--games", "1"]),
        "first run, s": seconds_of(SMALL_RUN, OMI_SIM_CACHE=empty_cache),
        "later run, s": seconds_of(SMALL_RUN),
    }
    found[IMPORTS] = (before + seconds_of(importing)) / 2
    found |= {"demo": demo(ROOT), "last release's demo": demo(last_release)}
    return found | {"learning, 1 core": learning(1), "learning, 2 cores": learning(2)}


def main() -> None:
    last_release = check_out(LAST_RELEASE)
    for package in (ROOT, last_release):  # as an installer does
        compileall.compile_dir(package / "omi_sim", quiet=2)
    one_round(last_release)  # which fills the cache
    rounds = int(sys.argv[1]) if len(sys.argv) > 1 else ROUNDS
    show("Hands per second, or seconds", [one_round(last_release) for _ in range(rounds)], RATIOS)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        main()
