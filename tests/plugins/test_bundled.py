"""Every bundled bot has to pass these tests."""

import functools
import re
import shutil

import pytest

import omi_sim
from omi_sim.cards import card_text
from omi_sim.plugins.finding import FAST_BOTS, bundled_names, find_bots
from tests import reference
from tests.helpers import ROOT, played, plays_of

SWITCHES = [
    "players=2,led_ace=free,finish=trick,sweep=any",
    "players=3,led_ace=high,leftover=aside,hand_size=17",
    "players=4,hand_size=1,penalty",
    "players=5,ace_points=0,trick_points=0,sweep=first",
    "players=6,seven-tricks,double-points",
    "players=6,led_ace=free,lost_trick_penalty=50",
    "players=2,deck=20,trumps=hearts,must_beat=true,points.Q=-40,hands=2",
    "players=5,deck=36,trumps=clubs,must_beat=true,led_ace=free,last_trick_bonus=-50",
    "sri-lankan,kapothi=announced,hand_size=3,call_after=1",
    "players=6,teams=3,trumps=called,must_beat=true,points.hearts=-20",
    "players=2,score=tokens,kapothi=announced,deck=20,hand_size=2",
]
BUDGETS = {"pimc": {"worlds": 2}, "ismcts": {"iterations": 6}, "master": {"budget": 0.01}}
every_bot = pytest.mark.parametrize("name", bundled_names())


def cheap(name):
    """Returns the parameters that give a search bot a small budget."""
    return "".join(f",{key}={value}" for key, value in BUDGETS.get(name, {}).items())


@every_bot
@pytest.mark.parametrize("rules", SWITCHES)
def test_plays_legally_under_every_switch(name, rules):
    games = played([name + cheap(name), "random"], 24, rules=f"{rules},max_hands=3")
    assert len([reference.replay(game) for game in games]) >= 24


@pytest.fixture(scope="module", params=bundled_names())
def uncompiled_copy(request, tmp_path_factory):
    """Returns a bundled bot's name, and the function of a user's copy that is not compiled."""
    source = (ROOT / "strategies" / f"{request.param}.py").read_text(encoding="utf-8")
    uncompiled = source.replace("@strategy\n", "@strategy()\n")
    uncompiled = re.sub(r"(?m)^(@(omi_sim\.)?strategy)\(?", r"\1(compiled=False, ", uncompiled)
    assert uncompiled != source
    folder = tmp_path_factory.mktemp("copy")
    (folder / "mine.py").write_text(uncompiled, "utf-8")
    shutil.copy(ROOT / "strategies" / "_expert_weights.py", folder)
    return request.param, omi_sim.find_strategy(folder / "mine.py")


@pytest.mark.parametrize(
    "rules",
    [
        "standard",
        "deck=32,trumps=clubs,must_beat=true,points.K=-30",
        "sri-lankan,kapothi=announced,hand_size=4",
    ],
)
def test_a_users_uncompiled_copy_plays_the_same_cards(uncompiled_copy, rules):
    name, function = uncompiled_copy
    copy = functools.partial(function, **BUDGETS.get(name, {}))
    settings = {"games": 4, "rules": f"{rules},max_hands=2"}
    assert plays_of(copy, **settings) == plays_of(name + cheap(name), **settings)


@every_bot
def test_is_described_and_uses_only_the_public_api(name):
    assert omi_sim.find_strategy(name).__doc__
    source = (ROOT / "strategies" / f"{name}.py").read_text(encoding="utf-8")
    modules = set(re.findall(r"(?m)^(?:from|import) (omi_sim\S*)", source))
    assert modules <= {"omi_sim", "omi_sim.cards", "omi_sim.learned", "omi_sim.search"}


def test_master_without_a_budget_is_expert_with_exact_endings():
    master, expert = (find_bots(name)[0] for name in ("master", "expert"))
    assert master.learned == expert.learned
    assert plays_of("master,budget=0", games=4) == plays_of("expert", games=4)
    report = omi_sim.review("expert", 4, rules="max_hands=1", judge="master", seed=1)
    assert (report.to_dict()["judge"], report.kinds.differences.sum()) == ("master", 0)


def test_master_answers_a_view_that_no_deal_fits():
    view = omi_sim.make_view("5D 9S 8H", rules="draw=false")
    assert omi_sim.load_bot("master")(view) == omi_sim.load_bot("expert")(view)


def by_rank(cards):
    return sorted(cards, key=lambda card: (reference.RANKS.index(card[0]), card[1]))


def greedy_choice(game):
    legal = by_rank(game.legal())
    if not game.trick:
        return ([card for card in legal if card[0] != "A"] or legal)[-1]
    heading = [card for card in legal if game.best_of([*game.trick, (9, card)])[0] == 9]
    return heading[-1] if heading else legal[0]


def test_lowest_and_greedy_play_as_described():
    choices = {"greedy": greedy_choice, "lowest": lambda game: by_rank(game.legal())[0]}
    for transcript in played(list(choices), 20):
        game = reference.Game({}, transcript["first_dealer"])
        for hand in transcript["hands"]:
            game.deal(hand["deck"].split())
            for card in hand["plays"].split():
                assert card == choices[transcript["seats"][game.to_play[0]]](game)
                game.play(card)


