import json
from collections import defaultdict
from statistics import fmean

import numpy as np
import pytest
from scipy import stats

import omi_sim
from tests import reference
from tests.helpers import cli, cli_json, read_lines, without_run, write_bot


def effects(*words, games=2000):
    report = cli_json("compare", *words, "--games", games, "--seed", 1)
    return report, {
        (r["variant"], r["length_matched"], r["metric"], r["bot"]): r for r in report["effects"]
    }


def detail(report):
    return " ".join(omi_sim.load(report["run"]["folder"]).to_text(detail=True).split())


def course_of(game):
    """Returns each game-level metric of a transcript, or None where the game does not count."""
    totals = np.cumsum([hand["points"] for hand in game["hands"]], axis=0).tolist()
    leaders = [row.index(max(row)) for row in totals if row.count(max(row)) == 1]
    winner, target = game["winner"], game["rules"]["target"]
    halfway = next((row for row in totals if max(row) >= target / 2), None)
    second, first = sorted(game["scores"])[-2:]
    return {
        "hands_per_game": len(totals),
        "unfinished_rate": winner is None,
        "lead_changes": sum(map(int.__ne__, leaders, leaders[1:])),
        "margin": None if winner is None else (first - second) / target,
        "comeback_rate": None if winner is None else halfway[winner] < max(halfway),
    }


def test_metrics_and_their_paired_intervals_match_the_transcripts():
    variant = "target=333,sweep=any,hand_size=5,max_hands=4"
    report, rows = effects(variant, "--no-length-match", "--transcripts", "t.jsonl", games=800)
    games = defaultdict(list)
    for game in read_lines("t.jsonl"):
        games[game["variant"]].append(game)
    for base, changed in zip(games["base"], games[variant], strict=True):
        assert (base["seats"], base["hands"][0]["deck"]) == (
            changed["seats"],
            changed["hands"][0]["deck"],
        )
    for name, column in (("base", "base"), (variant, "value")):
        courses = [course_of(game) for game in games[name]]
        for metric in courses[0]:
            expected = fmean(course[metric] for course in courses if course[metric] is not None)
            assert rows[variant, False, metric, None][column] == pytest.approx(expected)
    sweeps = sum(reference.replay(game).sweeps for game in games[variant])
    hands = sum(len(game["hands"]) for game in games[variant])
    assert 0 < rows[variant, False, "sweep_rate", None]["value"] == sweeps / hands

    by_block = [
        np.reshape([course_of(game)["lead_changes"] for game in games[name]], (-1, 4)).mean(axis=1)
        for name in (variant, "base")
    ]
    expected = stats.ttest_rel(*by_block).confidence_interval(1 - 0.05 / report["comparisons"])
    row = rows[variant, False, "lead_changes", None]
    assert (row["low"], row["high"]) == pytest.approx(expected)
    assert report["comparisons"] == len(rows)


def test_the_base_is_the_tournament_of_the_same_seed():
    _, rows = effects("penalty", "--no-length-match")
    for row in cli_json("tournament", "--games", 2000, "--seed", 1)["standings"]:
        assert rows["penalty", False, "win_rate", row["bot"]]["base"] == row["win_rate"]


def test_skill_and_the_first_lead_come_from_games_of_their_own():
    one_trick = "players=2,hand_size=1,draw=false,target=1,ace-high"
    _, rows = effects("penalty", "--rules", one_trick, "--no-length-match", games=20_000)
    # The leader loses the only trick just to a higher card of its suit: 6 in 51, on average.
    lead = rows["penalty", False, "first_lead_advantage", None]
    assert lead["base_low"] < 45 / 51 - 1 / 2 < lead["base_high"]
    assert rows["penalty", False, "skill", None]["base"] == 0
    _, rows = effects("penalty", "--skill", "counter", "random", "--no-length-match", games=10_000)
    alone = cli_json("tournament", "counter", "--against", "random", "--games", 20_000, "--seed", 2)
    expected = (alone["standings"][0]["win_rate"] - 1 / 4) / (3 / 4)
    assert rows["penalty", False, "skill", None]["base"] == pytest.approx(expected, abs=0.015)


