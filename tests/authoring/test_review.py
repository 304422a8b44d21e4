"""`review` agrees with tournaments and with the search API, and finds planted flaws."""

import shlex
from pathlib import Path
from statistics import fmean

import pytest

import omi_sim
from benchmarks.learning import first_counter
from omi_sim import find_strategy, make_view, search
from omi_sim.cards import card_text, parse_card
from tests.helpers import ROOT, cli, cli_json, without_run, write_bot

ONE_HAND = "target=1,max_hands=1"
FLAWED = """
    from omi_sim import find_strategy
    greedy = find_strategy("greedy")

    @strategy
    def flawed(view, flaw=0):
        follows = in_suit(view.held, view.led_suit)
        if flaw == 1 and view.position and not follows and view.stock:
            return highest(view.legal)  # throws its best card away
        if flaw == 2 and follows and not view.stock:
            return lowest(view.legal)  # never takes a late trick
        return greedy(view)
"""


@pytest.mark.parametrize(
    "rules", ["standard", f"players=3,trumps=hearts,{ROOT}/examples/catch_up.py"]
)
def test_the_costs_add_up_to_what_the_judge_scores_more(rules):
    settings = {"rules": [rules, ONE_HAND], "against": "greedy", "seed": 1}
    report = omi_sim.review("lowest", 120, judge="counter", **settings).to_dict()
    points = (
        omi_sim.tournament(["counter", "lowest"], 120, **settings)
        .standings.set_index("bot")
        .points_per_hand
    )
    assert report["points_lost"] == pytest.approx(points["counter"] - points["lowest"])
    assert sum(row["points_lost"] for row in report["kinds"]) == pytest.approx(
        report["points_lost"]
    )


@pytest.mark.parametrize(("flaw", "kind"), [(1, ("discard", "early")), (2, ("follow", "late"))])
def test_it_finds_a_planted_flaw_and_nothing_else(flaw, kind):
    result = omi_sim.review(
        f"{write_bot('bot.py', FLAWED)},flaw={flaw}", 200, judge="greedy", seed=1
    )
    worst, *others = result.kinds.itertuples()
    assert ((worst.kind, worst.stage), worst.low > 0) == (kind, True)
    assert {(row.points_lost, row.differences) for row in others} == {(0, 0)}
    assert set(zip(result.positions.kind, result.positions.stage, strict=True)) == {kind}


@pytest.mark.parametrize("bot", ["counter", "random"])
def test_a_judge_finds_nothing_in_itself(bot):
    result = omi_sim.review(bot, 200, judge=bot)
    assert (len(result.positions), set(result.kinds.points_lost)) == (0, {0})
    assert result.findings[0].startswith("Nothing to find")


@pytest.mark.slow
def test_it_finds_the_ace_lead_that_the_first_counter_missed():
    result = omi_sim.review(first_counter(), 1000, seed=1)
    worst = result.positions.iloc[0]
    assert (
        tuple(result.kinds.iloc[0][["kind", "stage"]])
        == (worst.kind, worst.stage)
        == ("lead", "late")
    )
    assert worst.better[0] == "A" != worst.card[0]


def test_a_position_can_be_pasted_replayed_and_measured_again():
    words = "review", "lowest", "--judge", "greedy", "--against", "greedy", "--players", 3
    shown = cli(*words, "--games", 30, "--seed", 1, "--out", "run", "--html").stdout
    positions, (lowest, greedy) = (
        omi_sim.load("run").positions,
        map(find_strategy, ("lowest", "greedy")),
    )
    for row in positions.itertuples():
        view = eval(row.make_view, {"make_view": make_view})
        assert (card_text(lowest(view)), card_text(greedy(view))) == (row.card, row.better)

    def points_after(world, card):
        trial = search.copy(world)
        search.play(trial, parse_card(card))
        search.rollout(trial, greedy)
        return search.points(trial, view.seat)

    worst = positions.iloc[0]
    view = eval(worst.make_view, {"make_view": make_view})
    worlds = [search.sample_world(view) for _ in range(400)]
    cost = fmean(points_after(x, worst.better) - points_after(x, worst.card) for x in worlds)
    assert abs(cost - worst.cost) < worst.high - worst.low
    command = next(line for line in shown.splitlines() if "omi-sim replay" in line)
    replayed = cli(*shlex.split(command, comments=True)[1:]).stdout
    as_codes = replayed.translate(str.maketrans("♣♦♥♠", "CDHS"))
    assert f"plays {worst.card} from {worst.held}\n".replace("T", "10") in as_codes
    assert replayed.count("\nHand ") == 1
    assert "make_view(" in Path("run/report.html").read_text(encoding="utf-8")


