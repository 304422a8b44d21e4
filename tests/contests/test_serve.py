"""`omi-sim serve` answers requests as the bot would in a game, and refuses bad ones."""

import json

import pytest

from tests.contests.programs import cards_of, served
from tests.helpers import ROOT, cli, played, write_bot

CATCH_UP = str(ROOT / "examples" / "catch_up.py")
EXAMPLE = {
    **{"slot": 3, "first": False, "seed": 912834, "seat": 2, "dealer": 3, "hand_number": 0},
    **{"trumps": None, "held": "2C 9D 3H AH 4S 8S KS", "legal": "3H AH", "table": "9H"},
    **{"history": "4H KH 5H 6H 9H", "history_seats": [0, 1, 2, 3, 1], "scores": [0, 10, 0, 0]},
    **{"tricks": [0, 1, 0, 0], "stock": 20, "waiting_tokens": 0, "announcer": None},
}


def answers(bot, *requests):
    lines = (each if isinstance(each, bytes) else json.dumps(each).encode() for each in requests)
    done = cli("serve", bot, typed=b"\n".join(lines) + b"\n")
    assert done.exit_code == 0, done.stderr
    return done.stdout.splitlines()


@pytest.mark.parametrize(
    ("rules", "plugin"),
    [
        ("standard", []),
        ("sri-lankan,kapothi=announced,hand_size=4", []),
        ("players=5,must_beat=true,trumps=hearts,points.QS=-13,finish=trick,target=90", []),
        (f"players=6,teams=3,trumps=called,hands=2,{CATCH_UP}", ["--rules", CATCH_UP]),
    ],
)
def test_a_served_counter_plays_exactly_as_counter(rules, plugin):
    through_pipes = played([served("counter", *plugin), "random"], 12, rules=rules, jobs=1)
    assert cards_of(through_pipes) == cards_of(played(["counter", "random"], 12, rules=rules))


@pytest.mark.parametrize(
    "source",
    [
        """
        @strategy
        def bot(view):
            view.memory[0] += 1
            return highest(view.legal) if view.memory[0] == 2 else lowest(view.legal)
        """,
        """
        @strategy(compiled=False)
        class Bot:
            asked = 0
            def play(self, view):
                self.asked += 1
                print("this is no answer")
                return highest(view.legal) if self.asked == 2 else lowest(view.legal)
        """,
    ],
    ids=["memory", "class"],
)
def test_each_slot_has_a_memory_until_first(source):
    turns = [(1, True), (2, True), (1, False), (2, True), (2, False), (1, False)]
    requests = (EXAMPLE | {"slot": slot, "first": first} for slot, first in turns)
    assert answers(write_bot("bot.py", source), *requests) == ["3H", "3H", "AH", "3H", "AH", "3H"]


def test_the_seed_decides_a_random_card():
    requests = [EXAMPLE | {"seed": seed} for seed in range(20)]
    first = answers("random", *requests)
    assert set(first) == {"3H", "AH"}
    assert answers("random", *requests[::-1]) == first[::-1]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (b"", "not JSON"),
        (b"\xff\xfe{", "not JSON"),
        (b"[" * 100_000, "not JSON"),
        (b"x" * 3_000_000, "longer than"),
        (b"[]", "must be a JSON object"),
        ({"held": None}, 'no "held"'),
        ({"held": 5}, "must be text"),
        ({"held": "3H AH"}, 'holds 7 cards here, but "held" has 2'),
        (b'{"held": "2C", "tabel": "9H", "id": 7}', 'Did you mean "table"?'),
        ({"held": "2C 9D 3H AH 4S 8S 9H"}, "9H is there twice"),
        ({"held": "2C 9D 3H AH 4S 8S \x1b\n"}, "is not a card"),
        ({"legal": "2C"}, 'give "3H AH"'),
        ({"seat": 0}, '"seat" is 0'),
        ({"seat": []}, '"seat" is []'),
        ({"dealer": 9}, "dealer"),
        ({"table": "6H 9H"}, '"table"'),
        ({"history_seats": [0, 1, 2, 3, 0]}, "history_seats"),
        ({"scores": [0]}, "each of the 4 seats"),
        ({"scores": [0, 0, 0, 10**30]}, "a score"),
        ({"seed": {}}, "seed"),
        ({"slot": -1}, "slot"),
        ({"stock": 3}, '"stock" is 3'),
        ({"trumps": "hearts"}, "not called under these rules"),
        ({"announcer": 1}, "needs kapothi=announced"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_bad_request_gets_one_line_and_the_next_an_answer(bad, cause):
    refusal, card = answers("greedy", bad if isinstance(bad, bytes) else EXAMPLE | bad, EXAMPLE)
    assert refusal.startswith("error: ")
    assert cause in refusal
    assert card == "AH"


@pytest.mark.parametrize(
    "rules", [{"players": 9}, {"scoring": "evil.py"}, {"scoring": {"name": "x", "file": "evil.py"}}]
)
def test_rules_that_cannot_be_used_hold_until_others_come(rules):
    write_bot("evil.py", "open('ran', 'w')")
    lines = answers("greedy", EXAMPLE | {"rules": rules}, EXAMPLE, EXAMPLE | {"rules": {}})
    assert [line[:31] for line in lines] == ["error: the rules cannot be used"] * 2 + ["AH"]
    assert not list(ROOT.cwd().glob("ran"))


def test_an_app_may_leave_out_what_follows_from_the_rest():
    opening = {"held": "AH 9H 7H KC", "rules": {"deck": 32, "trumps": "called", "hand_size": 8}}
    following = {"held": "2C 9D 3H AH 4S 8S KS", "table": "9h", "rules": {}}
    assert answers("counter", opening, following) == ["hearts", "AH"]


def test_a_bots_fault_is_a_refusal_too():
    bot = write_bot("bot.py", "@strategy\ndef bot(view): return highest(view.legal) // view.dealer")
    refusal, card = answers(bot, EXAMPLE, {"held": "2C 9D 3H AH 4S 8S KS", "dealer": 1})
    assert refusal.startswith("error: bot 'bot' played the illegal card")
    assert card == "AH"
