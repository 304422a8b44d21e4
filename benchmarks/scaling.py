"""Measures memory and time as runs grow, and what checkpoints and comparisons cost.

Run it with `python -m benchmarks.scaling`.
"""

import contextlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

import omi_sim
from omi_sim.commands.running import read_run
from omi_sim.runs.folder import RunFolder

CASES = {
    "tournament": (["tournament"], 200_000),
    "30 entrants, 6 seats": (["tournament", *["random"] * 30, "--players", "6"], 300_000),
    "compare": (["compare", "double-aces"], 20_000),
    "--per-game, Parquet": (["tournament", "--per-game", "{games}.parquet"], 200_000),
}


def watched(words: list[str]) -> tuple[float, float, float]:
    """Returns a command's seconds, and the peak megabytes of its parent and its largest worker."""
    started, peaks = time.perf_counter(), [0.0, 0.0]
    command = [sys.executable, "-m", "omi_sim", *words, "--quiet"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        parent = psutil.Process(process.pid)
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                for each in [parent, *parent.children(recursive=True)]:
                    peaks[each != parent] = max(peaks[each != parent], each.memory_info().rss / 1e6)
            time.sleep(0.02)
    return time.perf_counter() - started, peaks[0], peaks[1]


def checkpoint_seconds(path: Path) -> float:
    saved = read_run(path)
    with contextlib.closing(RunFolder(path)) as folder:
        folder.save(saved.plan, saved.progress)  # the first also writes the plan
        started = time.perf_counter()
        for _ in range(5):
            folder.save(saved.plan, saved.progress)
        return (time.perf_counter() - started) / 5


def comparison_cost(games: int) -> float:
    """Returns a comparison's time, with its pilots, divided by that of its games as tournaments."""
    started = time.perf_counter()
    result = omi_sim.compare(["double-aces", "penalty"], games=games, seed=1, quiet=True)
    middle = time.perf_counter()
    for rules in result.variants.rules:
        # The last stands for the slipping copies, which only a comparison can seat.
        panel = (("counter", other) for other in ("greedy", None, "random", "counter"))
        for bots, against in (((), None), *panel):
            omi_sim.tournament(bots, games, rules=rules, against=against, seed=1, quiet=True)
    return (middle - started) / (time.perf_counter() - middle)


def main() -> None:
    omi_sim.compare("penalty", games=1000, quiet=True)  # so that nothing below compiles
    for number, (name, (words, small)) in enumerate(CASES.items()):
        for games in (small, 10 * small):
            out = Path(f"{number}-{games}")
            filled = [word.format(games=games) for word in words]
            took, parent, worker = watched([*filled, "--games", str(games), "--out", str(out)])
            print(
                f"{name}, {games:,} games: {took:.1f} s ({read_run(out).progress.seconds:.1f} s of "
                f"play), parent {parent:.0f} MB, worker {worker:.0f} MB, "
                f"checkpoint {1000 * checkpoint_seconds(out):.0f} ms",
                flush=True,
            )
    print(f"A comparison over its games as tournaments: {comparison_cost(50_000):.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        main()
