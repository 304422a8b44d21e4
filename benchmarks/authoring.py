"""Measures the commands that a bot's author uses: `python -m benchmarks.authoring`.

Times are of whole commands, after a first run has compiled them.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from benchmarks.calibration import NEAR_BOTS, Simulation

POOR = Path(__file__).with_name("poor_bot.py")


def timed(*words: object) -> tuple[float, dict[str, Any]]:
    with tempfile.TemporaryDirectory() as scratch:
        started = time.perf_counter()
        command = [sys.executable, "-m", "omi_sim", *map(str, words), "--json"]
        done = subprocess.run(command, cwd=scratch, capture_output=True, check=True)
        return time.perf_counter() - started, json.loads(done.stdout)


def main() -> None:
    timed("review", POOR, "--games", 4)
    for seed in (1, 2, 3):
        seconds, tuned = timed("tune", POOR, "--seed", seed)
        played, _ = timed("tournament", tuned["bot"], "--against", "counter", "--games", "1M")
        print(
            f"tune: {seconds:.1f} s, {seconds / played:.2f} times a tournament of its budget; wins "
            f"{tuned['win_rate'] - tuned['gain']:.1%} before and {tuned['win_rate']:.1%} after",
            flush=True,
        )
    print(f"review: {timed('review', tuned['bot'], '--seed', 1)[0]:.1f} s")
    simulation = Simulation(NEAR_BOTS, against=True)
    match = simulation.match(simulation.tally(0, 5000))
    apart = match.win_rate(0).variance + match.win_rate(1).variance
    saved = apart / (apart - 2 * match.win_rate_covariance(0, 1))
    print(f"Shared deals divide the variance of {' minus '.join(NEAR_BOTS[:2])} by {saved:.1f}")


if __name__ == "__main__":
    main()
