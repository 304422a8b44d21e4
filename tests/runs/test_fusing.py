"""The loop that is made for one long run plays the cards of the general one."""

import os
import uuid
from pathlib import Path

import pytest
from hypothesis import given, settings

import omi_sim
from omi_sim.engine.drivers import fused_hand, hand_loop
from omi_sim.engine.stepped_game import SteppedGame
from omi_sim.native.fusing import can_inline
from omi_sim.plugins.finding import find_bots
from omi_sim.plugins.loading import leave_scopes
from omi_sim.plugins.players import Player
from omi_sim.plugins.scoring import read_rules
from omi_sim.runs import schedule
from omi_sim.runs.plan import Options, Plan, StreamTarget, only_line_up
from omi_sim.runs.playing import matches
from omi_sim.runs.tasks import Chunk
from tests.helpers import ROOT, any_rules, read_lines, run_script, without_run, write_bot


def assert_same_games(bots, rules, blocks=12):
    bots, rules = tuple(find_bots(bots)), read_rules(rules)
    options = Options(streams={"transcripts": StreamTarget("")})
    loaded = matches.LoadedPlan(
        Plan("tournament", 1, rules, 999, bots, only_line_up(len(bots), rules), options)
    )
    general, fused = (Chunk(0, 0, blocks, flag).run(loaded) for flag in (False, True))
    leave_scopes()
    assert loaded.hand_entries[0, 0] != hand_loop(rules.as_view()).load().address
    expected = b"".join(general.streams["transcripts"])
    assert expected.count(b"\n") == blocks * rules.sides
    assert b"".join(fused.streams["transcripts"]) == expected
    assert {name: sums.to_json() for name, sums in fused.tally.items()} == {
        name: sums.to_json() for name, sums in general.tally.items()
    }


@settings(max_examples=12)
@given(any_rules())
def test_under_any_rules(rules):
    assert_same_games(["random", "greedy"], rules)


@pytest.mark.parametrize("rules", ["standard", "sri-lankan,kapothi=announced"])
def test_with_the_largest_bot_that_is_inlined(rules):
    assert_same_games(["random", "counter"], rules)


@pytest.mark.parametrize("rules", ["players=3", "players=5,leftover=aside"])
def test_where_the_stock_cannot_be_shared_evenly(rules):
    assert_same_games(["random"], rules)


def test_small_bots_are_inlined():
    assert all(can_inline(Player(bot).entry) for bot in find_bots(["random", "counter"]))


def test_with_a_scoring_plugin_and_every_sort_of_bot():
    plain = "@strategy(compiled=False)\ndef plain(view):\n    return highest(view.legal)"
    drawing = """
        import random
        @strategy
        def drawing(view, share=0.5):
            return lowest(view.legal) if random.random() < share else highest(view.legal)
    """
    bots = [write_bot("plain.py", plain), write_bot("drawing.py", drawing), "expert", "random"]
    assert_same_games(bots, f"{ROOT}/examples/catch_up.py,trumps=spades")


def test_a_shift_that_the_rules_make_too_long_stays_the_processors():
    source = """
        @strategy
        def shifty(view):
            is_odd = (view.held >> view.rules.target ^ 3 << view.rules.sweep_bonus >> 36) & 1
            return lowest(view.legal) if is_odd else highest(view.legal)
    """
    assert_same_games([write_bot("shifty.py", source), "random"], "target=130")


def test_so_does_one_in_a_loop_that_llvm_makes_of_vectors():
    source = """
        @strategy
        def shifty(view):
            bits = 0
            for step in range(view.rules.deck):
                bits += view.held >> step * view.rules.players & 1
            return lowest(view.legal) if bits & 1 else highest(view.legal)
    """
    assert_same_games([write_bot("shifty.py", source)], "target=100")


def test_bots_that_are_loaded_later_link_to_nothing_that_it_has_changed():
    source = """
        import numpy as np
        WORTH = np.arange(52) * {}
        @strategy
        def sorter(view):
            return sorted([card for card in each(view.legal)], key=lambda card: WORTH[card])[0]
    """
    for sign in (1, -1):
        assert_same_games([write_bot(f"{sign}/sorter.py", source.format(sign))], "target=100")


def test_a_loop_that_plays_otherwise_is_not_used(monkeypatch):
    def under_other_rules(_, bots):
        return fused_hand(SteppedGame(read_rules("double-aces")).arena, bots)

    monkeypatch.setattr(matches, "fused_hand", under_other_rules)
    rules = read_rules("standard")
    loaded = matches.LoadedPlan(
        Plan("tournament", 1, rules, 99, (*find_bots("random"),), only_line_up(1, rules))
    )
    general, fused = (Chunk(0, 0, 9, flag).run(loaded).tally for flag in (False, True))
    assert fused["0/entrants"].to_json() == general["0/entrants"].to_json()


