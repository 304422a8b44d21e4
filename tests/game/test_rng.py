import numpy as np
import pytest
from numba import njit
from scipy import stats

from omi_sim.game import rng
from omi_sim.native import compiling as compiling

SHUFFLES = 400_000


@njit
def many_decks(key, count):
    decks = np.zeros((count, 52), np.int8)
    for index in range(count):
        rng.shuffle_deck(decks[index], rng.subkey(key, index))
    return decks


@pytest.fixture(scope="module")
def decks():
    return many_decks(0, SHUFFLES).astype(np.int64)


def test_scramble_is_splitmix64():
    assert rng._scramble(0) % 2**64 == 0xE220A8397B1DCDAF  # its known first output for seed 0


def test_uncompiled_code_deals_the_same_cards(decks):
    for index in range(20):
        deck = [0] * 52
        rng.shuffle_deck(deck, rng.subkey(0, index))
        assert deck == decks[index].tolist()


def test_every_deck_has_every_card(decks):
    assert (np.sort(decks) == np.arange(52)).all()


def test_every_card_is_equally_likely_in_every_place(decks):
    counts = np.bincount((decks * 52 + np.arange(52)).ravel())
    # Rows and columns of a permutation's counts are fixed, which scales the statistic.
    statistic = stats.chisquare(counts).statistic * 51 / 52
    assert 0.001 < stats.chi2.sf(statistic, 51 * 51) < 0.999


@pytest.mark.parametrize("first", [0, 2, 3, 24, 50])
def test_neighbouring_cards_are_independent(decks, first):
    counts = np.bincount(decks[:, first] * 52 + decks[:, first + 1], minlength=52 * 52)
    assert stats.chisquare(counts.reshape(52, 52)[~np.eye(52, dtype=bool)]).pvalue > 0.001


def test_cards_placed_by_one_random_word_come_in_every_order(decks):
    orders = np.argsort(np.argsort(decks)[:, 48:52]) @ [64, 16, 4, 1]
    _, counts = np.unique(orders, return_counts=True)
    assert len(counts) == 24
    assert stats.chisquare(counts).pvalue > 0.001


def test_consecutive_decks_are_independent(decks):
    assert stats.chisquare(np.bincount(decks[:-1, 0] * 52 + decks[1:, 0])).pvalue > 0.001


@pytest.mark.parametrize("players", [2, 3, 5, 6])
def test_first_dealer_is_uniform(players):
    dealers = [rng.first_dealer_of(rng.subkey(7, game), players) for game in range(6000)]
    assert stats.chisquare(np.bincount(dealers, minlength=players)).pvalue > 0.001