def test_workers_breaks_and_an_uncompiled_judge_change_nothing():
    source = """
        import random
        @strategy(compiled={})
        def coin(view):
            return highest(view.legal) if random.random() < 0.5 else lowest(view.legal)
    """
    compiled, uncompiled = (write_bot(f"{x}/bot.py", source.format(x)) for x in (True, False))
    settings = {"rules": f"{ONE_HAND},hand_size=3,draw=false", "seed": 1}
    omi_sim.review("lowest", 20, judge=compiled, out="run", jobs=1, **settings)
    whole = omi_sim.review("lowest", 100, judge=compiled, jobs=2, **settings)
    assert len(whole.positions)
    assert without_run(omi_sim.resume("run", 100)) == without_run(whole)
    assert without_run(omi_sim.review("lowest", 100, judge=uncompiled, **settings)) == without_run(
        whole
    )
    assert without_run(cli_json(*shlex.split(whole.command)[1:])) == without_run(whole)


def test_a_class_may_be_reviewed_but_may_not_judge():
    source = (
        "@strategy(compiled=False)\nclass Bot:\n    def play(self, view): return lowest(view.legal)"
    )
    bot = write_bot("bot.py", source)
    assert cli("review", bot, "--judge", "greedy", "--games", 4).exit_code == 0
    done = cli("review", "greedy", "--judge", bot, "--games", 4)
    assert (done.exit_code, "must be functions" in done.stderr) == (2, True)


def test_a_slow_judge_is_named():
    source = "import time\n@strategy(compiled=False)\ndef judge(view): time.sleep(60)"
    done = cli("review", "greedy", "--judge", write_bot("judge.py", source), "--move-timeout", 0.5)
    assert "bot 'judge' took more than" in done.stderr


def test_an_opponent_that_remembers_its_cards_does_no_harm():
    source = """
        @strategy(compiled=False)
        def planner(view):
            assert view.stock or not view.memory[0] or view.memory[0] & view.held == view.held
            view.memory[0] = 0 if view.stock else view.held
            return lowest(view.legal)
    """
    planner, lowest = (
        omi_sim.review("lowest", 4, rules="max_hands=1", judge="greedy", against=opponent, seed=1)
        for opponent in (write_bot("p.py", source), "lowest")
    )
    # In the true deals the planner plays as `lowest` does, so every decision costs the same.
    assert planner.kinds.equals(lowest.kinds)
    assert planner.to_dict()["points_lost"] == lowest.to_dict()["points_lost"] != 0
    # Other deals contradict its memory. Only the positions at which it then fails are left out.
    assert set() < set(planner.positions.make_view) < set(lowest.positions.make_view)


def test_a_faulty_judge_is_named():
    judge = write_bot("judge.py", "@strategy(compiled=False)\ndef judge(view): return 1 // 0")
    done = cli("review", "greedy", "--judge", judge, "--games", 4)
    assert (done.exit_code, "bot 'judge' raised ZeroDivisionError" in done.stderr) == (1, True)


@pytest.mark.parametrize("compiled", [True, False])
def test_the_costs_add_up_among_opponents_that_use_the_global_generators(compiled):
    source = f"""
        import random
        @strategy(compiled={compiled})
        def coin(view): return lowest(view.legal) if random.random() < 0.5 else highest(view.legal)
    """
    rules = "hands=1,max_hands=1,deck=20,hand_size=3"
    settings = {"rules": rules, "against": write_bot("coin.py", source), "seed": 1}
    report = omi_sim.review("lowest", 12, judge="greedy", **settings).to_dict()
    standings = omi_sim.tournament(["greedy", "lowest"], 12, **settings).standings
    points = standings.set_index("bot").points_per_hand
    assert report["points_lost"] == pytest.approx(points["greedy"] - points["lowest"])


def test_an_opponent_that_fails_in_fresh_deals_is_reported():
    source = """
        @strategy
        def wary(view):
            if view.plays >= view.players and view.memory[0] & ~view.held & ~view.played:
                raise ValueError("my cards have changed")
            view.memory[0] = view.held
            return highest(view.legal)
    """
    bot = write_bot("wary.py", source)
    result = omi_sim.review("lowest", 4, rules=ONE_HAND, judge="greedy", against=bot, seed=1)
    (warning,) = (each for each in result.warnings if "left out" in each)
    assert "bot 'wary' raised ValueError: my cards have changed" in warning