# Python runs this as each process starts. In a worker, it notes the games given to a fused loop.
WATCHER = """
import json, sys

if any("worker" in word for word in sys.orig_argv[5:]):
    from omi_sim.engine.drivers import hand_loop
    from omi_sim.engine.seats import Occupant
    from omi_sim.engine.state import Arena
    from omi_sim.records import overlay
    from omi_sim.runs.playing import matches

    def play_blocks(arenas, occupants, seating, blocks, *rest, play=matches.play_blocks):
        is_trial = blocks.with_cards.all()  # of a new loop, which may then be thrown away
        general = hand_loop(overlay(Arena, arenas).state.rules).load().address
        if blocks.hand_entry != general and not is_trial:
            games = [seating.sides * (blocks.start + n) for n in (0, len(blocks.with_cards))]
            slips = any(Occupant(*row).wrapped for row in occupants)
            with open("fused.jsonl", "a") as file:
                print(json.dumps({"games": games, "slips": slips}), file=file)
        return play(arenas, occupants, seating, blocks, *rest)

    matches.play_blocks = play_blocks
"""


@pytest.fixture(scope="module")
def watched_workers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("watcher")
    (folder / "sitecustomize.py").write_text(WATCHER)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", f"{folder}{os.pathsep}{ROOT}")
        yield


@pytest.fixture
def general_then_fused(watched_workers, monkeypatch):
    """Returns a function that plays a run both ways. It gives the result and the fused games."""

    def both_ways(run):
        general = run()
        assert not Path("fused.jsonl").exists()
        monkeypatch.setattr(schedule, "_HANDS_THAT_REPAY_FUSING", 0)
        assert run() == general
        return general, read_lines("fused.jsonl")

    return both_ways


def test_a_comparison_with_slipping_players_is_the_same(general_then_fused):
    def compare():
        small = {"bots": ["lowest", "random"], "skill": ["lowest", "random"], "length_match": False}
        return without_run(omi_sim.compare("penalty", games=400, seed=1, **small))

    _, fused = general_then_fused(compare)
    assert any(note["slips"] for note in fused)


@pytest.mark.parametrize(
    "line",
    [
        "return lowest(view.unseen)",
        "return view.scores[view.plays]",
        "while view.legal: view.memory[0] += 1",
    ],
)
def test_a_fault_is_named_just_the_same(line, general_then_fused):
    source = f"""
        @strategy
        def bad(view):
            if view.plays == 30 and view.hand_number == 2 and view.held % 20011 == 2:
                {line}
            return lowest(view.legal)
    """
    write_bot("bad.py", source)

    def fault():
        with pytest.raises(omi_sim.BotError) as caught:
            omi_sim.tournament([Path("bad.py"), "random"], 10**5, seed=3, jobs=1, move_timeout=0.3)
        return str(caught.value), caught.value.game

    (_, game), fused = general_then_fused(fault)
    assert game > 2000  # past the first chunks, and the trial that the general loop plays too
    assert any(game in range(*note["games"]) for note in fused)


def test_a_loop_that_cannot_be_built_falls_back_on_the_general_one(monkeypatch):
    def fail(*_):
        raise RuntimeError("LLVM IR parsing error")

    monkeypatch.setattr(matches, "fused_hand", fail)
    rules = read_rules("standard")
    plan = Plan("tournament", 1, rules, 99, (*find_bots("random"),), only_line_up(1, rules))
    loaded = matches.LoadedPlan(plan)
    general, fused = (Chunk(0, 0, 9, flag).run(loaded).tally for flag in (False, True))
    assert loaded.hand_entries[0, 0] == hand_loop(rules.as_view()).load().address
    assert fused["0/entrants"].to_json() == general["0/entrants"].to_json()


def test_a_cached_loop_plays_the_same_in_another_process():
    source = """
        from omi_sim.native import fusing
        from tests.runs.test_fusing import assert_same_games

        fusing._built = None
        assert_same_games(["new.py", "random"], "target=110")
    """
    mark = uuid.uuid4().int >> 68  # so that this process compiles the bot, and the next loads it
    bot = f"@strategy\ndef new(view): return lowest(view.legal) if view.plays < {mark} else 0"
    write_bot("new.py", bot)
    assert_same_games(["new.py", "random"], "target=110")
    run_script(source, PYTHONPATH=str(ROOT))
