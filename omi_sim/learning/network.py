"""Rates each card or call with a small network, and plays the best rated.

A card's facts pick rows of weights. Their sum is the hidden layer, and the rating is its positive
part times the output row. Cards share most of their facts, so most of the sum is made only once.
Leading, following, discarding and calling have weights of their own.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from omi_sim.bits import choose, count_bits, lowest_bit, slot, unlikely
from omi_sim.cards import CALLS, each, each_call, each_move, in_suit, suit_of
from omi_sim.compilable import inlined, precompiled, shared
from omi_sim.engine.equal_cards import without_equals
from omi_sim.engine.step import default_call
from omi_sim.game.view import RulesView, View
from omi_sim.learning import facts, race_facts, team_facts
from omi_sim.learning.facts import OUTPUT, Stakes
from omi_sim.learning.team_facts import NOTHING_SHOWN
from omi_sim.learning.win_chance import Pace, WinModel, exp, first_model
from omi_sim.records import DoubleVector, FixedByteCube
from omi_sim.vectors import WIDTH, Wide, dot, row_of, sum_rows, where_positive

Total = TypeVar("Total")
Fold: TypeAlias = Callable[[Total, int, int], Total]  # adds a move and its rating to a total

LEAD, FOLLOW, DISCARD, CALL = range(4)
# The shape of a player's weights, by the version of its facts.
SHAPES = {
    facts.VERSION: (DISCARD + 1, facts.ROWS, WIDTH),
    race_facts.VERSION: (DISCARD + 1, race_facts.ROWS, WIDTH),
    team_facts.VERSION: (CALL + 1, team_facts.ROWS, WIDTH),
}
MOVES = 58  # cards and calls
STEPS = 32  # a finished integer weight is a training weight times this
_SHARPNESS, _ODD_MOVES = 0.5, 0.05  # see `likelihood_of`
NO_WIN_MODEL = first_model(Pace(1.0, 1.0))


class Network(NamedTuple):
    """This is a finished player. Its weights are int8, so it plays alike on every machine."""

    weights: np.ndarray  # by situation and row
    stakes: Stakes
    players: int  # the size of the tables at which it learned
    win_model: WinModel = NO_WIN_MODEL  # a player of the first version has none of its own


class Encoding(NamedTuple):
    """An encoding holds all that a player needs to turn a view into facts."""

    version: int
    stakes: Stakes
    pace: Pace


@inlined
def version_of(weights: np.ndarray) -> int:
    """Returns the version of the facts for these weights, which go by situation and row."""
    rows = weights.shape[1]
    return facts.VERSION + int(rows > facts.ROWS) + int(rows > race_facts.ROWS)


@inlined
def has_team_facts(weights: np.ndarray) -> bool:
    return version_of(weights) >= team_facts.VERSION


@inlined
def has_race_facts(weights: np.ndarray) -> bool:
    return version_of(weights) >= race_facts.VERSION


@inlined
def encoding_of(network: Network) -> Encoding:
    return Encoding(version_of(network.weights), network.stakes, network.win_model.pace)


@inlined
def network_for(rules: RulesView, networks: tuple[Network, ...]) -> Network:
    """Returns the one of a player's networks that suits the rules best: see `learned.load`."""
    last = len(networks) - 1
    if has_team_facts(networks[last].weights) and not has_team_facts(networks[0].weights):
        if rules.teams and rules.trumps_called:
            return networks[last]
        last -= 1
    return networks[slot(min(max(rules.players - networks[0].players, 0), last))]


@inlined
def situation_of(view: View) -> int:
    """Returns LEAD, FOLLOW or DISCARD."""
    return choose(view.position, choose(in_suit(view.legal, view.led_suit), FOLLOW, DISCARD), LEAD)


@inlined
def candidates(view: View) -> int:
    """Returns the legal moves, with one for each group of cards that are equal in effect."""
    return without_equals(view.rules, view.legal, view.unseen | view.table)


@inlined
def rating(weights: np.ndarray, hidden: Wide) -> Any:
    """Returns the network's output for a hidden layer."""
    return dot(where_positive(hidden, hidden), row_of(weights, OUTPUT))


