"""A fitted win model agrees with how often such standings are won in fresh games."""

import bisect
import math
import statistics
from collections import defaultdict

import numpy as np
import pytest

from omi_sim.advice.win_models import WinModelFitter
from omi_sim.engine.stepped_game import new_arenas
from omi_sim.learning.win_chance import Standing, chances_in
from omi_sim.plugins.scoring import read_rules
from tests.helpers import ROOT, played


@pytest.mark.parametrize(
    "rules",
    [
        "players=3",
        "sri-lankan,hand_size=7",
        "hands=3,points.hearts=-20",
        f"players=2,deck=32,hands=3,{ROOT / 'examples' / 'underdog.py'}",
    ],
    ids=["target", "tokens", "hands", "catch-up"],
)
def test_its_chances_come_true(rules):
    in_force = read_rules(rules)
    model, bins = WinModelFitter(new_arenas(in_force)).fit(), defaultdict(list)
    for number, game in enumerate(played(["counter"], 3000 // in_force.sides, rules=rules)):
        hands = 1 + number % (in_force.hands - 1 if in_force.hands else 5)
        if hands < len(game["hands"]):
            scores = np.sum([hand["points"] for hand in game["hands"][:hands]], axis=0)
            caller = (game["first_dealer"] + hands + 1) % in_force.players
            chances = chances_in(model, in_force.as_view(), Standing(scores, caller, hands, 0))
            assert sum(chances) == pytest.approx(1)
            bins[bisect.bisect((0.2, 0.4, 0.6), chances[0])].append(
                (chances[0], game["winner"] == 0)
            )
    assert len(bins) > 1
    for own in bins.values():
        given, won = map(statistics.fmean, zip(*own, strict=True))
        assert abs(won - given) < 0.02 + 3 * math.sqrt(given * (1 - given) / len(own))
