"""This bot uses perfect-information Monte Carlo.

It shows the search API, and how to call another bot as a helper.
"""

import math

import numpy as np

from omi_sim import View, find_strategy, random_below, search, strategy
from omi_sim.cards import (
    ACES,
    CALLS,
    NO_CARD,
    below,
    contains,
    each,
    each_move,
    last,
    only,
    suit_of,
)

counter = find_strategy("counter")

MOVES = 58  # cards and calls
BATCH = 16  # the number of deals between checks of which moves are still worth trying
MOST_TRIES = 12  # the most tries to find a deal in which the aces lie plausibly


def ace_odds(view: View) -> np.ndarray:
    """Returns, by [seat, suit], how readily to accept a deal in which that seat has that ace.

    The row of the bot's own seat stands for the stock.

    Players keep an ace until they can follow suit with it. So a seat is likelier to hold one the
    more cards it has taken in since it last played to that suit.
    """
    players, hand_size = view.players, view.rules.hand_size
    draws = (
        (view.rules.deck - players * hand_size - view.stock) / players if view.rules.draw else 0.0
    )
    taken_in, holds = np.full((players, 4), hand_size + draws), np.full(players, hand_size + draws)
    for play in range(view.plays):
        seat, position = view.history_seat[play], play % players
        holds[seat] -= 1
        if position:
            led_suit = suit_of(view.history_card[play - position])
            taken_in[seat, led_suit] = max(0.0, draws - play // players)
    odds = np.empty((players, 4))
    for suit in range(4):
        likeliest = 1.0 if view.stock else 0.0
        for seat in range(players):
            odds[seat, suit] = (taken_in[seat, suit] + 0.4) / max(holds[seat], 1.0)
            likeliest = max(likeliest, odds[seat, suit] * (seat != view.seat))
        odds[view.seat, suit] = 1.0
        for seat in range(players):
            odds[seat, suit] /= likeliest
    return odds


def plausible_world(view: View, odds: np.ndarray) -> search.World:
    """Samples a possible world, and prefers those in which the aces lie plausibly."""
    for _ in range(MOST_TRIES):
        world, chance = search.sample_world(view), 1.0
        for ace in each(view.unseen & ACES):
            holder = view.seat
            for seat in range(view.players):
                if contains(search.held(world, seat), ace):
                    holder = seat
            chance *= odds[holder, suit_of(ace)]
        if random_below(view, 1000) < 1000 * chance:
            break
    return world


def best_of(moves: int, totals: np.ndarray) -> int:
    """Returns the move with the largest total."""
    best = NO_CARD
    for move in each_move(moves):
        if best == NO_CARD or totals[move] > totals[best]:
            best = move
    return best


def contenders(moves: int, totals: np.ndarray, gaps: np.ndarray, done: int, worlds: int) -> int:
    """Returns the moves that the remaining deals might still show to be the best."""
    best = best_of(moves, totals)
    for move in each_move(moves & ~only(best)):
        deviation = math.sqrt(gaps[best, move] / done)
        reach = deviation * (2 / math.sqrt(done) - 0.7 / math.sqrt(worlds))
        if (totals[best] - totals[move]) / done >= reach:
            moves ^= only(move)
    return moves


def gain(view: View, world: search.World) -> int:
    """Returns its side's score: under tokens, minus the other side's, so that a loss is no tie."""
    theirs = search.points(world, 1 - view.side) if view.rules.tokens else 0
    return search.points(world, view.side) - theirs


def head_start(view: View) -> int:
    """Returns twice the points that a trick with the most valuable card can swing."""
    rules, dearest = view.rules, 0
    if rules.tokens:
        return rules.defender_tokens
    for card in range(52):
        dearest = max(dearest, abs(rules.card_points[card]))
    return 2 * (abs(rules.trick_points) + rules.lost_trick_penalty + dearest)


@strategy(calls=True)
def pimc(view: View, worlds: int = 320) -> int:
    """Tries each card or call in up to `worlds` possible deals, and makes the best on average."""
    choices, points = search.distinct_cards(view), np.zeros(MOVES)
    if choices & choices - 1 == 0:  # there is only one
        return best_of(choices, points)
    exact = search.exact_card(view)
    if exact != NO_CARD:
        return exact
    odds = ace_odds(view)
    totals, gaps = np.zeros(MOVES), np.zeros((MOVES, MOVES))  # gaps: squared differences, summed
    # The heuristic's move gets a head start, which decides when the deals say little.
    usual = counter(view)
    totals[usual if choices & CALLS else last(choices & (below(usual) | only(usual)))] = head_start(
        view
    )
    for done in range(1, worlds + 1):
        # Every move is tried in the same deal, so the luck of that deal cancels out.
        world = plausible_world(view, odds)
        for move in each_move(choices):
            trial = search.copy(world)
            search.play(trial, move)
            search.rollout(trial, counter)
            points[move] = gain(view, trial)
        for move in each_move(choices):
            totals[move] += points[move]
            for other in each_move(choices):
                gaps[move, other] += (points[move] - points[other]) ** 2
        if done % BATCH == 0:
            choices = contenders(choices, totals, gaps, done, worlds)
            if choices & choices - 1 == 0:
                break
    return best_of(choices, totals)