@pytest.mark.parametrize("variant", ["standard", "double-points,sweep_bonus=200,target=1000"])
def test_the_same_game_in_other_units_changes_nothing(variant):
    report, rows = effects(variant, games=4000)
    assert report["variants"][1]["matching"] == "same"
    for (_, matched, metric, _), row in rows.items():
        assert not matched
        if metric != "points_per_hand":
            assert (row["difference"], row["verdict"]) == (0, "equivalent")
            assert row["low"] < 0 < row["high"]


@pytest.mark.parametrize("variant", ["double-tricks", "penalty"])
def test_length_matching_restores_the_length(variant):
    report, _ = effects(variant, games=3000)
    given, matched = (row for row in report["panel"] if row["metric"] == "cards_per_game")
    assert abs(given["difference"]) > 0.1 * given["base"]
    assert abs(matched["difference"]) < 0.02 * matched["base"]
    assert given["target"] == 500 != matched["target"]


def test_it_says_so_when_no_target_can_match():
    report, rows = effects("max_hands=3", games=200)
    assert report["variants"][1]["matching"] == "impossible"
    report, _ = effects("hand_size=7", "--rules", "hand_size=1,draw=false,target=1", games=200)
    assert "No target brings it to equal length" in report["findings"][0]
    assert not any(row["length_matched"] for row in rows.values())


def test_games_that_never_end_are_warned_of_and_never_dropped_quietly():
    arguments = (
        "--bot",
        "random",
        "--skill",
        "random",
        "random",
        "--pilot-games",
        200,
        "--games",
        100,
    )
    done = cli("compare", "lost_trick_penalty=10", *arguments, "--json")
    assert done.stderr.index("do not end") < done.stderr.index("are unfinished")
    report = json.loads(done.stdout)
    rows = {row["metric"]: row for row in report["effects"]}
    assert (rows["unfinished_rate"]["value"], rows["hands_per_game"]["value"]) == (1, 200)
    assert (rows["margin"]["value"], rows["margin"]["verdict"]) == (None, "inconclusive")
    assert "leaves out" in rows["comeback_rate"]["note"]
    assert "100.0% of games do not end" in report["findings"][0]


def test_a_change_of_ranking_is_reported():
    source = """
        @strategy
        def fickle(view):
            tries = view.rules.ace_points < 30
            return lowest(view.beating or view.legal) if tries else random_card(view, view.legal)
    """
    bots = "--bot", write_bot("fickle.py", source), "--bot", "lowest"
    report, _ = effects("ace_points=30", "ace_points=29", *bots, "--no-length-match")
    assert [row["ranking_changed"] for row in report["variants"]] == [False, True, False]
    assert ["ranking changes" in each for each in report["findings"][:2]] == [True, False]
    assert "ranking changes, to lowest > fickle" in detail(report)


def test_curves_and_grids():
    quick = "--games", 40, "--pilot-games", 40, "--detail"
    grid = cli(
        "compare", "--vary", "ace_points = 0, 25", "--vary", "target=100,200,300,400", *quick
    )
    assert "Grid of skill, as given" in grid.stdout
    assert "Over 8 settings of ace_points and target" in grid.stdout
    assert "Curve, at equal length" in cli("compare", "--vary", "ace_points=0,50", *quick).stdout
    result = omi_sim.compare(vary={"ace_points": [0, 50]}, games=40, length_match=False)
    assert list(result.effects.variant.unique()) == ["ace_points=0", "ace_points=50"]
    assert list(result.curves.value) == ["0", "50"]


def test_other_table_sizes_are_neither_paired_nor_compared_on_win_rate():
    report, rows = effects("--vary", "players=3,4", "--no-length-match", games=600)
    win_rate = rows["players=3", False, "win_rate", "counter"]
    assert (win_rate["difference"], win_rate["verdict"], win_rate["paired"]) == (
        None,
        "inconclusive",
        False,
    )
    assert rows["players=3", False, "hands_per_game", None]["verdict"] == "lower"
    assert rows["players=4", False, "win_rate", "counter"]["paired"]
    assert "cannot be paired" in detail(report)


def test_the_tolerance_is_the_users():
    _, rows = effects("double-aces", "--tolerance", "90%", "--no-length-match")
    assert {row["verdict"] for row in rows.values()} == {"equivalent"}


