"""The critic sees the facts of the player's position, and also every seat's cards.

The critic guesses what a seat has still to gain in this hand, so that a card can be judged by how
much better things went than that. It exists in training alone, and never chooses a card.
"""

from omi_sim.bits import choose, count_bits, slot
from omi_sim.cards import in_suit
from omi_sim.compilable import inlined
from omi_sim.engine.state import State
from omi_sim.engine.step import left_of
from omi_sim.game.view import View
from omi_sim.learning.facts import POSITION_ROWS, ROWS, Layout, Scene, higher, row, without_top
from omi_sim.learning.network import SITUATIONS, situation_of

CRITIC = SITUATIONS  # its weights lie after the player's

_layout = Layout(POSITION_ROWS)
_HOLDING = _layout.fact(5, 3, 16)  # see `_holding`
_HEIGHT = _layout.fact(7, 7, 3)  # unseen cards above the best two held; the kind of suit
_PROSPECT = _layout.fact(3, 4, 6)  # see `_prospect`
_COMING = _layout.fact(3, 3, 3)  # bonuses in the next round of the stock, and penalties; situation
assert _layout.rows <= ROWS
CRITIC_FACTS = 10


@inlined
def _holding(view: View, scene: Scene, others: int, suit: int) -> int:
    """Returns the row for one suit: cards held, sure winners, others' cards, and scoring cards."""
    held, theirs = in_suit(view.held, suit), in_suit(others, suit)
    scoring = in_suit(scene.stakes.bonuses | scene.stakes.penalties, suit)
    holder = choose(held & scoring, 3, choose(theirs & scoring, 2, view.unseen & scoring != 0))
    rest = 4 * min((count_bits(theirs) + 1) >> 1, 3) + holder
    return row(_HOLDING, count_bits(held), higher(held, theirs), rest)


@inlined
def _height(view: View, scene: Scene, suit: int) -> int:
    held, unseen = in_suit(view.held, suit), in_suit(view.unseen, suit)
    second = without_top(held)
    kind = choose(held & view.rules.trump_cards, 2, held & scene.stakes.penalties != 0)
    first_place = choose(held, min(higher(unseen, held), 5), 6)
    return row(_HEIGHT, first_place, choose(second, min(higher(unseen, second), 5), 6), kind)


@inlined
def _prospect(view: View, scene: Scene, later: int) -> int:
    """Returns the row for this trick: the situation, if the seat can or must win, and the stake."""
    threats, following = in_suit(later, view.led_suit), in_suit(view.beating, view.led_suit)
    can_win = (higher(following, threats) > 0) | (view.beating != following)
    outlook = choose(view.beating, 1 + can_win + (can_win & (view.beating == view.legal)), 0)
    sure = count_bits((view.table | following) & scene.stakes.bonuses)
    at_stake = 2 * min(sure, 2) + (threats & scene.stakes.bonuses != 0)
    return row(_PROSPECT, situation_of(view), choose(view.position, outlook, 0), at_stake)


@inlined
def critic_facts(state: State, view: View, scene: Scene) -> tuple[int, ...]:
    """Returns the rows that the critic has besides those of the position."""
    others = later = coming = 0
    seat = state.seat
    for turn in range(view.players - 1):
        seat = left_of(seat, view.players)
        others |= state.hands[slot(seat)]
        later |= choose(turn < scene.after, state.hands[slot(seat)], 0)
    top = state.total_plays - state.stock
    for place in range(top, top + min(view.players, state.stock)):
        coming |= 1 << state.deck[slot(place)]
    bonuses, penalties, _ = scene.stakes
    return (
        _holding(view, scene, others, 0),
        _holding(view, scene, others, 1),
        _holding(view, scene, others, 2),
        _holding(view, scene, others, 3),
        _height(view, scene, 0),
        _height(view, scene, 1),
        _height(view, scene, 2),
        _height(view, scene, 3),
        _prospect(view, scene, later),
        row(
            _COMING,
            count_bits(coming & bonuses),
            count_bits(coming & penalties),
            situation_of(view),
        ),
    )
