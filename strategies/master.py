"""This bot adds search to a learned player. It shows how to build on one."""

import math

import numpy as np

from omi_sim import View, find_strategy, search, strategy
from omi_sim.cards import NO_CARD, each_move, only

expert = find_strategy("expert")
PLAYER = search.learned_player("expert")
MOVES = 58  # cards and calls
BATCH = 16


def plays_like_expert(view: View, move: int) -> float:
    return search.likelihood(view, move, PLAYER)


@strategy(calls=True)
def master(
    view: View,
    deals: int = 300,
    steps: int = 4,
    window: float = 5.0,
    z: float = 1.0,
    stock: int = 99,
    exact: int = 0,
) -> int:
    """Searches."""
    usual = expert(view)
    if view.stock > stock:
        return usual
    solved = search.exact_card(view)
    if solved != NO_CARD:
        return solved
    ratings, rivals = search.ratings(view, PLAYER), 0
    for move in each_move(view.legal & ~only(usual)):
        if ratings[move] > ratings[usual] - window:
            rivals |= only(move)
    if not rivals:
        return usual
    belief, gains, squares = search.new_belief(view), np.zeros(MOVES), np.zeros(MOVES)
    for done in range(1, deals + 1):
        world = search.sample_by(belief, plays_like_expert, steps)
        base = chance_after(view, world, usual)
        for move in each_move(rivals):
            gain = chance_after(view, world, move) - base
            gains[move] += gain
            squares[move] += gain * gain
        if done % BATCH == 0:
            for move in each_move(rivals):
                if gains[move] <= math.sqrt(squares[move]) * (-1.2 + 2.0 * done / deals):
                    rivals ^= only(move)
            if not rivals:
                break
    best, most = usual, 0.0
    for move in each_move(rivals):
        sure = gains[move] - z * math.sqrt(squares[move])
        if sure > most:
            best, most = move, sure
    return best


def chance_after(view: View, world: search.World, move: int) -> float:
    trial = search.copy(world)
    search.play(trial, move)
    search.rollout(trial, expert)
    return search.win_chance(trial, view.seat, PLAYER)
