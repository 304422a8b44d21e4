"""Teams, called trumps and tokens work in every command, and keep hidden cards hidden."""

import json
import re
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import omi_sim
from omi_sim import InputError, cards, make_view
from omi_sim.cards import CALLS, KAPOTHI, PASS, card_text, moves_text
from omi_sim.errors import BotError
from omi_sim.observation import action_mask, observe
from omi_sim.pettingzoo import env
from tests import reference
from tests.helpers import ROOT, VECTORS, cli, cli_json, played, read_lines, without_run, write_bot

ANNOUNCED = "sri-lankan,kapothi=announced"
SHORT = f"{ANNOUNCED},hand_size=3,target=4"  # announcements are common here
SIX_TRICKS = "AS KS QS JS  TS 9S 8S 7S  AC KC QC JC  TC 9C 8C 7C  AD KD QD JD  TD 9D 8D 7D"
LONGEST = """
    @strategy(calls=True, compiled={compiled})
    def longest(view):
        if view.legal & TRUMP_CALLS:
            return trump_call(max(range(4), key=lambda suit: count(in_suit(view.held, suit))))
        if view.legal & CALLS:
            return max(each_call(view.legal))
        return lowest(view.beating or view.legal)
"""


def turns(transcripts):
    """Yields the reference's game before each move, with the move and the bot that made it."""
    for transcript in transcripts:
        game = reference.Game(transcript["rules"], transcript["first_dealer"])
        for hand in transcript["hands"]:
            game.deal(hand["deck"].split())
            for move in reference.moves_of(hand, game):
                yield game, move, transcript["seats"][game.to_play[0]]
                game.play(move)


# Bad input


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--rules teams=2 --players 5", "teams=2 needs 4 or 6 players, not 5"),
        ("--rules teams=2 --players 2", "teams=2 needs 4 or 6 players, not 2"),
        ("--rules teams=3", "teams=3 needs 6 players, not 4"),
        ("--rules teams=1", "teams must be one of 0, 2, 3"),
        ("--rules score=tokens --players 3", "exactly two sides, and these rules have 3"),
        (f"--rules sri-lankan,{ROOT}/examples/catch_up.py", "cannot go with a scoring plugin"),
        ("--partner counter", "--partner needs rules with teams"),
        ("--rules points.pass=3", "is not a rank"),
    ],
)
def test_rules_that_cannot_be_played_are_refused(words, cause):
    done = cli("tournament", *words.split())
    assert (done.exit_code, cause in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("rules", "warning"),
    [
        ("sri-lankan,ace_points=5", "ace_points changes no rule under score=tokens"),
        ("sri-lankan,finish=trick", "finish changes no rule under score=tokens"),
        ("sri-lankan,failed_kapothi_tokens=9", "without kapothi=announced"),
        ("teams=2,ties=once", "ties changes no rule without score=tokens"),
        ("call_after=2", "call_after changes no rule without trumps=called"),
    ],
)
def test_a_setting_that_plays_no_part_gets_a_warning(rules, warning):
    (given,) = omi_sim.tournament("random", 2, rules=rules).warnings
    assert warning in given


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize(
    ("answer", "problem"),
    [
        ("first(view.held)", "which is not a call: a trump suit must be called"),
        ("lowest(view.legal)", "returned -1, where a call is due"),
        ("KAPOTHI", "illegal call kapothi, which is the wrong call"),
        ("trump_call(0)", "illegal call clubs, which is a call, where a card is due"),
    ],
)
def test_a_move_of_the_wrong_sort_is_named(answer, problem, compiled):
    source = f"@strategy(calls=True, compiled={compiled})\ndef bad(view):\n    return {answer}"
    with pytest.raises(BotError, match=problem) as caught:
        omi_sim.tournament(write_bot("bad.py", source), 2, rules="sri-lankan")
    assert "bad.py, line 5" in str(caught.value)


@pytest.mark.parametrize(
    ("change", "status", "cause"),
    [
        ({"trumps": None}, 1, "which is not a call: a trump suit must be called"),
        ({"trumps": "stars"}, 2, "trumps must be clubs, diamonds, hearts or spades"),
        ({"kapothi": "maybe"}, 2, "kapothi must be true or false"),
        ({"kapothi": True}, 1, "no side came to the last two tricks having won all the others"),
        ({"plays": "hearts"}, 2, "'hearts' is not a card"),
    ],
)
def test_a_transcript_with_a_wrong_call_is_refused(change, status, cause):
    game = read_lines(VECTORS / "teams.jsonl")[20]
    game["hands"][0] |= change
    Path("bad.jsonl").write_text(json.dumps(game))
    done = cli("replay", "bad.jsonl")
    assert (done.exit_code, cause in done.stderr) == (status, True), done.stderr


