"""The tests' workers run this in place of `worker_main`, and are the same but for their start.

Tests crash and kill dozens of workers. The server that forks them does here, once, what each new
one would otherwise do for itself.
"""

from omi_sim.game.rules import Rules
from omi_sim.native.settings import CONTEXT, building, our_settings
from omi_sim.plugins.finding import FAST_BOTS, find_bots
from omi_sim.plugins.players import Player
from omi_sim.runs.plan import Plan, only_line_up
from omi_sim.runs.playing.chunks import load_engine
from omi_sim.runs.workers.worker_main import main as main

with our_settings(), building():
    CONTEXT.refresh()  # which imports the compiler

_bots = tuple(find_bots(FAST_BOTS))
load_engine(Plan("tournament", 1, Rules(), 4, _bots, only_line_up(len(_bots), Rules())))
_players = list(map(Player, _bots))
