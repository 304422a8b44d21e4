"""These tests compare what a training learns with answers that are known without it."""

import itertools
import statistics
from pathlib import Path

import pytest

import omi_sim
from omi_sim.cards import card_text
from tests import reference
from tests.helpers import ROOT, played

# Two cards each from twenty, and no stock. A led ace ranks lowest.
TINY = "players=2,deck=20,hand_size=2,draw=false,sweep_bonus=0,hands=20"
DECK = [rank + suit for rank in "TJQKA" for suit in "CDHS"]
HEARTS = "trick_points=0,ace_points=0,sweep_bonus=0,points.hearts=-1,points.QS=-13,hands=2"


def trick(led, answer):
    """Returns the trick's points, as a negative number if the leader loses it."""
    is_higher = led[0] == "A" or "TJQKA".index(answer[0]) > "TJQKA".index(led[0])
    points = 10 + 25 * (led + answer).count("A")
    return -points if answer[1] == led[1] and is_higher else points


def leaders_gain(led, kept, answer, spare):
    first = trick(led, answer)
    return first + (trick(kept, spare) if first > 0 else -trick(spare, kept))


def answers(led, held):
    following = [card for card in held if card[1] == led[1]] or held
    return [(card, held[1 - held.index(card)]) for card in following]


def value_of_leading(led, kept):
    """Returns the exact expected gain against a player who plays at random."""
    others = itertools.combinations([card for card in DECK if card not in (led, kept)], 2)
    return statistics.fmean(
        statistics.fmean(leaders_gain(led, kept, *each) for each in answers(led, held))
        for held in others
    )


def value_of_answering(led, answer, spare):
    hidden = (card for card in DECK if card not in (led, answer, spare))
    return -statistics.fmean(leaders_gain(led, kept, answer, spare) for kept in hidden)


def positions():
    """Yields the cards held, the card led if any, and the value of each legal card."""
    for held in itertools.combinations(DECK, 2):
        yield held, "", {a: value_of_leading(a, b) for a, b in (held, held[::-1])}
        for led in (card for card in DECK if card not in held):
            yield held, led, {a: value_of_answering(led, a, b) for a, b in answers(led, held)}


@pytest.mark.slow
def test_it_finds_the_best_play_of_a_tiny_game():
    result = omi_sim.train("tiny.py", "1M", rules=TINY, against="random", games=100, seed=1)
    bot, lost, lost_at_random = omi_sim.find_strategy(str(result.file)), [0, 0], [0, 0]
    for held, led, values in positions():
        card = card_text(bot(omi_sim.make_view(" ".join(held), led, rules=TINY)))
        best = max(values.values())
        lost[bool(led)] += best - values[card]
        lost_at_random[bool(led)] += best - statistics.fmean(values.values())
    assert lost[0] < 0.01 * lost_at_random[0]
    assert lost[1] < 0.01 * lost_at_random[1]


@pytest.mark.slow
def test_it_learns_to_duck_where_cards_cost_points():
    result = omi_sim.train("hearts.py", "100k", rules=HEARTS, games=2000, seed=1)
    assert result.to_dict()["win_rate_low"] > 0.3
    ducked = []
    for transcript in played(["hearts.py"], 300, rules=HEARTS):
        game = reference.Game(transcript["rules"], transcript["first_dealer"])
        for hand in transcript["hands"]:
            game.deal(hand["deck"].split())
            for card in hand["plays"].split():
                has_choice = len(set(map(game.would_head, game.legal()))) == 2
                if has_choice and any(other == "QS" for _, other in game.trick):
                    ducked.append(not game.would_head(card))
                game.play(card)
    assert len(ducked) > 30
    assert statistics.fmean(ducked) > 0.9


