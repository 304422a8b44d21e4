"""The critic sees the facts of the position, and these too, some of which are hidden from the seat.

It guesses what a seat has still to gain in this hand, so that a move can be judged by how much
better things went than that. It exists in training alone, and never chooses a move.
"""

from omi_sim.bits import choose, count_bits, slot
from omi_sim.cards import in_suit
from omi_sim.compilable import inlined, shared
from omi_sim.engine.state import State
from omi_sim.engine.step import left_of
from omi_sim.game.view import View, side_of
from omi_sim.learning import facts, team_facts
from omi_sim.learning.facts import Context, above_the_top, higher, row, without_top
from omi_sim.learning.network import situation_of

_layout = facts.Layout(facts.POSITION_ROWS)
_HOLDING = _layout.fact(5, 3, 16)  # see `_holding`
_HEIGHT = _layout.fact(7, 7, 3)  # unseen cards above the best two held; the kind of suit
_PROSPECT = _layout.fact(3, 4, 6)  # see `_prospect`
_COMING = _layout.fact(3, 3, 3)  # bonuses in the next round of the stock, and penalties; situation
assert _layout.rows <= facts.ROWS
FACTS = 10


@inlined
def _holding(view: View, context: Context, others: int, suit: int) -> int:
    """Returns the row for one suit: cards held, sure winners, others' cards, and scoring cards."""
    held, theirs = in_suit(view.held, suit), in_suit(others, suit)
    scoring = in_suit(context.stakes.bonuses | context.stakes.penalties, suit)
    holder = choose(held & scoring, 3, choose(theirs & scoring, 2, view.unseen & scoring != 0))
    rest = 4 * min((count_bits(theirs) + 1) >> 1, 3) + holder
    return row(_HOLDING, count_bits(held), higher(held, theirs), rest)


@inlined
def _height(view: View, context: Context, suit: int) -> int:
    held, unseen = in_suit(view.held, suit), in_suit(view.unseen, suit)
    kind = choose(held & view.rules.trump_cards, 2, held & context.stakes.penalties != 0)
    above_second = above_the_top(without_top(held), unseen, 6)
    return row(_HEIGHT, above_the_top(held, unseen, 6), above_second, kind)


@inlined
def _prospect(view: View, context: Context, later: int) -> int:
    """Returns the row for this trick: the situation, if the seat can or must win, and the stake."""
    threats, following = in_suit(later, view.led_suit), in_suit(view.beating, view.led_suit)
    can_win = (higher(following, threats) > 0) | (view.beating != following)
    outlook = choose(view.beating, 1 + can_win + (can_win & (view.beating == view.legal)), 0)
    sure = count_bits((view.table | following) & context.stakes.bonuses)
    at_stake = 2 * min(sure, 2) + (threats & context.stakes.bonuses != 0)
    return row(_PROSPECT, situation_of(view), choose(view.position, outlook, 0), at_stake)


@inlined
def critic_facts(state: State, view: View, context: Context) -> tuple[int, ...]:
    """Returns the rows that the critic has besides those of the position."""
    others = later = coming = 0
    seat = state.seat
    for turn in range(view.players - 1):
        seat = left_of(seat, view.players)
        others |= state.hands[slot(seat)]
        later |= choose(turn < context.after, state.hands[slot(seat)], 0)
    top = state.total_plays - state.stock
    for place in range(top, top + min(view.players, state.stock)):
        coming |= 1 << state.deck[slot(place)]
    bonuses, penalties = coming & context.stakes.bonuses, coming & context.stakes.penalties
    return (
        _holding(view, context, others, 0),
        _holding(view, context, others, 1),
        _holding(view, context, others, 2),
        _holding(view, context, others, 3),
        _height(view, context, 0),
        _height(view, context, 1),
        _height(view, context, 2),
        _height(view, context, 3),
        _prospect(view, context, later),
        row(_COMING, count_bits(bonuses), count_bits(penalties), situation_of(view)),
    )


# With the team facts

_team_layout = facts.Layout(team_facts.POSITION_ROWS)
_CONTROL = _team_layout.fact(7, 4, 4)  # see `_control`
_TRUMP_BALANCE = _team_layout.fact(7, 6, 6)  # the run of top trumps; each side's longest holding
assert _team_layout.rows <= team_facts.ROWS
TEAM_FACTS = 5


@inlined
def _run(own: int, theirs: int) -> int:
    """Returns 3, plus up to three top cards of a suit that the side has, or less the others'."""
    return 3 + min(higher(own, theirs), 3) - min(higher(theirs, own), 3)


@shared
def _control(state: State, suit: int) -> tuple[int, int]:
    """Returns the row for who has a suit's top cards and who is short, and its row as trumps."""
    rules, own, theirs = state.rules, 0, 0
    own_fewest = their_fewest = 3
    own_most = their_most = 0
    for seat in range(rules.players):
        cards = in_suit(state.hands[slot(seat)], suit)
        size = count_bits(cards)
        ruffs_after = choose(state.hands[slot(seat)] & rules.trump_cards, size, 3)
        if side_of(rules, seat) == side_of(rules, state.seat):
            own, own_most = own | cards, max(own_most, size)
            own_fewest = min(own_fewest, ruffs_after)
        else:
            theirs, their_most = theirs | cards, max(their_most, size)
            their_fewest = min(their_fewest, ruffs_after)
    run = _run(own, theirs)
    is_trumps = suit == rules.trumps
    control = row(
        _CONTROL, run, choose(is_trumps, 3, own_fewest), choose(is_trumps, 3, their_fewest)
    )
    return control, row(_TRUMP_BALANCE, run, own_most, their_most)


@inlined
def team_critic_facts(state: State) -> tuple[int, ...]:
    """Returns the rows that say how the cards lie between the sides."""
    suits = _control(state, 0), _control(state, 1), _control(state, 2), _control(state, 3)
    return (
        suits[0][0],
        suits[1][0],
        suits[2][0],
        suits[3][0],
        _control(state, state.rules.trumps)[1],
    )
