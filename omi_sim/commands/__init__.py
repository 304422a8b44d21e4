"""Each command of omi-sim has its home here, and one line in `COMMANDS`.

A command that plays a run has its click options in `__init__.py`, its Python function and its
subclass of `CommandPlan` in `plan.py`, its result in `report.py`, and any tasks beside those.
The options import the rest only when the command runs, so that `--help` is quick.
"""

from typing import NamedTuple


class Command(NamedTuple):
    module: str  # which has the click command, under the command's name
    plan: str = ""  # its `CommandPlan` if it plays a run, as `.submodule:Class` or `:Class`


# `omi-sim --help` lists them in this order.
COMMANDS = {
    "tournament": Command("omi_sim.commands.tournament", ".plan:TournamentPlan"),
    "compare": Command("omi_sim.commands.compare", ".plan:ComparePlan"),
    "duel": Command("omi_sim.commands.duel", ".plan:DuelPlan"),
    "train": Command("omi_sim.commands.train", ".plan:TrainPlan"),
    "report": Command("omi_sim.commands.saved_runs"),
    "resume": Command("omi_sim.commands.saved_runs"),
    "replay": Command("omi_sim.commands.replay"),
    "play": Command("omi_sim.commands.play"),
    "advise": Command("omi_sim.commands.advise"),
    "serve": Command("omi_sim.commands.serve"),
    "bots": Command("omi_sim.commands.bots"),
    "new": Command("omi_sim.commands.new"),
    "check": Command("omi_sim.commands.check"),
    "review": Command("omi_sim.commands.review", ".plan:ReviewPlan"),
    "tune": Command("omi_sim.commands.tune", ".plan:TunePlan"),
    "rules": Command("omi_sim.commands.rules"),
    "bench": Command("omi_sim.commands.bench"),
}