def test_the_released_helpers_see_only_cards():
    mixed = CALLS | cards.parse_cards("7H AS")
    assert cards.cards_text(mixed) == "7H AS"
    assert moves_text(mixed) == "7H AS clubs diamonds hearts spades pass kapothi"
    assert (cards.count(mixed), cards.highest(mixed), cards.last(mixed)) == (2, 51, 51)
    assert {f(CALLS) for f in (cards.lowest, cards.highest, cards.first, cards.last)} == {-1}
    assert [cards.parse_card(card_text(move)) for move in range(58)] == list(range(58))
    with pytest.raises(InputError, match="not a card"):
        cards.parse_cards("7H pass")


# Bots


def test_the_engine_calls_for_a_bot_that_makes_no_calls():
    calls = [
        (x.engines_call(), move)
        for x, move, _ in turns(played("lowest", 60, rules=SHORT))
        if x.calls
    ]
    assert all(expected == made for expected, made in calls)
    assert {made for _, made in calls} == {*reference.SUITS.values(), "pass"}
    result = omi_sim.tournament(["lowest", "random"], 2, rules=SHORT)
    assert result.to_dict()["engine_calls_for"] == ["lowest"]
    assert "The engine made the calls for lowest:" in str(result)
    assert card_text(omi_sim.load_bot("lowest")(make_view("7C 8C AS", rules=SHORT))) == "clubs"


def test_a_bot_makes_the_same_calls_compiled_or_not():
    games = [
        played([write_bot("bot.py", LONGEST.format(compiled=compiled)), "random"], 40, rules=SHORT)
        for compiled in (True, False)
    ]
    assert games[0] == games[1]
    own = [(game.calls, move) for game, move, bot in turns(games[0]) if bot == "longest"]
    assert {move for calls, move in own if "pass" in calls} == {"kapothi"}


def test_partners_share_neither_memory_nor_a_class_instance_nor_random_numbers():
    source = """
        @strategy(calls=True, compiled=False)
        class Own:
            def __init__(self):
                self.seat = None
            def __call__(self, view):
                if self.seat is None:
                    assert not view.memory.any()
                    self.seat, view.memory[0] = view.seat, view.seat + 1
                    print(random_below(view, 10**15), file=open(DRAWS, "a"))
                assert view.memory[0] - 1 == self.seat == view.seat
                return min(each_move(view.legal))
    """
    file = write_bot("own.py", source.replace("DRAWS", repr(str(Path("draws").absolute()))))
    assert omi_sim.tournament(file, 2, rules=SHORT, seed=1).warnings == []
    assert len(set(Path("draws").read_text().split())) == 2 * 4


def test_a_loaded_class_remembers_its_call_at_its_first_lead():
    @omi_sim.strategy(calls=True, compiled=False)
    class Keeper:
        called = -1

        def __call__(self, view):
            if view.legal & CALLS:
                self.called = 2
                return cards.trump_call(2)
            return cards.lowest(cards.in_suit(view.legal, self.called))

    bot = omi_sim.load_bot(Keeper)
    bot(make_view("7C 8C AH", rules=SHORT))
    assert card_text(bot(make_view("7C 8C AH", rules=SHORT, trumps="hearts"))) == "AH"


@pytest.mark.parametrize(("calls", "sizes"), [(False, (595, 52)), (True, (625, 58))])
def test_a_batch_bot_plays_as_it_would_one_view_at_a_time(calls, sizes):
    source = f"""
        import numpy as np
        from omi_sim.observation import action_mask, observe
        WEIGHTS = np.random.default_rng(1).integers(1, 99, {sizes})
        def pick(values, masks):
            return np.argmax(((values * 8).round() @ WEIGHTS % 101 + 1) * masks, axis=-1)
        @strategy(batch=True, calls={calls})
        def many(batch):
            return pick(batch.observations, batch.masks)
        @strategy(compiled=False, calls={calls})
        def single(view):
            return pick(observe(view), action_mask(view))
    """
    file, how = write_bot("net.py", source), {"rules": SHORT, "partner": "random"}
    many = played([f"x={file}:many", "counter"], 12, out="run", **how)
    assert many == played([f"x={file}:single", "counter"], 12, **how)
    again = cli("replay", "run", 5, "--json")
    assert (json.loads(again.stdout), "warning" in again.stderr) == (many[5], False)


