"""Lets a bot look ahead: it samples a world that fits its view, and plays on in that world.

All of this works in compiled and in uncompiled bots, with the same results. A world follows the
engine's own rules, and lasts to the end of the hand. For a bot with `calls=True`, a call is a move
in it like any card. For other bots, the world makes every call itself.
"""

import os
from collections.abc import Callable, Sequence

import numpy as np

from omi_sim.bits import as_word, unlikely
from omi_sim.cards import CALLS, NO_CARD, contains
from omi_sim.compilable import for_bots
from omi_sim.engine import search, step
from omi_sim.engine.beliefs import Belief
from omi_sim.engine.equal_cards import without_equals
from omi_sim.engine.search import BELIEF, PLACES, WORLD, data_of
from omi_sim.engine.state import NOBODY
from omi_sim.engine.worlds import World
from omi_sim.errors import InputError
from omi_sim.game.view import View, side_of
from omi_sim.learning import network
from omi_sim.learning.network import MOVES, Network, encoding_of, network_for
from omi_sim.learning.win_chance import chances_after
from omi_sim.plugins.finding import find_strategy
from omi_sim.plugins.learners import networks_of
from omi_sim.records import dtype_of

__all__ = [
    "Belief",
    "World",
    "copy",
    "distinct_cards",
    "exact_card",
    "held",
    "is_over",
    "learned_player",
    "legal_cards",
    "likelihood",
    "new_belief",
    "play",
    "points",
    "ratings",
    "rollout",
    "sample_by",
    "sample_world",
    "seat_to_play",
    "view_of",
    "win_chance",
    "winner",
    "world_with",
]

_LEVEL = dtype_of(search.Level)


@for_bots
def _checked_seat(world: World, seat: int) -> int:
    if not 0 <= seat < data_of(world).state.rules.players:
        raise IndexError("there is no such seat")
    return seat


@for_bots
def sample_world(view: View) -> World:
    """Returns a random deal of the unseen cards that agrees with all that the play has shown.

    >>> from omi_sim import make_view
    >>> view = make_view("2S 3S 4S 5S 6S 7S 8S")
    >>> held(sample_world(view), view.seat) == view.held
    True
    """
    world = np.zeros(1, WORLD)
    search.sample(world, np.zeros(1, PLACES), view)
    return world


@for_bots
def world_with(view: View, hands: Sequence[int]) -> World:
    """Returns a world in which each seat holds the cards chosen for it. The rest is random.

    `hands` has a set of cards for each seat, which may be only some of its cards, or none.

    >>> from omi_sim import cards, make_view
    >>> world = world_with(make_view("2S 3S 4S 5S 6S 7S 8S"), (0, cards.ACES, 0, 0))
    >>> cards.cards_text(held(world, 1) & cards.ACES)
    'AC AD AH AS'
    """
    if len(hands) != view.players:
        raise ValueError("world_with needs a set of cards for each seat")
    world, places = np.zeros(1, WORLD), np.zeros(1, PLACES)
    for seat in range(view.players):
        places[0]["chosen"][seat] = hands[seat]
    search.sample(world, places, view)
    return world


@for_bots
def new_belief(view: View) -> Belief:
    """Returns a belief about the hidden cards, from which `sample_by` draws worlds.

    >>> from omi_sim import make_view
    >>> belief = new_belief(make_view("2S 3S 4S 5S 6S 7S 8S", table="QH"))
    >>> seat_to_play(sample_by(belief, lambda view, move: 1.0))
    1
    """
    belief = np.zeros(1, BELIEF)
    search.open_belief(belief, sample_world(view))
    return belief


@for_bots
def sample_by(belief: Belief, policy: Callable[[View, int], float], steps: int = 20) -> World:
    """Returns a world, drawn by how likely it makes the other seats' moves in this hand.

    `policy(view, move)` gives the chance, from 0 to 1, that a seat with this view makes this move.
    Each world comes from the one before by `steps` attempts to exchange cards. So neighbours are
    alike, and only those of different beliefs are independent.

    >>> from omi_sim import cards, make_view
    >>> def leads_its_highest(view, move):
    ...     return 1.0 if cards.rank_of(move) == cards.rank_of(cards.highest(view.held)) else 0.0
    >>> belief = new_belief(make_view("2S 3S 4S 5S 6S 7S 8S", table="QH"))
    >>> any(held(sample_by(belief, leads_its_highest), 0) & cards.ACES for _ in range(50))
    False
    """
    move = search.first_question(belief, steps)
    while move != NO_CARD:
        move = search.next_question(belief, policy(search.asked_view(belief), move))
    world = np.empty(1, WORLD)
    search.fill_world(belief, world)
    return world


