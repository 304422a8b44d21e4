"""This bot uses perfect-information Monte Carlo.

It shows the search API, and how to call another bot as a helper.
"""

import math

import numpy as np

from omi_sim import View, find_strategy, random_below, search, strategy
from omi_sim.cards import ACES, NO_CARD, below, contains, count, each, first, last, only, suit_of

counter = find_strategy("counter")

BATCH = 16  # the number of deals between checks of which cards are still worth trying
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


def best_of(cards: int, totals: np.ndarray) -> int:
    """Returns the card with the largest total."""
    best = first(cards)
    for card in each(cards):
        if totals[card] > totals[best]:
            best = card
    return best


def contenders(cards: int, totals: np.ndarray, gaps: np.ndarray, done: int, worlds: int) -> int:
    """Returns the cards that the remaining deals might still show to be the best."""
    best = best_of(cards, totals)
    for card in each(cards & ~only(best)):
        deviation = math.sqrt(gaps[best, card] / done)
        reach = deviation * (2 / math.sqrt(done) - 0.7 / math.sqrt(worlds))
        if (totals[best] - totals[card]) / done >= reach:
            cards ^= only(card)
    return cards


def head_start(view: View) -> int:
    """Returns twice the points that a trick with the most valuable card can swing."""
    rules, dearest = view.rules, 0
    for card in range(52):
        dearest = max(dearest, abs(rules.card_points[card]))
    return 2 * (abs(rules.trick_points) + rules.lost_trick_penalty + dearest)


@strategy
def pimc(view: View, worlds: int = 320) -> int:
    """Tries each card in up to `worlds` possible deals, and plays the best on average."""
    choices = search.distinct_cards(view)
    if count(choices) == 1:
        return first(choices)
    exact = search.exact_card(view)
    if exact != NO_CARD:
        return exact

    odds, points = ace_odds(view), np.zeros(52)
    totals, gaps = np.zeros(52), np.zeros((52, 52))  # gaps: squared differences, summed
    # The heuristic's card gets a head start, which decides when the deals say little.
    usual = counter(view)
    totals[last(choices & (below(usual) | only(usual)))] = head_start(view)
    for done in range(1, worlds + 1):
        # Every card is tried in the same deal, so the luck of that deal cancels out.
        world = plausible_world(view, odds)
        for card in each(choices):
            trial = search.copy(world)
            search.play(trial, card)
            search.rollout(trial, counter)
            points[card] = search.points(trial, view.seat)
        for card in each(choices):
            totals[card] += points[card]
            for other in each(choices):
                gaps[card, other] += (points[card] - points[other]) ** 2
        if done % BATCH == 0:
            choices = contenders(choices, totals, gaps, done, worlds)
            if count(choices) == 1:
                break
    return best_of(choices, totals)