@pytest.mark.parametrize(
    "rules",
    ["standard", "players=2", "players=6", "ace-high", "trumps=clubs", "teams=2", "sri-lankan"],
)
def test_counter_is_the_best_of_the_fast_bots(rules):
    standings = omi_sim.tournament(FAST_BOTS, 8000, rules=rules, seed=1).standings
    assert standings.bot[0] == "counter"
    assert standings.win_rate_low[0] > standings.win_rate_high[1]


def test_counter_wins_nine_games_in_ten_against_random():
    standings = omi_sim.tournament("counter", 40_000, against="random", seed=1).standings
    assert standings.win_rate_low[0] > 0.9


def choice(name, held, **position):
    return card_text(omi_sim.find_strategy(name)(omi_sim.make_view(held, **position)))


@pytest.mark.parametrize(("led_ace", "card"), [("low", "KD"), ("high", "AH"), ("free", "AH")])
def test_greedy_leads_an_ace_where_it_wins(led_ace, card):
    assert choice("greedy", "AH KD 2C", rules=f"led_ace={led_ace}") == card


def test_counter_leads_an_ace_that_nobody_can_follow():
    def lead(played, rules="deck=20"):
        return choice("counter", "AH KD TC", played=played, players=2, rules=rules)

    assert lead("KH TH QH JH") == "AH"
    assert lead("KH TH") != "AH"
    assert lead("KH TH QH JH", "deck=20,trumps=spades") != "AH"


@pytest.mark.parametrize("name", ["greedy", "counter"])
def test_they_trump_low_and_never_waste_a_trump(name):
    assert choice(name, "KS 3S 2C", table="9H", rules="trumps=spades") == "3S"
    assert choice(name, "KS 3S 2C", table="9H 5S", rules="trumps=spades") == "KS"
    assert choice(name, "2S 9C", table="9H 5S", rules="trumps=spades") == "9C"


@pytest.mark.parametrize(
    "rules", ["points.hearts=-8,points.QS=-50", "trick_points=-10,trumps=clubs,players=3"]
)
def test_they_head_a_trick_that_costs_points_only_when_they_must(rules):
    ducked = 0
    for transcript in played(["greedy", "counter"], 12, rules=f"{rules},hands=2"):
        game = reference.Game(transcript["rules"], transcript["first_dealer"])
        for hand in transcript["hands"]:
            game.deal(hand["deck"].split())
            for card in hand["plays"].split():
                cards = [card, *(other for _, other in game.trick)]
                worth = game.rules["trick_points"] + 25 * sum(c[0] == "A" for c in cards)
                for name in (name for c in cards for name in (c, reference.SUITS[c[1]])):
                    worth += game.rules["points"].get(name, 0)
                if worth < 0 and not all(map(game.would_head, game.legal())):
                    assert not game.would_head(card)
                    ducked += 1
                game.play(card)
    assert ducked > 100


def test_counter_wins_99_games_in_100_of_the_sri_lankan_game_against_random():
    result = omi_sim.tournament(["counter", "random"], 20_000, rules="sri-lankan", seed=1)
    assert result.standings.win_rate_low[0] > 0.99


@pytest.mark.parametrize("rules", ["sri-lankan", "teams=2,trumps=spades,ace_points=0,hands=2"])
def test_they_do_not_overtake_a_partner_who_is_sure_of_the_trick(rules):
    spared = 0
    for transcript in played(["greedy", "counter"], 20, rules=rules):
        game = reference.Game(transcript["rules"], transcript["first_dealer"])
        for hand in transcript["hands"]:
            game.deal(hand["deck"].split())
            for move in reference.moves_of(hand, game):
                is_last = len(game.to_play) == 1 and game.view()["partner_heads"]
                if is_last and 0 < sum(map(game.would_head, game.legal())) < len(game.legal()):
                    assert not game.would_head(move)
                    spared += 1
                game.play(move)
    assert spared > 20


def test_counter_calls_draws_trumps_and_ruffs():
    assert choice("counter", "7H 8H AS KC", rules="sri-lankan") == "hearts"
    assert choice("counter", "7H 8H AS KS", rules="sri-lankan") == "spades"
    called = {"rules": "sri-lankan", "trumps": "hearts"}
    assert choice("counter", "AH 8H 7H AS 7S 9C 8C 7D", **called) == "AH"
    assert choice("counter", "AH 8H 7H AS 7S 9C 8C 7C", table="KD", **called) == "7H"
    assert choice("counter", "AH 8H 7H AS 7S 9C 8C 7C", table="AD 7D", **called) == "7C"


def test_counter_announces_only_what_it_is_sure_of():
    rules = "sri-lankan,kapothi=announced"
    result = omi_sim.tournament(["counter", "random"], 4000, rules=rules, seed=1)
    tokens = result.tokens.set_index(["bot", "way"]).tokens
    assert tokens["counter", "kapothi"] > 500
    assert tokens["counter", "failed_kapothi"] > 0 == tokens["random", "failed_kapothi"]
