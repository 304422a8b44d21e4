"""This bot uses information-set Monte Carlo tree search: it grows one tree over many deals.

One deal's luck is far larger than the difference between two cards. So each deal is used for one
descent under every card still in the running, and the worst cards drop out as the search goes on.
Below the root, every seat chooses by an upper confidence bound on its own points.
"""

import math
from typing import NamedTuple

import numpy as np

from omi_sim import View, find_strategy, search, strategy
from omi_sim.cards import NO_CARD, below, count, each, first, last, only

counter = find_strategy("counter")

ROOT = 0
RIPE = 30  # visits after which a node gets children; until then `counter` plays on from it
TRUST = 20.0  # the prior belief that `counter`'s card is the best, counted in visits


class Tree(NamedTuple):
    """A node is a card played after its parent's. It keeps count for the seat that played it."""

    children: np.ndarray  # [node, card]; 0 for none yet
    visits: np.ndarray
    chances: np.ndarray  # visits to its parent in deals that allowed the card
    gains: np.ndarray  # points above the seat's `usual`, summed
    usual: np.ndarray  # [seat]: its mean points over all descents
    path: np.ndarray  # [depth]: the node and the seat, in the current descent
    size: np.ndarray
    stake: float


def new_tree(nodes: int, stake: float) -> Tree:
    """Returns a tree that has only its root, and room for this many nodes."""
    counts = np.zeros(nodes), np.zeros(nodes), np.zeros(nodes)
    children, path = np.zeros((nodes, 52), np.int32), np.zeros((52, 2), np.int64)
    size = np.ones(1, np.int64)
    return Tree(children, counts[0], counts[1], counts[2], np.zeros(6), path, size, stake)


def child(tree: Tree, node: int, card: int) -> int:
    """Returns the child of a node for a card, and adds it if it is new."""
    if tree.children[node, card] == 0:
        tree.children[node, card] = tree.size[0]
        tree.size[0] += 1
    return int(tree.children[node, card])


def stake_in(view: View) -> float:
    """Returns the points that an ordinary choice can swing: 10 under the standard rules."""
    rules, dearest = view.rules, 0
    for card in range(52):
        dearest = max(dearest, abs(rules.card_points[card]))
    return max(abs(rules.trick_points) + rules.lost_trick_penalty + dearest, 1) / 3.5


def select(tree: Tree, node: int, view: View) -> int:
    """Returns the card with the highest bound, among those that this deal allows."""
    best = expected = counter(view)
    best_bound = -math.inf
    for card in each(search.distinct_cards(view) | only(expected)):
        option = child(tree, node, card)
        tree.chances[option] += 1
        leeway = math.sqrt(tree.chances[option]) - TRUST * (card != expected)
        bound = (tree.gains[option] + tree.stake * leeway) / (tree.visits[option] + TRUST)
        if bound > best_bound:
            best, best_bound = card, bound
    return int(best)


def descend(tree: Tree, world: search.World, card: int) -> int:
    """Plays `card` and on down the tree, noting the path. Returns its length."""
    node, depth = ROOT, 0
    while True:
        node = child(tree, node, card)
        tree.path[depth, 0], tree.path[depth, 1] = node, search.seat_to_play(world)
        depth += 1
        search.play(world, card)
        is_full = tree.size[0] + 52 > len(tree.visits)
        if search.is_over(world) or tree.visits[node] < RIPE or is_full:
            return depth
        card = select(tree, node, search.view_of(world))


def back_up(tree: Tree, world: search.World, depth: int) -> None:
    """Credits each node of the path with its seat's points."""
    tree.visits[ROOT] += 1
    for step in range(depth):
        node, seat = tree.path[step, 0], tree.path[step, 1]
        tree.visits[node] += 1
        # The root's cards share their deals, so their plain sums compare fairly.
        tree.gains[node] += search.points(world, seat) - (tree.usual[seat] if step else 0.0)


def extreme(tree: Tree, cards: int, sign: int) -> int:
    """Returns the root's best card, or with a sign of -1 its worst."""
    best = first(cards)
    for card in each(cards):
        if sign * (tree.gains[child(tree, ROOT, card)] - tree.gains[child(tree, ROOT, best)]) > 0:
            best = card
    return best


@strategy
def ismcts(view: View, iterations: int = 300) -> int:
    """Grows a search tree over many possible deals, with `counter` playing each line out."""
    running = search.distinct_cards(view)
    choices = count(running)
    if choices == 1:
        return first(running)
    exact = search.exact_card(view)
    if exact != NO_CARD:
        return exact

    tree = new_tree(128 + max(iterations, 0), stake_in(view))
    # The heuristic's card gets a head start, which decides when the deals say little.
    usual = counter(view)
    tree.gains[child(tree, ROOT, last(running & (below(usual) | only(usual))))] = 7 * tree.stake
    while tree.visits[ROOT] < iterations:
        deal = search.sample_world(view)
        for card in each(running):
            world = search.copy(deal)
            depth = descend(tree, world, card)
            search.rollout(world, counter)
            back_up(tree, world, depth)
            for seat in range(view.players):
                surprise = search.points(world, seat) - tree.usual[seat]
                tree.usual[seat] += surprise / tree.visits[ROOT]
        dropped = choices - count(running)
        if count(running) > 2 and tree.visits[ROOT] * choices >= iterations * (dropped + 1.5):
            running ^= only(extreme(tree, running, -1))
    return extreme(tree, running, 1)
