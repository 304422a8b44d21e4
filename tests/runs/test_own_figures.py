"""A user's own metrics, and the rows for each hand and play, agree with the transcripts."""

import functools
import runpy
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings

import omi_sim
from omi_sim import OmiError
from omi_sim.cards import parse_cards
from tests import reference
from tests.helpers import ROOT, any_rules, read_lines, without_run, write_bot

BOTS = ["random", "lowest", "greedy", "counter"]
CHOICES = str(ROOT / "examples" / "choices.py")
EVERY_FIELD = """
from omi_sim import metric

@metric
def mixed(game):
    total = game.winner + 3 * game.first_dealer + 5 * game.rules.hand_size
    total += 7 * game.rules.trumps
    for hand in range(game.hands):
        total += (hand + 1) * (game.trumps[hand] + 5 * game.announcers[hand])
        for seat in range(game.players):
            total += (seat + hand + 1) * game.scores[hand, seat]
        for play in range(game.plays[hand]):
            total += (play + 1) * (game.cards[hand, play] + 64 * game.seats[hand, play])
            total += game.held[hand, play] % 101 + game.legal[hand, play] % 103
            total += play * game.trick_winners[hand, play // game.players]
    return total

@metric
def length(game):
    return game.hands
"""


def plays_by_the_reference(transcript):
    game = reference.Game(transcript["rules"], transcript["first_dealer"])
    for number, hand in enumerate(transcript["hands"]):
        game.deal(hand["deck"].split())
        for card in reference.moves_of(hand, game):
            if game.calls:
                game.play(card)
                continue
            seat, trick = game.to_play[0], len(game.trick_winners)
            yield {
                "game": transcript["game"],
                "hand": number,
                "trick": trick,
                "position": len(game.trick),
                "seat": seat,
                "bot": transcript["seats"][seat],
                "card": card,
                "held": reference.mask(game.hands[seat]),
                "legal": reference.mask(game.legal()),
                "won_trick": hand["trick_winners"][trick] == seat,
                "side": seat % game.sides,
                "trumps": game.trumps,
            }
            game.play(card)


def hands_of(transcript):
    game = reference.Game(transcript["rules"], transcript["first_dealer"])
    for number, hand in enumerate(transcript["hands"]):
        game.deal(hand["deck"].split())
        for move in reference.moves_of(hand, game):
            game.play(move)
        for seat, bot in enumerate(transcript["seats"]):
            yield {
                "game": transcript["game"],
                "hand": number,
                "seat": seat,
                "bot": bot,
                "tricks": hand["trick_winners"].count(seat),
                "points": hand["points"][seat],
                "score": sum(each["points"][seat] for each in transcript["hands"][: number + 1]),
                "side": seat % game.sides,
                "caller": seat == game.caller,
                "trumps": game.trumps,
                "announced": seat == game.announcer,
            }


def mixed(game):
    total = -1 if game["winner"] is None else game["winner"]
    total += 3 * game["first_dealer"] + 5 * game["rules"]["hand_size"]
    suits = dict(zip(reference.SUITS.values(), range(4), strict=True))
    total += 7 * suits.get(game["rules"].get("trumps"), -1)
    for row in hands_of(game):
        total += (row["hand"] + 1) * 5 * (row["seat"] + 1) * row["announced"]
        total += (row["hand"] + 1) * (suits.get(row["trumps"], -1) - 5) * row["caller"]
    total += sum((row["seat"] + row["hand"] + 1) * row["score"] for row in hands_of(game))
    for row in plays_by_the_reference(game):
        play = row["trick"] * game["rules"]["players"] + row["position"]
        total += (play + 1) * (reference.DECK.index(row["card"]) + 64 * row["seat"])
        total += row["held"] % 101 + row["legal"] % 103
        total += play * game["hands"][row["hand"]]["trick_winners"][row["trick"]]
    return total


@functools.cache
def loaded_metrics():
    """Loads the metrics once. Given a path, every run would start a process to read the file."""
    defined = runpy.run_path(write_bot("fields.py", EVERY_FIELD))
    return [defined["mixed"], defined["length"]]


