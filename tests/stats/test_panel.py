"""The panel's figures agree with the reference, and its options work."""

import json
import re
from statistics import fmean

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import omi_sim
from tests import reference
from tests.helpers import cli, cli_json, games_of, read_lines, write_bot

SHORT = "hand_size=3,draw=false,target=90,sweep_bonus=0"


def row_of(result, line_up, metric):
    (row,) = result.panel.query("line_up == @line_up and metric == @metric").itertuples()
    return row


def drama_of(game):
    """Returns a game's margin, its tricks' total worth and number, and whether it turned around."""
    state, paid = reference.Game(game["rules"], game["first_dealer"]), []
    for hand in game["hands"]:
        before_last = list(state.scores)
        state.deal(hand["deck"].split())
        for card in hand["plays"].split():
            before, tricks = list(state.scores), len(state.trick_winners)
            state.play(card)
            if len(state.trick_winners) > tricks:
                winner = state.trick_winners[-1]
                gain = state.scores[winner] - before[winner]
                paid.append(abs(gain + game["rules"]["lost_trick_penalty"]))
    second, first = sorted(game["scores"])[-2:]
    others = before_last[: game["winner"]] + before_last[game["winner"] + 1 :]
    turned = before_last[game["winner"]] <= max(others) if len(game["hands"]) > 1 else np.nan
    return first - second, sum(paid), len(paid), turned


def margin_in_tricks(margins, paid, tricks, axis=None):
    return np.mean(margins, axis) * np.sum(tricks, axis) / np.sum(paid, axis)


def test_closeness_and_turnarounds_match_the_reference():
    variant = "points.hearts=-7,sweep_bonus=20,lost_trick_penalty=1,last_trick_bonus=15"
    result = omi_sim.compare(variant, games=800, rules=SHORT, length_match=False, seed=1, out="run")
    base, changed = (
        np.array([drama_of(game) for game in games_of("run", "first_lead", title)]).T
        for title in ("base", variant)
    )
    turnarounds, margin = (
        row_of(result, "equals", x) for x in ("turnaround_rate", "margin_in_tricks")
    )
    assert np.isnan(base[3]).any()
    assert (turnarounds.base, turnarounds.value) == pytest.approx(
        (np.nanmean(base[3]), np.nanmean(changed[3]))
    )
    assert (margin.base, margin.value) == pytest.approx(
        (margin_in_tricks(*base[:3]), margin_in_tricks(*changed[:3]))
    )

    def difference(*columns, axis):
        return margin_in_tricks(*columns[:3], axis) - margin_in_tricks(*columns[3:], axis)

    blocks = [column.reshape(-1, 4).mean(axis=1) for column in (*changed[:3], *base[:3])]
    error = stats.bootstrap(
        blocks, difference, paired=True, method="basic", random_state=1
    ).standard_error
    reach = stats.t.isf(0.025 / len(result.panel), 199) * error
    assert (margin.high - margin.low) / 2 == pytest.approx(reach, rel=0.05)


def test_slipping_copies_play_one_card_in_five_at_random():
    result = omi_sim.compare(
        "penalty",
        games=200,
        rules="target=100",
        skill=["lowest", "random"],
        seed=1,
        out="run",
        length_match=False,
    )
    games, departures, expected = games_of("run", "slips", "base"), {}, []
    for game in games:
        state = reference.Game(game["rules"], game["first_dealer"])
        for hand in game["hands"]:
            state.deal(hand["deck"].split())
            for card in hand["plays"].split():
                bot, legal = game["seats"][state.to_play[0]], state.legal()
                own = min(legal, key=lambda each: ("23456789TJQKA".index(each[0]), each[1]))
                departures[bot] = departures.get(bot, 0) + (card != own)
                if bot != "lowest":
                    expected.append((1 - 1 / len(legal)) / 5)
                state.play(card)
    assert departures["lowest"] == 0
    assert abs(departures["lowest (slipping)"] - sum(expected)) < 3 * sum(expected) ** 0.5
    wins = fmean(game["seats"][game["winner"]] == "lowest" for game in games)
    assert row_of(result, "slips", "skill").base == pytest.approx((wins - 1 / 4) / (3 / 4))