def test_a_bot_that_calls_differently_the_second_time_is_the_one_that_is_named():
    source = """
        import itertools
        COUNT = itertools.count()
        @strategy(calls=True, compiled=False)
        def fickle(view):
            return trump_call(next(COUNT) // 7 % 4) if view.legal & CALLS else lowest(view.legal)
        @strategy(compiled=False)
        def steady(view):
            return lowest(view.beating or view.legal)
    """
    result = omi_sim.tournament(write_bot("two.py", source), 8, rules="sri-lankan", seed=1)
    assert [warning.split(" played")[0] for warning in result.warnings] == ["bot 'fickle'"]


def test_make_view_gives_a_calls_view_where_one_is_due():
    call = make_view("7C 8C AH", rules="sri-lankan", hand_number=3, waiting_tokens=2, scores=[4, 9])
    assert (moves_text(call.legal), call.beating) == ("clubs diamonds hearts spades", 0)
    assert (cards.count(call.unseen), call.rules.trumps, call.hand_number) == (29, -1, 3)
    assert (call.waiting_tokens, list(call.scores[:4])) == (2, [4, 9, 4, 9])
    ending = {"played": SIX_TRICKS, "rules": ANNOUNCED, "trumps": cards.HEARTS}
    assert moves_text(make_view("AH KH", **ending).legal) == "pass kapothi"
    assert moves_text(make_view("AH KH", announcer=-1, **ending).legal) == "KH AH"
    partners = make_view("7H 8H", table="AH 9H", announcer=0, **ending)
    assert (partners.announcer, partners.partner_heads, partners.side) == (0, 1, 0)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"table": "7H"}, "say which suit was called"),
        ({"held": "7C 8C 9C TC JC"}, "holds only 4 cards"),
        ({"trumps": "stars"}, "trumps must be clubs"),
        ({"trumps": "hearts", "rules": "standard"}, "not called under these rules"),
        ({"trumps": "hearts", "announcer": 0}, "cannot have announced"),
        ({"announcer": 0, "rules": "teams=2"}, "needs kapothi=announced"),
        ({"scores": [1, 2, 3, 4]}, "partners always have the same score"),
        ({"waiting_tokens": 1, "rules": "teams=2"}, "needs score=tokens"),
    ],
)
def test_make_view_refuses_what_no_game_has(arguments, cause):
    with pytest.raises(InputError, match=cause):
        make_view(**{"held": "7C 8C", "rules": ANNOUNCED} | arguments)


# Environments


def test_pettingzoo_rewards_every_member_and_shows_each_only_what_it_has_seen():
    game, dice = env(rules=SHORT + ",call_after=2"), np.random.default_rng(1)
    game.reset(seed=1)
    assert [cards.count(game.unwrapped.view(agent).held) for agent in game.agents] == [2] * 4
    rewards, actions = {}, set()
    for agent in game.agent_iter():
        seen, reward, is_over, _, _ = game.last()
        assert game.observation_space(agent).contains(seen)
        view, rewards[agent] = game.unwrapped.view(agent) if not is_over else None, reward
        if view:
            np.testing.assert_equal([*seen.values()], [observe(view), action_mask(view)])
        action = None if is_over else dice.choice(np.flatnonzero(seen["action_mask"]))
        actions.add(action)
        game.step(action)
    assert [rewards[f"player_{seat}"] for seat in range(4)] in ([1, -1, 1, -1], [-1, 1, -1, 1])
    assert actions & {52, 53, 54, 55}


def test_the_vector_environment_seats_a_partner_and_asks_for_calls():
    def mean_reward(partner):
        games = omi_sim.vector_env(256, "random", rules=ANNOUNCED, partner=partner)
        observations, info = games.reset(seed=1)
        assert (observations.shape, games.single_action_space.n) == ((256, 625), 58)
        rewards, asked = [], np.zeros(58, bool)
        for _ in range(400):
            asked |= info["action_mask"].any(axis=0)
            _, reward, ended, _, info = games.step(info["action_mask"].argmax(axis=1))
            rewards += reward[ended].tolist()
        assert asked[[52, PASS, KAPOTHI]].all()
        assert set(rewards) == {1, -1}
        return np.mean(rewards)

    assert mean_reward("counter") > mean_reward(None) + 0.5
    with pytest.raises(InputError, match="partner needs rules with teams"):
        omi_sim.vector_env(1, partner="counter")
    with pytest.raises(InputError, match="2 teams leave room for 1 opponent,"):
        omi_sim.vector_env(1, ["random", "greedy"], rules="sri-lankan")


