"""A player that learns teams, called trumps or tokens sees these facts too, and rates its calls.

Their rows follow those of `race_facts.py`, so a player without them is the start of one with them.
They tell it which suit is trumps, who is on its side, what the others' cards have shown, and how
the hand and the game stand. Seats are counted clockwise from the player, which is seat 0.
"""

from typing import NamedTuple

from omi_sim.bits import choose, count_bits, highest_bit, lowest_bit, slot
from omi_sim.cards import KAPOTHI, PASS, each, in_suit, rank_of, suit_of, trump_call
from omi_sim.compilable import inlined, shared
from omi_sim.engine.scores import tricks_of
from omi_sim.engine.step import from_player, plays_in_a_hand
from omi_sim.game.view import View
from omi_sim.learning import facts, race_facts
from omi_sim.learning.facts import Context, above_the_top, higher, row, without_top

VERSION = 3
_layout = facts.Layout(race_facts.ROWS)
_NEXT_SEAT = 1 << 1
_NOBODY, _SELF, _PARTNER, _RIVAL = range(4)


class Shown(NamedTuple):
    """This is what the hand's cards have shown. The last four have a byte for each suit."""

    partners: int  # a set of seats
    rivals: int
    voids: int  # the seats that have failed to follow since their last draw
    leaders: int  # who last led it: _NOBODY, _SELF, _PARTNER or _RIVAL
    discards: int  # a partner's last discard in it: 0 for none, 1 for a low card, 2 for a high one
    follows: int  # likewise, the last card with which a partner followed it


NOTHING_SHOWN = Shown(0, 0, 0, 0, 0, 0)


@inlined
def _byte(word: int, suit: int) -> int:
    return word >> 8 * (suit & 3) & 255


@inlined
def _with_byte(word: int, suit: int, byte: int) -> int:
    return word & ~(255 << 8 * suit) | byte << 8 * suit


@inlined
def _relation(partners: int, seat: int) -> int:
    return choose(seat, choose(partners >> seat & 1, _PARTNER, _RIVAL), _SELF)


@shared
def shown_by(view: View) -> Shown:
    rules, partners = view.rules, 0
    for seat in range(rules.sides, view.players, rules.sides):
        partners |= 1 << seat
    drawn = plays_in_a_hand(rules) - view.players * rules.hand_size
    voids = leaders = discards = follows = start = led = 0
    for play in range(view.plays):
        card = view.history_card[slot(play)]
        seat = from_player(view, view.history_seat[slot(play)])
        suit, height = suit_of(card), 1 + (8 * (13 - rank_of(card)) <= rules.deck)
        if play == 0 or play == start + view.players:
            start, led = play, suit
            leaders = _with_byte(leaders, suit, _relation(partners, seat))
        elif partners >> seat & 1:
            follows = choose(suit == led, _with_byte(follows, suit, height), follows)
            discards = choose(suit == led, discards, _with_byte(discards, suit, height))
        voids |= choose((suit != led) & (start >= drawn), 1 << seat + 8 * led, 0)
    return Shown(partners, (1 << view.players) - 2 - partners, voids, leaders, discards, follows)


@inlined
def _ruffing(view: View, shown: Shown, suit: int, seats: int) -> int:
    """Returns 0 if no such seat is known to lack the suit, 2 if one may trump it, or else 1."""
    lacking, trumps = _byte(shown.voids, suit) & seats, view.rules.trumps
    may_trump = lacking & ~_byte(shown.voids, trumps) and in_suit(view.unseen, trumps)
    return choose(lacking, choose(may_trump, 2, 1), 0)


# The position

_TRICKS_NEEDED = _layout.fact(7, 7, 3)  # for a majority: by its side, by the others; who has all
_ROLE = _layout.fact(6, 3, 4)  # the caller's seat, which side has announced, the trick
_HEAD = _layout.fact(3, 4, 6)  # see `_head`
_LED_SUIT = _layout.fact(8, 3, 6)  # cards unseen; `_ruffing` by rivals to come, and by partners
_TRUMP_COUNTS = _layout.fact(6, 8, 4)  # held, unseen, unseen above the best held
_TRUMP_VOIDS = _layout.fact(4, 2, 5)  # see `position_facts`
_SIDE_SUITS = _layout.fact(5, 4, 3)  # winners outside trumps, suits not held, trumps held
_RACE = _layout.fact(8, 8, 4)  # see `_race`
POSITION_ROWS = _layout.rows
POSITION_FACTS = 8