@for_bots
def copy(world: World) -> World:
    """Returns an independent world, with the same cards and the same random numbers to come.

    >>> from omi_sim import cards, make_view
    >>> world = sample_world(make_view("2S 3S 4S 5S 6S 7S 8S"))
    >>> trial = copy(world)
    >>> play(trial, cards.parse_card("2S"))
    >>> seat_to_play(world), seat_to_play(trial)
    (0, 1)
    """
    return world.copy()


@for_bots
def seat_to_play(world: World) -> int:
    """Returns the seat on turn, or -1 when the hand is over.

    >>> from omi_sim import make_view
    >>> seat_to_play(sample_world(make_view("2S 3S 4S 5S 6S 7S 8S", table="QH 3H")))
    2
    """
    return data_of(world).state.seat


@for_bots
def is_over(world: World) -> bool:
    """Tells whether the hand has ended.

    >>> from omi_sim import make_view
    >>> is_over(sample_world(make_view("2S 3S 4S 5S 6S 7S 8S")))
    False
    """
    return seat_to_play(world) == NOBODY


@for_bots
def legal_cards(world: World) -> int:
    """Returns the cards that the seat on turn may play, or else its calls.

    >>> from omi_sim import cards, make_view
    >>> world = sample_world(make_view("2H 9H 4S 5S 6S 7S 8S", table="QH"))
    >>> cards.cards_text(legal_cards(world))
    '2H 9H'
    """
    return data_of(world).state.legal


@for_bots
def held(world: World, seat: int) -> int:
    """Returns the cards that a seat holds.

    >>> from omi_sim import cards, make_view
    >>> cards.count(held(sample_world(make_view("2S 3S 4S 5S 6S 7S 8S")), 1))
    7
    """
    return data_of(world).state.hands[_checked_seat(world, seat)]


@for_bots
def play(world: World, card: int) -> None:
    """Plays a card or makes a call, for the seat on turn.

    >>> from omi_sim import cards, make_view
    >>> world = sample_world(make_view("2S 3S 4S 5S 6S 7S 8S"))
    >>> play(world, cards.parse_card("8S"))
    >>> cards.cards_text(held(world, 0))
    '2S 3S 4S 5S 6S 7S'
    """
    search.play(world, card)


@for_bots
def view_of(world: World) -> View:
    """Returns what the seat on turn would know. All seats share its `memory` as scratch space.

    >>> from omi_sim import make_view
    >>> view_of(sample_world(make_view("2S 3S 4S 5S 6S 7S 8S", table="QH"))).position
    1
    """
    if is_over(world):
        raise ValueError("the world's hand is over, so no seat has a view")
    return search.seat_view(world)


@for_bots
def rollout(world: World, policy: Callable[[View], int]) -> None:
    """Plays the hand out, with one strategy or function of a view in every seat.

    If a call is due and the policy returns a card, the engine calls for it.

    >>> from omi_sim import cards, make_view
    >>> world = sample_world(make_view("2S 3S 4S 5S 6S 7S 8S"))
    >>> rollout(world, lambda view: cards.lowest(view.legal))
    >>> is_over(world)
    True
    """
    while not is_over(world):
        view = search.seat_view(world)
        move = as_word(policy(view))
        if unlikely(view.legal & CALLS) and not contains(CALLS, move):
            move = step.default_call(view.legal, view.held)
        search.play(world, move)


@for_bots
def points(world: World, seat: int) -> int:
    """Returns what a seat's side has scored since the world was sampled.

    >>> from omi_sim import cards, make_view
    >>> world = sample_world(make_view("AH 3S 4S 5S 6S 7S 8S", table="2H 3H 4H"))
    >>> play(world, cards.parse_card("AH"))
    >>> points(world, 3)
    35
    """
    seat = _checked_seat(world, seat)
    return data_of(world).state.scores[seat] - data_of(world).scores_at_start[seat]