def as_written(rules, rows):
    """Leaves out the columns that only teams, called trumps and tokens add."""
    is_new = rules["teams"] or rules["trumps"] == "called" or rules["score"] == "tokens"
    unwritten = () if is_new else ("side", "caller", "trumps", "announced")
    return [{key: row[key] for key in row if key not in unwritten} for row in rows]


@settings(max_examples=25)
@given(any_rules())
def test_metrics_and_rows_match_the_transcripts(rules):
    files = {"transcripts": "games.jsonl", "per_hand": "hands.csv", "per_play": "plays.csv"}
    for file in files.values():
        Path(file).unlink(missing_ok=True)
    result = omi_sim.tournament(BOTS, 12, rules=rules, seed=1, metric=loaded_metrics(), **files)
    games = read_lines("games.jsonl")
    assert result.metrics.set_index("metric").value["mixed"] == sum(map(mixed, games)) / len(games)
    hands = pd.read_csv("hands.csv").to_dict("records")
    assert hands == as_written(rules, (row for game in games for row in hands_of(game)))
    plays = pd.read_csv("plays.csv", converters={"held": parse_cards, "legal": parse_cards})
    expected = (row for game in games for row in plays_by_the_reference(game))
    assert plays.to_dict("records") == as_written(rules, expected)


def test_a_users_copy_of_our_metric_gets_our_interval_and_verdict():
    metric = write_bot("fields.py", EVERY_FIELD)
    effects = omi_sim.compare("double-points", games=2000, seed=1, metric=metric).effects
    ours, theirs = (
        effects[effects.metric == name].drop(columns="metric").reset_index(drop=True)
        for name in ("hands_per_game", "length")
    )
    assert len(ours) == 2
    pd.testing.assert_frame_equal(ours, theirs)


def test_a_ratio_is_the_sum_of_the_first_over_the_sum_of_the_second():
    result = omi_sim.tournament(BOTS, 200, seed=1, metric=CHOICES, per_play="plays.parquet")
    (row,) = result.metrics.itertuples()
    assert row.value == (pd.read_parquet("plays.parquet").legal.str.len() == 2).mean()
    assert row.low < row.value < row.high
    assert "forced_plays" in str(result)


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_metrics_and_rows_resume(ending):
    def run(name, games):
        files = {"per_hand": f"{name}-hands.{ending}", "per_play": f"{name}-plays.{ending}"}
        return omi_sim.tournament(BOTS, games, seed=1, metric=CHOICES, out=name, **files)

    whole = run("whole", 80)
    run("part", 40)
    assert without_run(omi_sim.resume("part", games=80)) == without_run(whole)
    read = pd.read_csv if ending == "csv" else pd.read_parquet
    for rows in ("hands", "plays"):
        pd.testing.assert_frame_equal(read(f"part-{rows}.{ending}"), read(f"whole-{rows}.{ending}"))


@pytest.mark.parametrize(
    ("name", "line", "message"),
    [
        ("mine", "return game.hands / 2", "integer"),
        ("mine", "return 1, -1", "negative"),
        ("mine", "return game.plays[game.hands]", "IndexError"),
        ("hands_per_game", "return 1", "already"),
        ("comebacks", "return 1", "already"),
    ],
)
def test_a_faulty_metric_is_named(name, line, message):
    source = f"from omi_sim import metric\n@metric\ndef {name}(game):\n    {line}\n"
    with pytest.raises(OmiError, match=message) as raised:
        omi_sim.tournament(BOTS, 8, metric=write_bot("bad.py", source))
    assert name in str(raised.value)


def test_one_variant_does_not_change_how_another_is_judged():
    source = "from omi_sim import metric\n@metric\ndef share(game):\n    return game.hands, 6\n"
    settings = {"rules": "hands=1", "games": 40, "seed": 1, "metric": write_bot("m.py", source)}
    alone, beside = (
        omi_sim.compare(variants, **settings).effects.query("metric == 'share'").iloc[0]
        for variants in (["hands=2"], ["hands=2", "hands=8"])
    )
    assert (alone.tolerance, alone.value_low) == (beside.tolerance, beside.value_low)