@inlined
def _tricks_needed(view: View, context: Context) -> int:
    own = tricks_of(view.tricks, view.rules, view.side)
    others, left = context.trick - own, count_bits(view.held) + context.draws
    majority = (context.trick + left) // 2 + 1
    has_all = choose(own, choose(others, 0, 1), choose(others, 2, 0))
    return row(_TRICKS_NEEDED, max(majority - own, 0), max(majority - others, 0), has_all)


@inlined
def _head_of_trick(view: View) -> int:
    """Returns 0 on lead, 1 if a partner heads the trick, and 2 if a rival does."""
    return choose(view.position, 2 - view.partner_heads, 0)


@inlined
def _head(view: View, context: Context) -> int:
    """Returns the row for who heads the trick, the unseen cards above, and if it was trumped."""
    card = max(view.winning_card, 0)
    over = count_bits(in_suit(view.unseen, suit_of(card)) >> card)
    is_ruff = (view.position > 0) & (suit_of(card) != view.led_suit)
    rest = 2 * min(context.after, 2) + is_ruff
    return row(_HEAD, _head_of_trick(view), choose(view.position, over, 0), rest)


@inlined
def _race(view: View) -> int:
    """Returns the row for what its side and the best rival still need, and the waiting tokens."""
    rules, best = view.rules, -1 << 62
    for side in range(rules.sides):
        best = max(best, choose(side == view.side, best, view.scores[slot(side)]))
    own, target = view.scores[slot(view.side)], rules.target
    if rules.hands:  # with no target, the leader is put as far from the end as hands are left
        target = max(own, best) + (rules.hands - view.hand_number) * choose(rules.tokens, 1, 50)
    step = choose(rules.tokens, 1, max(rules.target // 10, 1))
    needs = max((target - own - 1) // step, 0), max((target - best - 1) // step, 0)
    return row(_RACE, needs[0], needs[1], view.waiting_tokens)


@shared
def position_facts(view: View, context: Context, shown: Shown) -> tuple[int, ...]:
    """Returns the rows that all the seat's moves share."""
    trumps, winners, lacks = view.rules.trump_cards, 0, 0
    for suit in range(4):
        held = in_suit(view.held & ~trumps, suit)
        winners += higher(held, in_suit(view.unseen, suit))
        lacks += (held == 0) & (suit != view.rules.trumps)
    own, unseen = view.held & trumps, view.unseen & trumps
    no_trumps = choose(trumps, _byte(shown.voids, view.rules.trumps), 0)
    rivals_without = (no_trumps & _NEXT_SEAT != 0) + 2 * (no_trumps & shown.rivals > _NEXT_SEAT)
    announcer = _relation(shown.partners, from_player(view, max(view.announcer, 0)))
    announced = choose(view.announcer < 0, 0, 1 + (announcer == _RIVAL))
    to_come = choose(view.position, (2 << context.after) - 1, 0)
    led, led_unseen = view.led_suit, count_bits(in_suit(view.unseen, view.led_suit))
    support = 2 * _ruffing(view, shown, led, shown.partners & to_come) + (led == view.rules.trumps)
    return (
        _tricks_needed(view, context),
        row(_ROLE, from_player(view, view.caller), announced, context.trick),
        _head(view, context),
        row(_LED_SUIT, led_unseen, _ruffing(view, shown, led, shown.rivals & to_come), support),
        row(_TRUMP_COUNTS, count_bits(own), count_bits(unseen), above_the_top(own, unseen, 3)),
        row(_TRUMP_VOIDS, rivals_without, no_trumps & shown.partners != 0, count_bits(unseen)),
        row(_SIDE_SUITS, winners, lacks, count_bits(own)),
        _race(view),
    )


# A suit

_SUIT_COUNTS = _layout.fact(2, 6, 9)  # whether it is trumps; cards held, and unseen
_SUIT_TOPS = _layout.fact(2, 5, 25)  # likewise; unseen cards above the best held, and the next two
_SUIT_VOIDS = _layout.fact(3, 3, 6)  # `_ruffing` by the next seat, other rivals, and partners
_SIGNALS = _layout.fact(4, 3, 6)  # a `Shown`'s `leaders`, `discards` and `follows`
_RUFF_RISK = _layout.fact(2, 8, 6)  # whether it is trumps; its unseen cards, and unseen trumps
SUIT_FACTS = 5


@inlined
def suit_facts(view: View, shown: Shown, suit: int, trumps: int) -> tuple[int, ...]:
    """Returns the rows that the cards of one suit share, if `trumps` is the trump suit."""
    held, unseen, is_trumps = in_suit(view.held, suit), in_suit(view.unseen, suit), suit == trumps
    second = without_top(held)
    next_two = 5 * above_the_top(second, unseen, 4) + above_the_top(without_top(second), unseen, 4)
    return (
        row(_SUIT_COUNTS, is_trumps, count_bits(held), count_bits(unseen)),
        row(_SUIT_TOPS, is_trumps, above_the_top(held, unseen, 4), next_two),
        row(
            _SUIT_VOIDS,
            _ruffing(view, shown, suit, _NEXT_SEAT),
            _ruffing(view, shown, suit, shown.rivals & ~_NEXT_SEAT),
            2 * _ruffing(view, shown, suit, shown.partners) + is_trumps,
        ),
        row(
            _SIGNALS,
            _byte(shown.leaders, suit),
            _byte(shown.discards, suit),
            2 * _byte(shown.follows, suit) + is_trumps,
        ),
        row(_RUFF_RISK, is_trumps, count_bits(unseen), count_bits(in_suit(view.unseen, trumps))),
    )


# A card or a call

_CARD_RANKING = _layout.fact(2, 7, 7)  # whether it is a trump; unseen cards above it, and below
_TAKING = _layout.fact(3, 3, 12)  # see `card_facts`
_GAPS = _layout.fact(4, 4, 4)  # see `card_facts`
_CALL = _layout.fact(3, 5, 5)  # a trump call, pass or Kapothi; winners in the suit, and in others
_CALL_RANKS = _layout.fact(5, 24)  # for a trump call: cards held, and how high they are together
_LAST_TWO = _layout.fact(3, 6, 6)  # for Kapothi: trumps held; unseen cards that beat each card
MOVE_FACTS = 3
ROWS = _layout.rows


@inlined
def card_facts(view: View, context: Context, card: int) -> tuple[int, ...]:
    """Returns the rows of one legal card."""
    suit, below = suit_of(card), (1 << card) - 1
    held, unseen = in_suit(view.held, suit), in_suit(view.unseen, suit)
    over, is_trump = count_bits(unseen >> card), suit == view.rules.trumps
    heads = choose(view.beating >> card & 1, 1 + (view.beating & held & below != 0), 0)
    safety = 4 * min(over, 2) + 2 * (context.after > 0) + is_trump
    # The unseen cards between it and its neighbours in the hand, or 3 for no neighbour.
    upper, lower = held >> card >> 1, held & below
    gap_above = count_bits(unseen >> card & (2 << (lowest_bit(upper) & 31)) - 1)
    gap_below = count_bits((unseen & below) >> max(highest_bit(lower), 0))
    gaps = choose(upper, min(gap_above, 2), 3), choose(lower, min(gap_below, 2), 3)
    return (
        row(_CARD_RANKING, is_trump, over, count_bits(unseen & below)),
        row(_TAKING, _head_of_trick(view), heads, safety),
        row(_GAPS, gaps[0], gaps[1], 2 * (over == 0) + is_trump),
    )


@inlined
def _threats(view: View, card: int) -> int:
    """Counts the unseen cards that could beat a card when it is led."""
    trumps = choose(suit_of(card) == view.rules.trumps, 0, view.unseen & view.rules.trump_cards)
    return count_bits(in_suit(view.unseen, suit_of(card)) >> card) + count_bits(trumps)


@shared
def call_facts(view: View, shown: Shown, call: int) -> tuple[int, ...]:
    """Returns the rows of one legal call, which are as many as a card and its suit have here."""
    suit = choose(call < PASS, call - trump_call(0), view.rules.trumps)
    held, winners, height = in_suit(view.held, suit), 0, 0
    for other in range(4):
        winners += higher(in_suit(view.held & ~held, other), in_suit(view.unseen, other))
    for card in each(choose(call < PASS, held, 0)):
        height += max(rank_of(card) - 4, 0)
    one, other = _threats(view, lowest_bit(view.held)), _threats(view, highest_bit(view.held))
    risk = row(_LAST_TWO, count_bits(held), 1 + min(one, other), 1 + max(one, other))
    return suit_facts(view, shown, suit & 3, suit) + (  # noqa: RUF005 (numba cannot unpack here)
        row(_CALL, max(call + 1 - PASS, 0), higher(held, in_suit(view.unseen, suit)), winners),
        row(_CALL_RANKS, choose(call < PASS, count_bits(held), 0), height, 0),
        choose(call == KAPOTHI, risk, _LAST_TWO.start),
    )