@inlined
def _fold_cards(
    view: View, weights: np.ndarray, encoding: Encoding, cards: int, fold: Fold[Total], total: Total
) -> Total:
    own, context = weights[slot(situation_of(view))], facts.context_of(view, encoding.stakes)
    of_position, shown = sum_rows(own, facts.position_facts(view, context)), NOTHING_SHOWN
    knows_teams = encoding.version >= team_facts.VERSION
    if encoding.version >= race_facts.VERSION:
        race_rows = race_facts.position_facts(view, context, encoding.pace)
        of_position = of_position + sum_rows(own, race_rows)
    if knows_teams:
        shown = team_facts.shown_by(view)
        of_position = of_position + sum_rows(own, team_facts.position_facts(view, context, shown))
    while cards:
        suit = suit_of(lowest_bit(cards))
        last = facts.last_lead_of(view, context, suit)
        of_suit = of_position + sum_rows(own, facts.suit_facts(view, context, suit, last))
        if knows_teams:
            rows = team_facts.suit_facts(view, shown, suit, view.rules.trumps)
            of_suit = of_suit + sum_rows(own, rows)
        for card in each(in_suit(cards, suit)):
            hidden = of_suit + sum_rows(own, facts.card_facts(view, context, card, last))
            if knows_teams:
                hidden = hidden + sum_rows(own, team_facts.card_facts(view, context, card))
            total = fold(total, card, rating(own, hidden))
        cards ^= in_suit(cards, suit)
    return total


@shared
def _fold_calls(
    view: View, weights: np.ndarray, encoding: Encoding, fold: Fold[Total], total: Total
) -> Total:
    if encoding.version < team_facts.VERSION:  # such a player makes the engine's calls
        return fold(total, default_call(view.legal, view.held), 0)
    own, context = weights[CALL], facts.context_of(view, encoding.stakes)
    shown = team_facts.shown_by(view)
    of_position = sum_rows(own, facts.position_facts(view, context))
    race_rows = race_facts.position_facts(view, context, encoding.pace)
    of_position = of_position + sum_rows(own, race_rows)
    of_position = of_position + sum_rows(own, team_facts.position_facts(view, context, shown))
    for call in each_call(view.legal):
        hidden = of_position + sum_rows(own, team_facts.call_facts(view, shown, call))
        total = fold(total, call, rating(own, hidden))
    return total


@inlined
def _keep_best(total: tuple[int, int], move: int, move_rating: int) -> tuple[int, int]:
    """Packs the move below its rating, so that `max` picks both without a branch.

    Of moves that are rated equally, it keeps the total's second item, or else the last.
    """
    best, preferred = total
    return max(best, 128 * move_rating + choose(move == preferred, 64, 0) + move), preferred


@precompiled
def _best_call(view: View, weights: FixedByteCube, encoding: Encoding) -> int:
    start = -1 << 62, default_call(view.legal, view.held)
    return _fold_calls(view, weights, encoding, _keep_best, start)[0] & 63


@inlined
def best_move(view: View, weights: np.ndarray, encoding: Encoding) -> int:
    """Returns the best rated move. Of equal calls it is the engine's, as for one never learned."""
    if unlikely(view.legal & CALLS):
        return _best_call(view, weights, encoding)
    cards = candidates(view)
    if count_bits(cards) == 1:
        return lowest_bit(cards)
    return _fold_cards(view, weights, encoding, cards, _keep_best, (-1 << 62, -1))[0] & 63


@inlined
def _keep_rating(total: tuple[np.ndarray], move: int, move_rating: int) -> tuple[np.ndarray]:
    total[0][slot(move)] = move_rating / STEPS**2
    return total  # the array is in a tuple, since engine code cannot return a bare one


@precompiled
def rate_moves(
    view: View, weights: FixedByteCube, encoding: Encoding, ratings: DoubleVector
) -> None:
    """Writes the rating of each of the `candidates`, as the log of its odds in training.

    A player that makes the engine's calls rates only that call.
    """
    if view.legal & CALLS:
        _fold_calls(view, weights, encoding, _keep_rating, (ratings,))
    else:
        _fold_cards(view, weights, encoding, candidates(view), _keep_rating, (ratings,))


@shared
def likelihood_of(
    view: View, move: int, weights: np.ndarray, encoding: Encoding, ratings: np.ndarray
) -> float:
    """Returns the chance of a legal move, from someone who plays roughly as this network does.

    That someone is less sure of the best move, and sometimes plays at random. So no move is
    impossible, and a player who has been misjudged cannot mislead a search by much. `ratings` is
    scratch space.
    """
    moves, at_random = candidates(view), _ODD_MOVES / count_bits(view.legal)
    if view.legal & CALLS and encoding.version < team_facts.VERSION:
        moves = 1 << default_call(view.legal, view.held)
    if not moves >> move & 1:
        return at_random
    if count_bits(moves) == 1:
        return at_random + (1 - _ODD_MOVES)
    rate_moves(view, weights, encoding, ratings)
    top, total = ratings[slot(move)], 0.0
    for other in each_move(moves):
        top = max(top, ratings[other])
    for other in each_move(moves):
        total += exp(_SHARPNESS * (ratings[other] - top))
    return at_random + (1 - _ODD_MOVES) * exp(_SHARPNESS * (ratings[slot(move)] - top)) / total
