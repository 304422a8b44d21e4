"""The rules of play, written once. Everything that plays or checks a card steps these functions.

A game is `start_game`, then until `state.over`: fill `state.deck`, `deal`, and `play_card` until
`state.seat` is NOBODY.
"""

from omi_sim.bits import choose, count_bits
from omi_sim.cards import ACES, ALL_CARDS, NO_CARD, in_suit, suit_of
from omi_sim.engine import helpers as helpers
from omi_sim.engine.state import (
    FROM_ACES,
    FROM_BONUS,
    FROM_PENALTY,
    FROM_TRICKS,
    NOBODY,
    SOURCES,
    State,
)
from omi_sim.game.view import MAX_SEATS
from omi_sim.native.compiling import inlined


@inlined
def left_of(seat: int, players: int) -> int:
    """The next seat clockwise."""
    return choose(seat + 1 == players, 0, seat + 1)


@inlined
def start_game(state: State, first_dealer: int) -> None:
    """Clears the scores. `state.rules` must be set."""
    for seat in range(MAX_SEATS):
        state.scores[seat] = 0
        for source in range(len(SOURCES)):
            state.earned[source, seat] = 0
    state.hand_number = -1
    state.dealer = first_dealer
    state.seat = state.winner = NOBODY
    state.over = 0


@inlined
def deal(state: State) -> None:
    """Starts the next hand from `state.deck`."""
    players = state.rules.players
    state.hand_number += 1
    if state.hand_number > 0:
        state.dealer = left_of(state.dealer, players)
    for seat in range(MAX_SEATS):
        state.hands[seat] = state.tricks[seat] = 0
        state.scores_at_deal[seat] = state.scores[seat]
    for play in range(52):
        state.history_card[play] = state.history_seat[play] = -1
    state.played = state.plays = state.tricks_done = state.swept = 0

    dealt = players * state.rules.hand_size
    state.stock = _cards_to_draw(state, 52 - dealt)
    state.total_plays = dealt + state.stock
    leader = left_of(state.dealer, players)
    _hand_out(state, leader, 0, dealt)
    _start_trick(state, leader)


@inlined
def _cards_to_draw(state: State, undealt: int) -> int:
    if not state.rules.draw:
        return 0
    return undealt - undealt % state.rules.players if state.rules.leftover_aside else undealt


@inlined
def _hand_out(state: State, seat: int, top: int, cards: int) -> None:
    """Gives out cards from deck[top] on, one at a time, clockwise from `seat`."""
    for place in range(top, top + cards):
        state.hands[seat] |= 1 << state.deck[place]
        seat = left_of(seat, state.rules.players)


@inlined
def _start_trick(state: State, leader: int) -> None:
    state.table = state.position = 0
    state.trick_size = min(state.rules.players, state.total_plays - state.plays)
    state.led_suit = state.winning_card = NO_CARD
    state.winning_seat = NOBODY
    state.heading = ALL_CARDS
    state.seat = _first_with_cards(state, leader)
    state.legal = state.hands[state.seat]


@inlined
def _first_with_cards(state: State, seat: int) -> int:
    """Only a short last trick passes anyone over."""
    while state.hands[seat] == 0:
        seat = left_of(seat, state.rules.players)
    return seat


@inlined
def is_legal(state: State, card: int) -> bool:
    """Whether the seat on turn may play this, which can be any integer."""
    return bool(card >> 6 == 0 and state.legal >> card & 1)


@inlined
def must_follow_suit(state: State, led_card: int, position: int) -> bool:
    """Whether the card at `position` of a trick has to follow suit if it can."""
    return not (state.rules.led_ace_free and position == 1 and ACES >> led_card & 1)


@inlined
def play_card(state: State, card: int) -> None:
    """Plays a legal card, with all that follows from it up to the end of the game."""
    seat, bit = state.seat, 1 << card
    state.hands[seat] ^= bit
    state.table |= bit
    state.played |= bit
    state.history_card[state.plays] = card
    state.history_seat[state.plays] = seat
    state.plays += 1

    if state.position == 0:
        _lead(state, seat, card)
    else:
        _follow(state, seat, card)
    state.position += 1
    if state.position == state.trick_size:
        _finish_trick(state)
        return
    state.seat = _first_with_cards(state, left_of(seat, state.rules.players))
    held = state.hands[state.seat]
    # Only the card after the lead can be excused, and then `card` is the led one.
    bound = choose(must_follow_suit(state, card, state.position), held & state.led_cards, 0)
    state.legal = choose(bound, bound, held)


@inlined
def _lead(state: State, seat: int, card: int) -> None:
    state.led_suit = suit_of(card)
    state.led_cards = in_suit(ALL_CARDS, state.led_suit)
    state.winning_card, state.winning_seat = card, seat
    ranks_lowest = ACES >> card & state.rules.led_ace_low
    state.heading = state.led_cards & choose(ranks_lowest, ~ACES, -2 << card)


@inlined
def _follow(state: State, seat: int, card: int) -> None:
    heads = state.heading >> card & 1
    state.winning_card = choose(heads, card, state.winning_card)
    state.winning_seat = choose(heads, seat, state.winning_seat)
    state.heading &= choose(heads, -2 << card, ALL_CARDS)


@inlined
def _finish_trick(state: State) -> None:
    winner = state.winning_seat
    state.trick_winners[state.tricks_done] = winner
    state.tricks_done += 1
    state.tricks[winner] += 1
    _score_trick(state, winner)
    reached_target = state.rules.finish_trick and state.scores[winner] >= state.rules.target
    if reached_target or state.plays == state.total_plays:
        _finish_hand(state)
        return
    drawn = min(state.rules.players, state.stock)
    _hand_out(state, winner, state.total_plays - state.stock, drawn)
    state.stock -= drawn
    _start_trick(state, winner)


@inlined
def _score_trick(state: State, winner: int) -> None:
    rules = state.rules
    _pay(state, winner, FROM_TRICKS, rules.trick_points)
    _pay(state, winner, FROM_ACES, rules.ace_points * count_bits(state.table & ACES))
    if _completes_sweep(state, state.tricks[winner]):
        state.swept = 1
        _pay(state, winner, FROM_BONUS, rules.sweep_bonus)
    if rules.lost_trick_penalty:
        for play in range(state.plays - state.trick_size, state.plays):
            seat = state.history_seat[play]
            _pay(state, seat, FROM_PENALTY, choose(seat == winner, 0, -rules.lost_trick_penalty))


@inlined
def _completes_sweep(state: State, won: int) -> bool:
    rules = state.rules
    if rules.sweep_any:
        return bool(won == rules.hand_size)
    due = (
        state.tricks_done == rules.hand_size
        if rules.sweep_first
        else state.plays == state.total_plays
    )
    return bool(due and won == state.tricks_done)


@inlined
def _pay(state: State, seat: int, source: int, points: int) -> None:
    state.scores[seat] += points
    state.earned[source, seat] += points


@inlined
def sole_leader(scores: State, players: int) -> int:
    """The seat that is alone in the lead, or NOBODY."""
    leader, best = 0, scores[0]
    for seat in range(1, players):
        leader = choose(scores[seat] > best, seat, choose(scores[seat] == best, NOBODY, leader))
        best = max(best, scores[seat])
    return leader


@inlined
def _finish_hand(state: State) -> None:
    state.seat = NOBODY
    state.legal = 0
    leader = sole_leader(state.scores, state.rules.players)
    if leader != NOBODY and state.scores[leader] >= state.rules.target:
        state.winner = leader
    state.over = state.winner != NOBODY or state.hand_number + 1 == state.rules.max_hands