def test_the_panel_shares_the_games_of_effects_and_has_a_family_of_its_own():
    result = omi_sim.compare("ace-high", games=2000, length_match=False, seed=1)
    assert list(result.panel.columns) == [*result.effects.columns, "line_up"]
    assert set(result.panel.line_up) == {"equals", "weaker", "random", "slips"}
    assert result.to_dict()["panel_comparisons"] == len(result.panel) < len(result.effects)
    for line_up, metric in (("weaker", "skill"), ("equals", "first_lead_advantage")):
        own, (released,) = (
            row_of(result, line_up, metric),
            result.effects.query("metric == @metric").itertuples(),
        )
        assert own.difference == released.difference
        assert released.low < own.low < own.high < released.high
    alone = omi_sim.tournament("counter", 20_000, against="random", seed=2).standings.win_rate[0]
    among_random = row_of(result, "random", "skill")
    assert (
        among_random.base_low - 0.005 < (alone - 1 / 4) / (3 / 4) < among_random.base_high + 0.005
    )


def test_a_bot_that_cannot_bear_a_slip_costs_only_that_line_up():
    source = """
        @strategy
        def trusting(view):
            if view.hand_number == 0 and view.memory[0] and contains(view.held, view.memory[0] - 1):
                return 99
            view.memory[0] = lowest(view.legal) + 1
            return lowest(view.legal)
    """
    skill = write_bot("trusting.py", source), "random"
    result = omi_sim.compare(
        "penalty", games=40, skill=skill, length_match=False, seed=1, out="run"
    )
    assert set(result.panel.line_up) == {"equals", "weaker", "random"}
    assert "no slipping copies" in omi_sim.load("run").warnings[0]


def test_match_length_plays_the_base_and_every_variant_at_so_many_hands():
    grid = "--vary", "ace_points=0,25,50", "--match-length", 5, "--games", 800, "--seed", 1
    report = cli_json(
        "compare", *grid, "--out", "run", "--per-game", "g.parquet", "--transcripts", "t.jsonl"
    )
    forms = [row for row in report["variants"] if row["length_matched"]]
    assert [row["variant"] for row in forms] == ["base", *(f"ace_points={n}" for n in (0, 25, 50))]
    hands = [x for x in report["panel"] if x["length_matched"] and x["metric"] == "hands_per_game"]
    assert [x[key] for x in hands for key in ("base", "value")] == pytest.approx([5] * 6, rel=0.03)
    lengths = pd.read_parquet("g.parquet").groupby(["variant", "length_matched"]).hands.mean()
    for row in report["effects"]:
        if row["metric"] == "hands_per_game":
            ends = (lengths[name, int(row["length_matched"])] for name in ("base", row["variant"]))
            assert (row["base"], row["value"]) == pytest.approx(tuple(ends))
        if row["variant"] == "ace_points=25":
            assert (row["difference"], row["verdict"]) == (0, "equivalent")
    best = f"ace_points=0 played to {forms[1]['target']} (gives|may give) the most skill"
    assert re.search(best, " ".join(report["findings"]))
    shown = cli("replay", "run", 0, "--variant", "base (length-matched)", "--json")
    assert json.loads(shown.stdout) == read_lines("t.jsonl")[1]
    assert "--match-length 5 " in omi_sim.load("run").command


def test_match_length_says_when_the_base_cannot_be_matched():
    result = omi_sim.compare("hands=0", games=200, rules="hands=3", match_length=5, pilot_games=400)
    assert "compared with the base as given" in result.warnings[-1]
    assert set(result.effects.query("metric == 'hands_per_game'").base.round()) == {3}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("penalty --match-length 0.5", "from 1 to 200 hands"),
        ("penalty --match-length 20000cards", "from 1 to 10,400 cards"),
        ("penalty --match-length five", "match length"),
        ("penalty --match-length 5 --no-length-match", "contradict"),
        ("hands=3 target=90 --match-length 5", "fixed hands"),
        ("penalty --budget 1k", "need --train"),
        ("penalty --train --trainings 1", "trainings"),
    ],
)
def test_bad_options(words, message):
    done = cli("compare", *words.split())
    assert (done.exit_code, message in done.stderr) == (2, True)


def test_elo_warns_where_one_scale_does_not_fit():
    (warning,) = omi_sim.tournament(games=60_000, players=3, seed=1).warnings
    assert "one Elo scale does not fit" in warning


def test_elo_without_intervals_is_not_tested():
    bots = ["random", "counter", "counter", "counter", "greedy"]
    result = omi_sim.tournament(bots, 1500, rules="target=8000", seed=1)
    assert list(result.standings.elo_low.isna()) == [False, False, False, True, True]
    assert not result.warnings


@pytest.mark.parametrize("seed", range(3))
def test_elo_does_not_warn_where_it_fits(seed):
    assert not omi_sim.tournament(["random"] * 6, 6000, 3, "target=1", seed=seed).warnings
