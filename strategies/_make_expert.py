"""Trains `expert` and writes its file: `make expert`. Any machine gives the same weights.

The trainings are kept under build/expert, so after Ctrl-C this goes on where it was.
"""

from pathlib import Path

import omi_sim
from omi_sim.game.view import MAX_SEATS
from omi_sim.learning.player_file import pack, plugin_text
from omi_sim.plugins.finding import find_bots
from omi_sim.plugins.learners import network_of

BUDGET = 32_000_000
SEED = 1
FOLDER = Path("build", "expert")
DESCRIPTION = "Taught itself the standard game at every table size."


def trained(players: int) -> tuple[str, str]:
    """Trains for one table size, and returns the rules learned and the packed weights."""
    file, run = FOLDER / f"at_{players}.py", FOLDER / f"at_{players}"
    if (run / "run.json").exists():
        print(omi_sim.resume(run))
    else:
        print(omi_sim.train(file, BUDGET, players, seed=SEED, out=run))
    (bot,) = find_bots(file)
    return bot.learned[0], pack(network_of(bot, players))


if __name__ == "__main__":
    networks = dict(map(trained, range(2, MAX_SEATS + 1)))
    origin = f"{BUDGET:,} hands a table size: `make expert`"
    text = plugin_text("expert", DESCRIPTION, origin, networks)
    Path(__file__).with_name("expert.py").write_text(text, encoding="utf-8", newline="\n")
