"""This bot uses information-set Monte Carlo tree search: it grows one tree over many deals.

One deal's luck is far larger than the difference between two moves. So each deal is used for one
descent under every move still in the running, and the worst moves drop out as the search goes on.
Below the root, every seat chooses by an upper confidence bound on its own side's gain.
"""

import math
from typing import NamedTuple

import numpy as np

from omi_sim import View, find_strategy, search, strategy
from omi_sim.cards import CALLS, NO_CARD, below, each_move, last, only

counter = find_strategy("counter")

ROOT = 0
MOVES = 58  # cards and calls
RIPE = 30  # visits after which a node gets children; until then `counter` plays on from it
TRUST = 20.0  # the prior belief that `counter`'s move is the best, counted in visits


class Tree(NamedTuple):
    """A node is a move played after its parent's. It keeps count for the seat that played it."""

    children: np.ndarray  # [node, move]; 0 for none yet
    visits: np.ndarray
    chances: np.ndarray  # visits to its parent in deals that allowed the move
    gains: np.ndarray  # points above the seat's `usual`, summed
    usual: np.ndarray  # [seat]: its mean points over all descents
    path: np.ndarray  # [depth]: the node and the seat, in the current descent
    size: np.ndarray
    stake: float


def new_tree(nodes: int, stake: float) -> Tree:
    """Returns a tree that has only its root, and room for this many nodes."""
    counts = np.zeros(nodes), np.zeros(nodes), np.zeros(nodes)
    children, path = np.zeros((nodes, MOVES), np.int32), np.zeros((MOVES, 2), np.int64)
    size = np.ones(1, np.int64)
    return Tree(children, counts[0], counts[1], counts[2], np.zeros(6), path, size, stake)


def child(tree: Tree, node: int, move: int) -> int:
    """Returns the child of a node for a move, and adds it if it is new."""
    if tree.children[node, move] == 0:
        tree.children[node, move] = tree.size[0]
        tree.size[0] += 1
    return int(tree.children[node, move])


def stake_in(view: View) -> float:
    """Returns the points that an ordinary choice can swing: 10 under the standard rules."""
    rules, dearest = view.rules, 0
    if rules.tokens:
        return max(rules.caller_tokens + rules.defender_tokens, 1) / 7
    for card in range(52):
        dearest = max(dearest, abs(rules.card_points[card]))
    return max(abs(rules.trick_points) + rules.lost_trick_penalty + dearest, 1) / 3.5


def gain(view: View, world: search.World, seat: int) -> int:
    """Returns what a seat's side has scored: under tokens, minus what the other side has."""
    theirs = search.points(world, seat ^ 1) if view.rules.tokens else 0
    return search.points(world, seat) - theirs


def count(moves: int) -> int:
    """Counts a set's cards and calls."""
    total = 0
    for _ in each_move(moves):
        total += 1
    return total


def select(tree: Tree, node: int, view: View) -> int:
    """Returns the move with the highest bound, among those that this deal allows."""
    best = expected = counter(view)
    best_bound = -math.inf
    for move in each_move(search.distinct_cards(view) | only(expected)):
        option = child(tree, node, move)
        tree.chances[option] += 1
        leeway = math.sqrt(tree.chances[option]) - TRUST * (move != expected)
        bound = (tree.gains[option] + tree.stake * leeway) / (tree.visits[option] + TRUST)
        if bound > best_bound:
            best, best_bound = move, bound
    return int(best)


def descend(tree: Tree, world: search.World, move: int) -> int:
    """Plays `move` and on down the tree, noting the path. Returns its length."""
    node, depth = ROOT, 0
    while True:
        node = child(tree, node, move)
        tree.path[depth, 0], tree.path[depth, 1] = node, search.seat_to_play(world)
        depth += 1
        search.play(world, move)
        is_full = tree.size[0] + 52 > len(tree.visits)
        if search.is_over(world) or tree.visits[node] < RIPE or is_full:
            return depth
        move = select(tree, node, search.view_of(world))


def back_up(tree: Tree, view: View, world: search.World, depth: int) -> None:
    """Credits each node of the path with its seat's gain."""
    tree.visits[ROOT] += 1
    for step in range(depth):
        node, seat = tree.path[step, 0], tree.path[step, 1]
        tree.visits[node] += 1
        # The root's moves share their deals, so their plain sums compare fairly.
        tree.gains[node] += gain(view, world, seat) - (tree.usual[seat] if step else 0.0)


def extreme(tree: Tree, moves: int, sign: int) -> int:
    """Returns the root's best move, or with a sign of -1 its worst."""
    best, most = NO_CARD, -math.inf
    for move in each_move(moves):
        worth = sign * tree.gains[child(tree, ROOT, move)]
        if worth > most:
            best, most = move, worth
    return best


@strategy(calls=True)
def ismcts(view: View, iterations: int = 300) -> int:
    """Grows a search tree over many possible deals, with `counter` playing each line out."""
    running = search.distinct_cards(view)
    choices = count(running)
    if choices == 1:
        return last(running)
    exact = search.exact_card(view)
    if exact != NO_CARD:
        return exact

    tree = new_tree(128 + max(iterations, 0), stake_in(view))
    # The heuristic's move gets a head start, which decides when the deals say little.
    usual = counter(view)
    usual = usual if running & CALLS else last(running & (below(usual) | only(usual)))
    tree.gains[child(tree, ROOT, usual)] = 7 * tree.stake
    while tree.visits[ROOT] < iterations:
        deal = search.sample_world(view)
        for move in each_move(running):
            world = search.copy(deal)
            depth = descend(tree, world, move)
            search.rollout(world, counter)
            back_up(tree, view, world, depth)
            for seat in range(view.players):
                surprise = gain(view, world, seat) - tree.usual[seat]
                tree.usual[seat] += surprise / tree.visits[ROOT]
        dropped = choices - count(running)
        if count(running) > 2 and tree.visits[ROOT] * choices >= iterations * (dropped + 1.5):
            running ^= only(extreme(tree, running, -1))
    return extreme(tree, running, 1)