@for_bots
def winner(world: World) -> int:
    """Returns the side that has won the whole game in this world, or -1 if none has.

    >>> from omi_sim import make_view
    >>> winner(sample_world(make_view("2S 3S 4S 5S 6S 7S 8S")))
    -1
    """
    return data_of(world).state.winner


@for_bots
def distinct_cards(view: View) -> int:
    """Returns the legal cards, with only the lowest of those that are equal in effect.

    Where a call is due, it returns the legal calls.

    >>> from omi_sim import cards, make_view
    >>> cards.cards_text(distinct_cards(make_view("2S 3S 4S 9S")))
    '2S 9S'
    """
    return without_equals(view.rules, view.legal, view.unseen | view.table)


@for_bots
def exact_card(view: View) -> int:
    """Returns the best card in a two-player ending with nothing hidden, or else NO_CARD.

    Best means winning the game if it can, and then the widest margin. Hands of more than eight
    cards are not solved.

    >>> from omi_sim import make_view
    >>> exact_card(make_view("2S 3S 4S 5S 6S 7S 8S")) == NO_CARD
    True
    """
    if not search.is_solvable(view):
        return NO_CARD
    return search.solve(sample_world(view), np.empty(search.LEVELS, _LEVEL))


# Learned players


def learned_player(bot: str | os.PathLike[str]) -> tuple[Network, ...]:
    """Returns the weights of `expert`, or of a file that `omi-sim train` wrote.

    Call it at the top level of a bot's file, and pass the result to the three functions below.

    >>> len(learned_player("expert"))  # one network for each game that it has learned
    6
    """
    if (networks := networks_of(find_strategy(bot))) is None:
        raise InputError(
            f"{bot} is not a learned player: name expert, or a file from `omi-sim train`"
        )
    return networks


@for_bots
def ratings(view: View, player: tuple[Network, ...]) -> np.ndarray:
    """Returns a learned player's rating of each of `distinct_cards`, in an array by card or call.

    It plays the best rated. A rating that is higher by 1 makes a move e times as likely in
    training. All other moves have minus infinity.

    >>> from omi_sim import cards, make_view
    >>> view = make_view("AH 9H 2C 3C 4C 5C 6C", table="QH 3H 4H")
    >>> cards.card_text(int(ratings(view, learned_player("expert")).argmax()))
    'AH'
    """
    own, found = network_for(view.rules, player), np.full(MOVES, -np.inf)
    network.rate_moves(view, own.weights, encoding_of(own), found)
    return found


@for_bots
def likelihood(view: View, move: int, player: tuple[Network, ...]) -> float:
    """Returns the chance of a move, from someone who plays roughly as a learned player does.

    No legal move is impossible, so this is a safe policy for `sample_by` against any opponents.

    >>> from omi_sim import cards, make_view
    >>> view = make_view("AH 9H 2C 3C 4C 5C 6C", table="QH 3H 4H")
    >>> 0.9 < likelihood(view, cards.parse_card("AH"), learned_player("expert")) < 1
    True
    """
    if not contains(view.legal, move):
        return 0.0
    own = network_for(view.rules, player)
    scratch = np.empty(MOVES)
    return float(network.likelihood_of(view, as_word(move), own.weights, encoding_of(own), scratch))


@for_bots
def win_chance(world: World, seat: int, player: tuple[Network, ...]) -> float:
    """Returns a side's chance of winning the whole game, if the world's hand ended now.

    It uses the model that a learned player fitted to its own games, in training.

    >>> from omi_sim import make_view
    >>> world = sample_world(make_view("2S 3S 4S 5S 6S 7S 8S", scores=[450, 200, 200, 200]))
    >>> win_chance(world, 0, learned_player("expert")) > 0.9
    True
    """
    state = data_of(world).state
    own = network_for(state.rules, player)
    if not network.has_race_facts(own.weights):
        raise ValueError("this player is too old to know its chances: use `omi-sim train --from`")
    return chances_after(own.win_model, state)[side_of(state.rules, _checked_seat(world, seat))]
