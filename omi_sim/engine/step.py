"""The rules of play, written once. Everything that plays or checks a card steps these functions.

A game is `start_game`, then until `state.over`: fill `state.deck`, `deal`, and `play_card` until
`state.seat` is NOBODY.
"""

from omi_sim.bits import choose, count_bits, slot, unlikely
from omi_sim.cards import ACES, ALL_CARDS, in_suit, suit_of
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

    state.stock = cards_to_draw(state)
    state.total_plays = players * state.rules.hand_size + state.stock
    leader = left_of(state.dealer, players)
    _deal_hands(state, leader)
    start_trick(state, leader)


@inlined
def cards_to_draw(state: State) -> int:
    """How many cards a hand draws from its stock."""
    undealt: int = 52 - state.rules.players * state.rules.hand_size
    if not state.rules.draw:
        return 0
    return undealt - undealt % state.rules.players if state.rules.leftover_aside else undealt


@inlined
def _deal_hands(state: State, seat: int) -> None:
    """One card at a time from the top, clockwise from `seat`: so each gets every nth card."""
    players, hand_size = state.rules.players, state.rules.hand_size
    for turn in range(players):
        held = 0
        for round_ in range(hand_size):
            held |= 1 << state.deck[slot(turn + players * round_)]
        state.hands[slot(seat)] = held
        seat = left_of(seat, players)


@inlined
def _draw(state: State, seat: int) -> None:
    """One card each while the stock lasts, clockwise from `seat`."""
    players, stock = state.rules.players, state.stock
    top, drawn = state.total_plays - stock, min(players, stock)
    state.stock = stock - drawn
    while drawn > 0:
        state.hands[slot(seat)] |= 1 << state.deck[slot(top)]
        seat, top, drawn = left_of(seat, players), top + 1, drawn - 1


@inlined
def start_trick(state: State, leader: int) -> None:
    """Clears the table, and gives the turn to the leader."""
    state.trick_start, state.played_before = state.plays, state.played
    state.trick_end = min(state.plays + state.rules.players, state.total_plays)
    state.led_cards, state.best = ALL_CARDS, 0
    give_turn(state, leader, ALL_CARDS)


@inlined
def give_turn(state: State, seat: int, to_follow: int) -> None:
    """To this seat, which must play one of `to_follow` if it can."""
    held = state.hands[slot(seat)]
    while unlikely(held == 0):  # only a short last trick passes anyone over
        seat = left_of(seat, state.rules.players)
        held = state.hands[seat]
    state.seat = seat
    state.legal = choose(held & to_follow, held & to_follow, held)


@inlined
def is_legal(state: State, card: int) -> bool:
    """Whether the seat on turn may play this, which can be any integer."""
    return bool(card >> 6 == 0 and state.legal >> card & 1)


@inlined
def must_follow_suit(state: State, led_card: int, position: int) -> bool:
    """Whether the card at `position` of a trick has to follow suit if it can."""
    return not (state.rules.led_ace_free and position == 1 and ACES >> led_card & 1)


@inlined
def claim(strength: int, seat: int) -> int:
    """A card's claim to a trick, such that the largest wins.

    Its strength is the card plus one if it follows suit, and 0 for a led ace that ranks lowest.
    """
    return strength << 3 | seat


@inlined
def best_strength(state: State) -> int:
    """Of the card that heads the trick. Any card of the led suit from this one up beats it."""
    return int(state.best >> 3)


@inlined
def best_seat(state: State) -> int:
    """Whose card heads the trick."""
    return int(state.best & 7)


@inlined
def play_card(state: State, card: int) -> None:
    """Plays a legal card, with all that follows from it up to the end of the game."""
    seat, play = state.seat, state.plays
    state.hands[slot(seat)] ^= 1 << card
    state.played |= 1 << card
    state.history_card[slot(play)], state.history_seat[slot(play)] = card, seat
    state.plays = play + 1

    to_follow = state.led_cards
    if play == state.trick_start:
        state.led_cards = in_suit(ALL_CARDS, suit_of(card) & 3)
        state.best = claim(choose(ACES >> card & state.rules.led_ace_low, 0, card + 1), seat)
        to_follow = choose(must_follow_suit(state, card, 1), state.led_cards, ALL_CARDS)
    else:
        follows = to_follow >> card & 1
        state.best = max(state.best, choose(follows, claim(card + 1, seat), 0))
    if play + 1 == state.trick_end:
        _finish_trick(state)
    else:
        give_turn(state, left_of(seat, state.rules.players), to_follow)


@inlined
def _finish_trick(state: State) -> None:
    winner = best_seat(state)
    state.trick_winners[slot(state.tricks_done)] = winner
    state.tricks_done += 1
    state.tricks[winner] += 1
    _score_trick(state, winner)
    reached_target = state.rules.finish_trick and state.scores[winner] >= state.rules.target
    if reached_target or state.plays == state.total_plays:
        _finish_hand(state)
    else:
        _draw(state, winner)
        start_trick(state, winner)


@inlined
def _score_trick(state: State, winner: int) -> None:
    rules = state.rules
    aces = count_bits((state.played ^ state.played_before) & ACES)
    _pay(state, winner, FROM_TRICKS, rules.trick_points)
    _pay(state, winner, FROM_ACES, rules.ace_points * aces)
    if unlikely(_completes_sweep(state, state.tricks[winner])):
        state.swept = 1
        _pay(state, winner, FROM_BONUS, rules.sweep_bonus)
    if rules.lost_trick_penalty:
        for play in range(state.trick_start, state.plays):
            seat = state.history_seat[slot(play)]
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
    return bool(due & (won == state.tricks_done))


@inlined
def _pay(state: State, seat: int, source: int, points: int) -> None:
    state.scores[slot(seat)] += points
    state.earned[source, slot(seat)] += points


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