# Commands


def test_a_report_speaks_of_teams_and_tokens():
    result = omi_sim.tournament(["counter", "greedy"], 200, rules="sri-lankan", seed=1)
    for text in (
        str(result),
        " ".join(re.findall(r"<(?:figcaption|caption)>(.*?)<", result.to_html())),
    ):
        assert "Tokens in a hand" in text
        assert "Wins by team" in text
        assert not re.search("[Pp]oints|seat", text)
    assert result.standings.house_points_per_hand.equals(result.standings.points_per_hand)
    assert result.tokens.groupby("bot").tokens_per_hand.sum().tolist() == pytest.approx(
        result.standings.points_per_hand.tolist()
    )


def test_rows_of_games_give_each_member_its_sides_result():
    omi_sim.tournament(
        ["greedy"],
        6,
        rules=SHORT,
        partner="random",
        seed=1,
        per_game="games.csv",
        transcripts="games.jsonl",
    )
    rows, games = pd.read_csv("games.csv"), read_lines("games.jsonl")
    assert rows.side.tolist() == [0, 1, 0, 1] * 6
    assert rows.block.tolist() == [game // 2 for game in rows.game]
    assert rows.bot.tolist() == [bot for game in games for bot in game["seats"]]
    assert rows.won.tolist() == [seat % 2 == x["winner"] for x in games for seat in range(4)]
    assert (
        rows.score.tolist() == rows.house_points.tolist() == [s for x in games for s in x["scores"]]
    )


def test_a_run_with_a_partner_resumes_and_replays():
    how = {"rules": ANNOUNCED, "partner": "greedy", "seed": 1}
    whole = omi_sim.tournament(["counter", "random"], 40, transcripts="whole.jsonl", **how)
    omi_sim.tournament(["counter", "random"], 10, out="run", per_hand="hands.parquet", **how)
    assert without_run(omi_sim.resume("run", 40)) == without_run(whole)
    assert cli_json("replay", "run", 33) == read_lines("whole.jsonl")[33]
    assert whole.command.endswith(f"--partner greedy --rules {ANNOUNCED} --games 40 --seed 1")


def test_a_broken_entrant_is_dropped_and_the_partner_stays():
    bad = write_bot("bad.py", "@strategy(compiled=False)\ndef bad(view):\n    return 99")
    how = {"rules": SHORT, "partner": "greedy", "seed": 1}
    result = omi_sim.tournament([bad, "counter", "random"], 10, on_fault="disqualify", **how)
    assert result.standings.equals(omi_sim.tournament(["counter", "random"], 10, **how).standings)
    with pytest.raises(BotError, match="bot 'bad' returned 99"):
        omi_sim.tournament("random", 2, rules=SHORT, partner=bad, on_fault="disqualify")


def test_a_duel_with_a_partner():
    report = cli_json("duel", "counter", "lowest", "--partner", "random", "--rules", "sri-lankan")
    assert (report["verdict"], report["partner"], len(report["standings"])) == (
        "higher",
        "random",
        2,
    )


def test_a_comparison_under_tokens_has_only_the_metrics_that_mean_something():
    result = omi_sim.compare(
        ["ties=once", "kapothi_tokens=9"], games=2000, rules="sri-lankan", seed=1
    )
    metrics = {*result.effects.metric, *result.panel.metric}
    assert not {"margin_in_tricks", "sweep_rate"} & metrics
    assert {"caller_win_rate", "tie_rate", "kapothi_rate", "margin"} <= metrics
    assert result.effects.paired.all()
    # The targets next to the one that it found are further from the base's length.
    matched = result.variants.query("variant == 'kapothi_tokens=9' and length_matched").iloc[0]
    base = result.hands / result.games

    def miss(target):
        rules = f"sri-lankan,kapothi_tokens=9,target={target}"
        games = omi_sim.tournament(games=10_000, rules=rules, seed=2)
        return abs(games.hands / games.games - base)

    assert min(range(matched.target - 1, matched.target + 2), key=miss) == matched.target


def test_rules_with_other_sides_compare_as_other_table_sizes_do():
    result = omi_sim.compare(["teams=2", "trumps=called", "sri-lankan"], games=400, seed=1)
    effects = result.effects.set_index("variant")
    assert effects.paired.groupby("variant").all().to_dict() == {
        "teams=2": False,
        "trumps=called": True,
        "sri-lankan": False,
    }
    win_rates = effects.query("metric == 'win_rate'")
    assert win_rates.difference.isna().equals(~win_rates.paired.astype(bool))
    assert "points_per_hand" not in set(effects.metric["sri-lankan"])
    assert set(result.answers.query("question == 'closeness'").metric) == {"suspense"}
    assert set(result.standings.query("variant == 'teams=2'").par) == {0.5}
    assert "another number of sides cannot be paired" in " ".join(
        result.to_text(detail=True).split()
    )
    assert "Hands as caller and as defender with trumps=called" in result.to_text(detail=True)


def test_a_player_learns_calls_and_partnership_play():
    result = omi_sim.train(
        "pupil.py", 120_000, rules=ANNOUNCED, games=2000, seed=1, against="greedy"
    )
    assert result.win_rate_low > 0.5
    assert result.to_dict()["engine_calls_for"] == ["greedy"]
    pupil = runpy.run_path("pupil.py")["pupil"]
    for suit, name in reference.SUITS.items():
        held = " ".join(rank + suit for rank in "AKQ") + (" 7D" if suit == "C" else " 7C")
        assert card_text(pupil(make_view(held, rules=ANNOUNCED))) == name


def test_a_comparison_trains_players_for_teams_and_for_the_rulebook():
    training = {"train": True, "trainings": 2, "budget": 2000, "length_match": False}
    result = omi_sim.compare("sri-lankan", games=200, **training)
    relearning = result.panel.set_index("metric").loc["relearning"]
    assert relearning.base == 0.5
    assert result.panel.value.notna().all()


def test_a_review_finds_bad_calls():
    source = """
        from omi_sim import find_strategy
        counter = find_strategy("counter")
        @strategy(calls=True)
        def clubber(view):
            return trump_call(CLUBS) if view.legal & TRUMP_CALLS else counter(view)
    """
    bot = write_bot("clubber.py", source)
    result = omi_sim.review(bot, 200, rules="sri-lankan", judge="counter", seed=1)
    worst, *others = result.kinds.itertuples()
    assert (worst.kind, worst.stage, worst.low > 0) == ("call", "trumps", True)
    assert not any(row.differences for row in others)
    assert "call, trumps" in result.to_html()
    position = result.positions.iloc[0]
    view = eval(position.make_view, {"make_view": make_view})
    assert card_text(omi_sim.find_strategy("counter")(view)) == position.better != position.card


def test_a_tuning_counts_the_wins_of_the_team():
    source = """
        @strategy
        def mood(view, takes=False):
            return lowest(view.beating or view.legal) if takes else lowest(view.legal)
    """
    result = omi_sim.tune(
        write_bot("mood.py", source), games=2000, rules="sri-lankan", seed=1, against="lowest"
    )
    assert (result.parameters, result.gain_low > 0.2) == ({"takes": True}, True)


def test_a_person_calls_trumps_after_seeing_only_the_first_cards():
    typed = "7C\n?\nh\n" + "\n".join([*reference.MOVES] * 20)
    shown = cli("play", "--rules", "sri-lankan,hands=1", "--seed", 3, typed=typed).stdout
    before, after = (len(re.findall("[♣♦♥♠]", x)) for x in re.findall("Yours:.*", shown)[:2])
    assert (before, after) == (4, 8)
    assert "The teams are you and counter#2, against counter#1 and counter#3." in " ".join(
        shown.split()
    )
    assert "is not a call: a trump suit must be called" in shown
    assert re.search(r"Hint: (clubs|diamonds|hearts|spades)\n.*You call hearts", shown, re.DOTALL)
    assert re.search(r"Trumps: hearts", shown)
    assert re.search(r"Tokens: \d to .*\. Tricks: \d to \d", shown)


def test_the_solver_has_room_for_an_announcement_in_its_longest_ending():
    rules = "players=2,deck=20,hand_size=10,draw=false,led_ace=high,score=tokens,target=10"
    rules += ",kapothi=announced"
    result = omi_sim.tournament(["pimc,worlds=4", "random"], 20, rules=rules, seed=1, quiet=True)
    assert result.standings.bot[0] == "pimc,worlds=4"


def test_five_bots_and_a_person_make_three_teams():
    done = cli("play", *["lowest"] * 5, "--rules", "teams=3", "--seed", 1, typed="q\n")
    assert "players=6" in done.stdout
