"""Trains `expert` and writes its weights: `make expert`. Any machine gives the same ones.

For the rulebook's game it goes on from the weights at commit a95c24e, which learned to play for
points from 32M hands at each table size. So it needs a clone with its history.

The trainings are kept under build/expert, so after Ctrl-C this goes on where it was.
"""

import subprocess
from pathlib import Path

import omi_sim
from omi_sim.learning.player_file import pack
from omi_sim.plugins.finding import find_bots
from omi_sim.plugins.learners import network_of
from omi_sim.plugins.scoring import read_rules

SEED = 1
FOLDER = Path("build", "expert")
FOR_POINTS = "a95c24e:strategies/expert.py"
BUDGETS = {  # the hands to learn from, by the rules
    "players=2": "6M",
    "players=3": "6M",
    "players=4": "12M",
    "players=5": "6M",
    "players=6": "6M",
    "sri-lankan": "24M",
}
HEADING = (
    '"""These are the weights of `expert`, by the rules that it learned. See `make expert`."""'
)


def expert_for_points(folder: Path) -> Path:
    """Writes the player that `expert` started from into a folder, and returns its file."""
    command = "git", "-C", Path(__file__).parent, "show", FOR_POINTS
    file = folder / "expert_for_points.py"
    file.write_bytes(subprocess.run(command, check=True, capture_output=True).stdout)
    return file


def trained(rules: str) -> tuple[str, str]:
    """Trains under some rules, and returns their signature and the packed weights."""
    run = FOLDER / rules.replace("=", "_").replace("-", "_")
    file = run.with_suffix(".py")
    if (run / "run.json").exists():
        print(omi_sim.resume(run))
    else:
        start = expert_for_points(FOLDER) if rules.startswith("players=") else None
        print(omi_sim.train(file, BUDGETS[rules], rules=rules, start=start, seed=SEED, out=run))
    (bot,) = find_bots(file)
    return bot.learned[0], pack(network_of(bot, read_rules(rules)))


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    lines = [f'    "{rules}": "{weights}",' for rules, weights in map(trained, BUDGETS)]
    text = "\n".join([HEADING, "", "WEIGHTS = {", *lines, "}", ""])
    Path(__file__).with_name("_expert_weights.py").write_text(text, "utf-8", newline="\n")
