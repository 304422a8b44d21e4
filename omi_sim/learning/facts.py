"""A learned player sees facts about its position, about a suit, and about a card.

A fact is up to three small counts, taken together. Each combination has a row of its own, so a
network reads a fact by adding one row, and multiplies nothing.
"""

from typing import NamedTuple

from omi_sim.bits import choose, count_bits, highest_bit, slot
from omi_sim.cards import in_suit, suit_of
from omi_sim.compilable import inlined
from omi_sim.game.view import RulesView, View


class Fact(NamedTuple):
    """A fact has a first row, and a number of values that each of its three counts can take."""

    start: int
    first: int
    second: int
    third: int


class Layout:
    """A layout gives each new fact the next free rows."""

    def __init__(self, rows: int) -> None:
        self.rows = rows

    def fact(self, first: int, second: int = 1, third: int = 1) -> Fact:
        """Returns a new fact whose counts run from 0 to one less than these numbers."""
        start, self.rows = self.rows, self.rows + first * second * third
        return Fact(start, first, second, third)


@inlined
def row(fact: Fact, first: int, second: int, third: int) -> int:
    """Returns the row for these counts, which must not be negative. Large counts are capped."""
    # A count may be a truth value, which the `min` of numba 0.62 does not take.
    place = min(int(first), fact.first - 1) * fact.second + min(int(second), fact.second - 1)
    return fact.start + place * fact.third + min(int(third), fact.third - 1)


VERSION = 1  # of a player that has only these facts
OUTPUT = 0  # the one row that is no fact: see `network.py`
_layout = Layout(rows=1)


class Stakes(NamedTuple):
    """Stakes are the cards that score under the rules that a player learned."""

    bonuses: int  # cards that score much for the trick's winner, as aces do
    penalties: int  # cards that score much against the winner
    minors: int  # cards that score only a little, either way


def stakes_under(rules: RulesView) -> Stakes:
    """Returns the stakes. A card scores much if it is worth a third of the largest card or more."""
    points = list(rules.card_points)
    much = max(*map(abs, points), 1) / 3
    bonuses = sum(1 << card for card in range(52) if points[card] >= much)
    penalties = sum(1 << card for card in range(52) if points[card] <= -much)
    minors = sum(1 << card for card in range(52) if 0 < abs(points[card]) < much)
    return Stakes(bonuses, penalties, minors)


class Context(NamedTuple):
    """A context holds what several facts need, worked out once for each decision."""

    stakes: Stakes
    after: int  # seats still to play to this trick
    trick: int  # the number of this trick
    draws: int  # rounds of drawing to come
    phase: int  # 0 with no stock, 1 just before that, 2 earlier
    last_leads: int  # a byte for each suit: 1 more than the last trick that it was led to, or 0


