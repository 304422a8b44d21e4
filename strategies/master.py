"""This bot adds search to a learned player. It shows how to build on one.

It starts from `expert`'s move, and measures what each other move would gain over it, in chances of
winning the game. The measurements are noisy, so it weighs them against `expert`'s own ratings. It
stops trying a move once more trials are unlikely to change its choice.
"""

import math

import numpy as np

from omi_sim import View, find_strategy, search, strategy
from omi_sim.cards import CALLS, NO_CARD, count, each_move, only

expert = find_strategy("expert")
PLAYER = search.learned_player("expert")
SRI_LANKAN = (
    "players=4,hand_size=8,draw=false,led_ace=high,target=10,deck=32,trumps=called,teams=2,"
    "score=tokens"
)
MOVES = 58  # cards and calls
DEALS = 24  # that are drawn from one belief, before a new one is started
USUAL_NOISE = 0.1  # the standard deviation of a gain from deal to deal, until it is measured
# Simulating one card must be expected to add at least this much to the chance of winning.
COST = 1.2e-7


@strategy(learned=[*(f"players={players}" for players in range(2, 7)), SRI_LANKAN], calls=True)
def master(view: View, budget: float = 1.0) -> int:
    """Searches on top of expert for the best chance of winning, and reads the others' cards."""
    if budget < 0:
        raise ValueError("budget is a multiple of the usual thinking time, from 0 up")
    solved = search.exact_card(view)
    if solved != NO_CARD:
        return solved
    usual: int = expert(view)
    candidates = search.distinct_cards(view) & ~only(usual)
    if budget == 0 or not candidates or is_impossible(view):
        return usual
    ratings, left = search.ratings(view, PLAYER), cards_left(view)
    # The ratings weigh as much as this many deals. Early in a hand, the trials are mostly noise.
    prior_deals = max((left * left / 50) ** 2, 10.0)
    # A move takes longer to rate under teams. A two-player game is short, and so has time to spare.
    deal_cost = COST * (left + 8) * (3 if view.rules.teams else 0.6 if view.players == 2 else 1)
    deals, sums, squares = np.zeros(MOVES), np.zeros(MOVES), np.zeros(MOVES)
    gains, errors = np.zeros(MOVES), np.zeros(MOVES)
    while True:
        for move in each_move(candidates):
            noise = math.sqrt((squares[move] + 8 * USUAL_NOISE**2) / (deals[move] + 8))
            expected = (
                -noise * math.sqrt(prior_deals) * expected_deficit(ratings[usual] - ratings[move])
            )
            gains[move] = (sums[move] + expected) / (deals[move] + prior_deals)
            errors[move] = noise / math.sqrt(deals[move] + prior_deals)
        for move in each_move(candidates):
            price = (deals[move] + prior_deals) * deal_cost  # of doubling the evidence
            if regret(gains, errors[move], move) * budget**2 < price:
                candidates ^= only(move)
        if not candidates:
            return int(gains.argmax()) if gains.max() > 0 else usual
        found = sample_gains(view, usual, candidates)
        for move in each_move(candidates):
            deals[move] += DEALS
            sums[move] += found[move]
            squares[move] += found[move] ** 2  # of a sum, since one belief's deals are alike


def is_impossible(view: View) -> bool:
    """Tells whether no deal could fit a view, since its seat holds too few or too many cards."""
    due = view.rules.hand_size - view.plays // view.players
    return not view.rules.draw and view.legal & CALLS == 0 and count(view.held) != due


def cards_left(view: View) -> int:
    """Returns how many cards are still to be played in this hand."""
    # The seat that calls trumps has not been dealt all of its cards yet.
    held = count(view.held) if view.plays else view.rules.hand_size
    return held * view.players - view.position + view.stock


def expected_deficit(rating_gap: float) -> float:
    """Returns how many standard deviations worse a lower-rated move is expected to be."""
    return 3 * rating_gap / (rating_gap + 10) if rating_gap < math.inf else 3.0


def regret(gains: np.ndarray, error: float, move: int) -> float:
    """Approximates the expected loss from ranking a move wrongly against the best of the others."""
    best = 0.0
    for other in range(MOVES):
        if other != move:
            best = max(best, gains[other])
    z = abs(gains[move] - best) / error
    return error * math.exp(-z * (1.25 + 0.4 * z))


def sample_gains(view: View, usual: int, candidates: int) -> np.ndarray:
    """Returns what each candidate gains over the usual move, summed over some likely deals."""
    belief, sums = search.new_belief(view), np.zeros(MOVES)
    for _ in range(DEALS):
        world = search.sample_by(belief, plays_like_expert, 6)
        to_beat = chance_after(view, world, usual)
        for move in each_move(candidates):
            sums[move] += chance_after(view, world, move) - to_beat
    return sums


def plays_like_expert(view: View, move: int) -> float:
    return search.likelihood(view, move, PLAYER)


def chance_after(view: View, world: search.World, move: int) -> float:
    trial = search.copy(world)
    search.play(trial, move)
    search.rollout(trial, expert)
    return search.win_chance(trial, view.seat, PLAYER)