def test_results_do_not_depend_on_the_workers():
    one, two = (
        omi_sim.compare(["penalty", "players=3"], games=1200, seed=4, jobs=n) for n in (1, 2)
    )
    assert without_run(one) == without_run(two)


def test_replay_shows_a_variants_game():
    cli("compare", "double-aces", "--games", 8, "--out", "run", "--transcripts", "t.jsonl")
    shown = cli("replay", "run", 5, "--variant", "double-aces (length-matched)", "--json")
    assert json.loads(shown.stdout) == read_lines("t.jsonl")[5 * 3 + 2]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "nothing to compare"),
        ("penalty penalty", "given twice"),
        ("--vary ace_pts=1,2", "Did you mean 'ace_points'"),
        ("--vary target=500,1,000", "ambiguous"),
        ("--vary target", "needs values"),
        ("--vary hand_size=7,14", "hand_size=14"),
        ("penalty --tolerance 2", "ambiguous"),
        (
            " ".join(f"--vary {k}=1,2,3,4,5,6,7,8" for k in ("target", "ace_points", "max_hands")),
            "limit",
        ),
    ],
)
def test_bad_comparisons(words, message):
    done = cli("compare", *words.split())
    assert done.exit_code == 2
    assert message in done.stderr


def test_the_sentences_quote_no_figure_from_games_that_do_not_end():
    report, _ = effects("--vary", "lost_trick_penalty=0,2,10", "--no-length-match", games=200)
    assert "rises from 0 to 10, games are longer" in report["findings"][0]
    assert "do not end, with lost_trick_penalty=10" in report["findings"][1]


def test_it_says_when_the_skill_games_differ_in_length_at_the_matched_target():
    report, _ = effects("lost_trick_penalty=4")
    (row,) = (x for x in report["panel"] if x["length_matched"] and x["line_up"] == "random")
    assert row["length_gap"] < -0.05
    assert "games are still" in detail(report)


def test_a_curves_sentences_cover_skill_at_equal_length_and_mark_the_base():
    report = cli("compare", "--vary", "ace_points=0,25,50", "--games", 1000, "--seed", 1).stdout
    given, _, matched = " ".join(report.split()).partition("a target that restores the length")
    assert "As ace_points rises from 0 to 50, games are shorter" in given
    assert "skill counts for less" in matched
    assert "ace_points=25 (base)" in report


def test_a_fixed_number_of_hands_has_no_length_to_match_and_no_margin():
    result = omi_sim.compare(["hands=3", "penalty"], games=400, seed=1, pilot_games=200)
    fixed, other = (result.effects.query(f"variant == '{x}'") for x in ("hands=3", "penalty"))
    assert not fixed.length_matched.any()
    assert set(other.metric) - set(fixed.metric) == {"margin"}
    assert "fixed number of hands" in result.findings[0]


def test_bots_that_play_alike_are_no_evidence_of_luck():
    def findings(variant):
        return " ".join(omi_sim.compare(variant, games=1000, length_match=False, seed=1).findings)

    assert "--skill" in findings("trick_points=0,ace_points=0,points.hearts=-1,hands=2")
    assert "--skill" not in findings("hands=2")


def test_a_setting_that_can_have_no_effect_gets_a_warning():
    variants = ["target=100", "deck=32,points.2=5,points.7=5", "hands=0,target=100"]
    assert omi_sim.compare(variants, games=4, rules="hands=1", length_match=False).warnings == [
        "target changes no rule under hands=1, but a bot or plugin may still read it.",
        "points.2 changes no rule in a deck of 32, but a bot or plugin may still read it.",
    ]


@pytest.mark.parametrize(
    ("variants", "name", "rules"),
    [
        ({"points": "double-aces"}, "points", "ace_points=50"),
        ({"scoring": {"ace_points": 50}}, "scoring", "ace_points=50"),
        ({"trumps": "spades"}, "trumps=spades", "trumps=spades"),
        ({"points": {"Q": 5}}, "points.Q=5", "points.Q=5"),
    ],
)
def test_a_variant_may_have_the_name_of_a_house_rule(variants, name, rules):
    row = omi_sim.compare(variants, games=4, length_match=False).variants.iloc[1]
    assert (row.variant, row.rules) == (name, rules)