@inlined
def context_of(view: View, stakes: Stakes) -> Context:
    history, players = view.history_card, view.players
    trick = last_leads = 0
    while trick * players < view.plays - view.position:
        place = 8 * suit_of(history[slot(trick * players)])
        trick += 1
        last_leads = (last_leads & ~(255 << place)) | (trick << place)
    draws = (view.stock + players - 1) // players
    after = view.trick_size - view.position - 1
    return Context(stakes, after, trick, draws, min((draws + 1) // 2, 2), last_leads)


@inlined
def higher(cards: int, rivals: int) -> int:
    """Counts the `cards` that are above all of `rivals`. Both must be of one suit."""
    return count_bits(cards >> (highest_bit(rivals) + 1))


@inlined
def without_top(cards: int) -> int:
    """Returns all but the highest of some cards of one suit."""
    return cards & ~(1 << (highest_bit(cards) & 63))


@inlined
def above_the_top(held: int, unseen: int, if_none: int) -> int:
    """Counts the unseen cards above the best one held, up to one less than `if_none`."""
    return choose(held, min(higher(unseen, held), if_none - 1), if_none)


@inlined
def _whereabouts(cards: int, view: View) -> int:
    """Returns 2 if the seat holds one of these cards, 1 if one is unseen, and otherwise 0."""
    return choose(cards & view.held, 2, cards & view.unseen != 0)


# The position

_TRICKS_LEFT = _layout.fact(27)
_TABLE = _layout.fact(6, 3, 2)  # seats to come, bonuses on the table, a penalty there
_MINORS = _layout.fact(4, 6)  # minors on the table, and in the hand
_BONUSES = _layout.fact(4, 5)  # held, unseen
_PENALTIES = _layout.fact(3, 3)  # held, unseen
_TRUMPS = _layout.fact(5, 3, 4)  # held, held winners, unseen
_WINNERS = _layout.fact(7, 3)  # cards above all that are unseen in their suit; the phase
_SWEEP = _layout.fact(8, 2)  # tricks won, and whether one seat has won them all
_STANDING = _layout.fact(8, 4, 2)  # see `_standing`
_SHAPE = _layout.fact(5, 3, 8)  # see `_shape`
POSITION_ROWS = _layout.rows
POSITION_FACTS = 13


@inlined
def _standing(view: View) -> int:
    """Returns the row for the lead over the best rival, the end's nearness, and who heads."""
    scores, rules, best = view.scores, view.rules, -1 << 62
    for side in range(rules.sides):
        best = max(best, choose(side == view.side, best, scores[slot(side)]))
    own, target = scores[slot(view.seat)], rules.target
    gap = abs(own - best) * 32
    size = (gap > target) + (gap > 3 * target) + (gap > 7 * target)
    short = (target - max(own, best)) * 8
    nearness = (short < 4 * target) + (short < 2 * target) + (short < target)
    if rules.hands:
        nearness = max(0, view.hand_number + 4 - rules.hands)
    rival_heads = (view.position > 0) & (scores[slot(max(view.winning_seat, 0))] == best)
    return row(_STANDING, choose(own < best, 3 - size, 4 + size), nearness, int(rival_heads))


@inlined
def _shape(view: View, bonuses: int, suit: int) -> int:
    """Returns the row for one suit: cards held, winners held, cards unseen and any bonus held."""
    held, unseen = in_suit(view.held, suit), in_suit(view.unseen, suit)
    others = min((count_bits(unseen) + 2) // 3, 3)
    return row(_SHAPE, count_bits(held), higher(held, unseen), 2 * others + (held & bonuses != 0))


@inlined
def position_facts(view: View, context: Context) -> tuple[int, ...]:
    """Returns the rows that all the seat's cards share."""
    held, unseen, table = view.held, view.unseen, view.table
    bonuses, penalties, minors = context.stakes
    trumps, winners = view.rules.trump_cards, 0
    for suit in range(4):
        winners += higher(in_suit(held, suit), in_suit(unseen, suit))
    leader = view.history_seat[slot(view.plays - view.position)]
    may_sweep = view.tricks[slot(choose(view.position, leader, view.seat))] == context.trick
    top_trumps, other_trumps = higher(held & trumps, unseen & trumps), count_bits(unseen & trumps)
    return (
        row(_TRICKS_LEFT, count_bits(held) + context.draws, 0, 0),
        row(_TABLE, context.after, count_bits(table & bonuses), count_bits(table & penalties)),
        row(_MINORS, count_bits(table & minors), count_bits(held & minors), 0),
        row(_BONUSES, count_bits(held & bonuses), count_bits(unseen & bonuses), 0),
        row(_PENALTIES, count_bits(held & penalties), count_bits(unseen & penalties), 0),
        row(_TRUMPS, count_bits(held & trumps), top_trumps, (other_trumps + 2) // 3),
        row(_WINNERS, winners, context.phase, 0),
        row(_SWEEP, view.tricks[slot(view.seat)], int(may_sweep), 0),
        _standing(view),
        _shape(view, bonuses, 0),
        _shape(view, bonuses, 1),
        _shape(view, bonuses, 2),
        _shape(view, bonuses, 3),
    )


# A suit


class LastLead(NamedTuple):
    """This says what the last trick that was led in a suit showed."""

    age: int  # 1 more than the rounds of drawing since then; 0 if the suit has not been led
    lacking: int  # how many of the seats still to play did not follow
    top: int  # the highest card that followed, or else the one led


@inlined
def last_lead_of(view: View, context: Context, suit: int) -> LastLead:
    """Returns a suit's last lead. Its age matters, since seats may have drawn the suit since."""
    players, history, seats = view.players, view.history_card, view.history_seat
    number = (context.last_leads >> (8 * suit)) & 255
    start, lacking, followed = max(number - 1, 0) * players, 0, 0
    for play in range(start, start + players):
        own = in_suit(1 << (history[slot(play)] & 63), suit)
        ahead = seats[slot(play)] - view.seat
        ahead += choose(ahead <= 0, players, 0)
        lacking += (own == 0) & (ahead <= context.after)
        followed |= own
    # Once the stock is gone, each trick takes a card from the hand and none comes in.
    draws_since = context.trick - number + 1 - (view.rules.hand_size - count_bits(view.held))
    age = choose(number, 1 + max(draws_since, 0), 0)
    return LastLead(age, choose(number, lacking, 0), highest_bit(followed))


_LENGTHS = _layout.fact(6, 13)  # other cards held, cards unseen
_SCORING = _layout.fact(3, 3, 12)  # where its bonuses and its penalties are; length and phase
_TOPS = _layout.fact(4, 5, 5)  # unseen cards above the best three held
_VOIDS = _layout.fact(7, 4, 2)  # a `LastLead`'s `age` and `lacking`; whether a bonus is unseen
SUIT_FACTS = 4


@inlined
def suit_facts(view: View, context: Context, suit: int, last: LastLead) -> tuple[int, ...]:
    """Returns the rows that the cards of one suit share. The seat must hold some."""
    held, unseen = in_suit(view.held, suit), in_suit(view.unseen, suit)
    bonuses = in_suit(context.stakes.bonuses, suit)
    penalties = in_suit(context.stakes.penalties, suit)
    others, second = count_bits(held) - 1, without_top(held)
    above_third = above_the_top(without_top(second), unseen, 4)
    length_and_phase = 3 * min(others, 3) + context.phase
    return (
        row(_LENGTHS, others, count_bits(unseen), 0),
        row(_SCORING, _whereabouts(bonuses, view), _whereabouts(penalties, view), length_and_phase),
        row(_TOPS, higher(unseen, held), above_the_top(second, unseen, 4), above_third),
        row(_VOIDS, last.age, last.lacking, int(unseen & bonuses != 0)),
    )


# A card

_IDENTITY = _layout.fact(52)
_RANKING = _layout.fact(8, 8)  # unseen cards of its suit above it, and below
_HEADING = _layout.fact(3, 5, 4)  # see `card_facts`; unseen cards above it; seats to come
_NEIGHBOURS = _layout.fact(4, 4, 3)  # held cards of its suit above it, and below; the phase
_THREATS = _layout.fact(4, 4, 4)  # unseen cards above it: up to the last lead's top, and beyond
CARD_FACTS = 5
ROWS = _layout.rows


@inlined
def card_facts(view: View, context: Context, card: int, last: LastLead) -> tuple[int, ...]:
    """Returns the rows of one legal card."""
    suit, below = suit_of(card), (1 << card) - 1
    held, unseen = in_suit(view.held, suit), in_suit(view.unseen, suit)
    over = count_bits(unseen >> card)
    # Whoever could have beaten that top card might have, so higher ones were likely undrawn.
    unplayed = choose(last.age, count_bits(unseen >> max(card, last.top)), 0)
    # 0 if it would not head the trick, 1 if it is the lowest that would, 2 if a lower one would.
    heads = choose(view.beating >> card & 1, 1 + (view.beating & held & below != 0), 0)
    return (
        row(_IDENTITY, card, 0, 0),
        row(_RANKING, over, count_bits(unseen & below), 0),
        row(_HEADING, heads, over, context.after),
        row(_NEIGHBOURS, count_bits(held >> card) - 1, count_bits(held & below), context.phase),
        row(_THREATS, over - unplayed, unplayed, last.age >> 1),
    )