@pytest.mark.slow
def test_it_learns_what_only_a_scoring_plugin_knows():
    plugin = "import omi_sim\n@omi_sim.scoring\ndef cost(trick): return -trick.points\n"
    Path("upside_down.py").write_text(plugin)
    rules = "upside_down.py,hands=2"
    result = omi_sim.train("loser.py", "50k", rules=rules, against="lowest", games=1000, seed=1)
    assert result.to_dict()["win_rate_low"] > 0.35


@pytest.mark.parametrize("players", range(2, 7))
def test_expert_beats_counter_at_every_table_size(players):
    result = omi_sim.tournament("expert", 8000, players, against="counter", seed=1)
    assert result.standings.win_rate_low[0] > 1.2 / players
    assert (result.standings.bot[0], result.warnings) == ("expert", [])


def test_expert_beats_counter_at_the_sri_lankan_game():
    result = omi_sim.tournament(["expert", "counter"], 4000, rules="sri-lankan", seed=1)
    assert (result.standings.bot[0], result.warnings) == ("expert", [])
    assert result.standings.win_rate_low[0] > 0.64


@pytest.mark.slow
def test_master_beats_expert_at_two():
    standings = omi_sim.tournament(["master,budget=0.2", "expert"], 2000, 2, seed=1).standings
    assert (standings.bot[0], standings.ahead_of_next[0]) == ("master,budget=0.2", True)


@pytest.mark.slow
def test_master_is_not_misled_by_random_players():
    bots, rules = ["master,budget=0.1", "expert"], "players=2,hands=1,deck=32"
    rates = omi_sim.tournament(bots, 2000, rules=rules, against="random", seed=1).standings
    master, expert = rates.set_index("bot").win_rate[bots]
    assert master > expert - 0.01


@pytest.mark.slow
def test_it_learns_to_lose_a_hand_where_that_wins_the_game():
    def first_hands_won(rules):
        name = f"factor_{rules[-1]}.py"
        omi_sim.train(name, "400k", rules=rules, against="counter", games=100, seed=1)
        games = played([name, "counter"], 400, rules=rules)
        own = [(game, game["seats"].index(name[:-3])) for game in games]
        return (
            statistics.fmean(
                x["hands"][0]["points"][n] > x["hands"][0]["points"][1 - n] for x, n in own
            ),
            statistics.fmean(x["winner"] == n for x, n in own),
        )

    rules = f"players=2,deck=32,hands=2,{ROOT / 'examples' / 'underdog.py'},scoring.factor="
    (honest, _), (sly, games_won) = first_hands_won(rules + "1"), first_hands_won(rules + "9")
    assert (honest > 0.5, sly < 0.1, games_won > 0.85) == (True, True, True)


@pytest.mark.slow
def test_it_learns_to_announce_by_the_score():
    rules = "sri-lankan,kapothi=announced,hand_size=3,call_after=1,deck=20,target=4"
    omi_sim.train("caller.py", "2M", rules=rules, games=100, seed=1)
    announced = {True: [], False: []}  # by whether any win of the hand would win the game
    for transcript in played(["caller.py"], 4000, rules=rules):
        game = reference.Game(transcript["rules"], transcript["first_dealer"])
        for hand in transcript["hands"]:
            game.deal(hand["deck"].split())
            for move in reference.moves_of(hand, game):
                if move in ("pass", "kapothi"):
                    needs_one = game.scores[game.to_play[0]] == 3
                    announced[needs_one].append(move == "kapothi")
                game.play(move)
    assert min(map(len, announced.values())) > 300
    assert statistics.fmean(announced[True]) < statistics.fmean(announced[False]) / 2


def test_more_slips_make_a_weaker_player():
    bots = ["expert", "expert,slips=0.1", "expert,slips=0.3", "expert,slips=1"]
    standings = omi_sim.tournament(bots, 4000, seed=1).standings
    assert list(standings.bot) == bots
    assert standings.ahead_of_next[:3].all()
    assert omi_sim.duel("expert,slips=1", "random", seed=1).verdict == "equivalent"
