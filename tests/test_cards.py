import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from omi_sim import InputError, bits, cards
from omi_sim.native import compiling as compiling

card_sets = st.sets(st.integers(0, 51))
words = st.integers(-(2**63), 2**63 - 1)


def as_mask(members):
    return sum(1 << card for card in members)


def facts(mask, card):
    suit, rank = cards.suit_of(card), cards.rank_of(card)
    return (
        [cards.count(mask), cards.lowest(mask), cards.highest(mask), suit, rank],
        [cards.in_suit(mask, suit), cards.of_rank(mask, rank), cards.only(card)],
        [cards.above(card), cards.below(card), int(cards.contains(mask, card))],
        [cards.first(mask), cards.last(mask)],
        list(cards.each(mask)),
    )


compiled_facts = numba.njit(facts)


@pytest.mark.parametrize("function", [facts, compiled_facts], ids=["uncompiled", "compiled"])
@given(card_sets, st.integers(-1, 51))
def test_helpers_agree_with_lists(function, members, card):
    by_rank = sorted(members, key=lambda member: (member % 13, member // 13)) or [-1]
    suit, rank = divmod(card, 13) if card >= 0 else (-1, -1)
    suited = [other for other in range(52) if other // 13 == suit]
    assert function(as_mask(members), card) == (
        [len(members), by_rank[0], by_rank[-1], suit, rank],
        [
            as_mask(members & set(suited)),
            as_mask(member for member in members if member % 13 == rank),
            as_mask([card] if card >= 0 else []),
        ],
        [
            as_mask(other for other in suited if other > card),
            as_mask(other for other in suited if other < card),
            int(card in members),
        ],
        [min(members, default=-1), max(members, default=-1)],
        sorted(members),
    )


@given(words, st.integers(-1, 51))
def test_any_integer_as_a_set_reads_the_same_compiled_or_not(word, card):
    assert compiled_facts(word, card) == facts(word, card)


def word_facts(a, b):
    return bits.multiply_high(a, b), bits.shift_right(a, 7), bits.count_bits(a), bits.highest_bit(a)


compiled_word_facts = numba.njit(word_facts)
compiled_nth_bit = numba.njit(lambda word, n: bits.nth_bit(word, n))


@given(words, words)
def test_word_instructions_match_their_uncompiled_forms(a, b):
    assert compiled_word_facts(a, b) == word_facts(a, b)


@given(card_sets)
def test_nth_bit_counts_from_the_lowest(members):
    for nth_bit in (bits.nth_bit, compiled_nth_bit):
        assert [nth_bit(as_mask(members), n) for n in range(len(members))] == sorted(members)


compiled_keep_members = numba.njit(lambda rows, word: bits.keep_members(rows[0].deck, word))


@given(st.permutations(range(52)), card_sets)
def test_keep_members_keeps_their_order_and_writes_nothing_else(deck, members):
    layout = np.dtype([("deck", np.int8, 52), ("after", np.int8, 12)])
    rows, uncompiled = np.array([(deck, [-1] * 12)], layout), list(deck)
    compiled_keep_members(rows, as_mask(members))
    bits.keep_members(uncompiled, as_mask(members))
    for result in (uncompiled, rows[0]["deck"].tolist()):
        assert result[: len(members)] == [card for card in deck if card in members]
        assert set(result) <= set(deck)
    assert rows[0]["after"].tolist() == [-1] * 12


@pytest.mark.parametrize(
    ("text", "card"), [("2C", 0), ("AH", 38), ("10d", 21), ("A♥", 38), ("a♥️", 38), ("AS", 51)]
)
def test_cards_as_people_write_them(text, card):
    assert cards.parse_card(text) == card


@given(card_sets)
def test_text_round_trip(members):
    assert cards.parse_cards(cards.cards_text(as_mask(members))) == as_mask(members)


@pytest.mark.parametrize("text", ["1H", "AX", "A", "AH AH"])
def test_bad_card_text(text):
    with pytest.raises(InputError, match=text[:2]):
        cards.parse_cards(text)


@pytest.mark.parametrize("kind", [np.int8, np.uint8, np.int16, np.int32, np.uint64, np.asarray])
def test_a_card_may_be_a_numpy_integer_of_any_width(kind):
    mask = cards.ALL_CARDS // 3
    for card in range(52):
        assert facts(mask, kind(card)) == facts(mask, card)
        assert cards.card_text(kind(card)) == cards.card_text(card)
        assert cards.in_suit(mask, kind(card // 13)) == cards.in_suit(mask, card // 13)
        assert cards.of_rank(mask, kind(card % 13)) == cards.of_rank(mask, card % 13)
        assert facts(kind(card), 0) == facts(card, 0)


@pytest.mark.parametrize("kind", [np.uint8, np.uint64])
def test_a_card_may_be_a_numpy_integer_in_compiled_code(kind):
    for card in range(52):
        assert compiled_facts(kind(card + 99), kind(card)) == facts(card + 99, card)
