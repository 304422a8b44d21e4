"""The rules of play, written once. Everything that plays, checks or explains a card asks here.

A game is `start_game`, then until `state.over`: fill `state.deck`, `deal`, and `play_card` until
`state.seat` is NOBODY.
"""

import math

from omi_sim.bits import choose, count_bits, slot, unlikely
from omi_sim.cards import ACES, ALL_CARDS, contains, in_suit, suit_of
from omi_sim.compilable import inlined
from omi_sim.engine.state import FROM_ACES, FROM_BONUS, FROM_PENALTY, FROM_TRICKS, NOBODY, State
from omi_sim.game.rules import SOURCES
from omi_sim.game.view import MAX_SEATS, RulesView
from omi_sim.records import Ints

# Dealing and drawing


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
    clear_hand(state)
    leader = left_of(state.dealer, players)
    _deal_hands(state, leader)
    give_turn(state, leader, ALL_CARDS)


@inlined
def clear_hand(state: State) -> None:
    """Sets up what everyone knows at the start of a hand. Nobody holds a card yet."""
    for seat in range(MAX_SEATS):
        state.hands[seat] = state.tricks[seat] = 0
        state.scores_at_deal[seat] = state.scores[seat]
    for play in range(52):
        state.history_card[play] = state.history_seat[play] = -1
    state.played = state.plays = state.tricks_done = state.swept = 0
    state.stock = _cards_to_draw(state.rules)
    state.total_plays = state.rules.players * cards_dealt_to_each(state.rules) + state.stock
    clear_trick(state)


@inlined
def cards_dealt_to_each(rules: RulesView) -> int:
    """How many cards a seat starts a hand with."""
    return rules.hand_size


@inlined
def _cards_to_draw(rules: RulesView) -> int:
    undealt = 52 - rules.players * rules.hand_size
    if not rules.draw:
        return 0
    return undealt - undealt % rules.players if rules.leftover_aside else undealt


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
def take_from_stock(state: State) -> tuple[int, int]:
    """After a trick: the seat that draws first, and how many seats draw, clockwise from it."""
    drawn = min(state.rules.players, state.stock)
    state.stock -= drawn
    return best_seat(state), drawn


@inlined
def _draw(state: State) -> None:
    players, top = state.rules.players, state.total_plays - state.stock
    seat, drawn = take_from_stock(state)
    while drawn > 0:
        state.hands[slot(seat)] |= 1 << state.deck[slot(top)]
        seat, top, drawn = left_of(seat, players), top + 1, drawn - 1


# What may be played


@inlined
def give_turn(state: State, seat: int, to_follow: int) -> None:
    """To this seat, which must play one of `to_follow` if it can."""
    held = state.hands[slot(seat)]
    while unlikely(held == 0):  # only a short last trick passes anyone over
        seat = left_of(seat, state.rules.players)
        held = state.hands[seat]
    state.seat = seat
    state.legal = _legal_among(state, held, to_follow)


@inlined
def _legal_among(state: State, held: int, to_follow: int) -> int:
    return choose(held & to_follow, held & to_follow, held)


@inlined
def cards_to_follow(state: State) -> int:
    """The cards of which the next player must play one, if it holds any."""
    just_an_ace = state.plays == state.trick_start + 1 and table_cards(state) & ACES
    return ALL_CARDS if state.rules.led_ace_free and just_an_ace else state.led_cards


@inlined
def is_legal(state: State, card: int) -> bool:
    """Whether the seat on turn may play this, which can be any integer."""
    return bool(card >> 6 == 0 and state.legal >> card & 1)


@inlined
def ruled_out_by(state: State, card: int) -> int:
    """The cards that the next player cannot hold, if `card` is legal for it."""
    to_follow = cards_to_follow(state)
    return choose(to_follow >> card & 1, 0, to_follow)


def why_illegal(state: State, card: int) -> str:
    """The reason why the seat on turn may not play a card."""
    if contains(held_cards(state), card):
        return "does not follow suit"
    return "was already played" if contains(state.played, card) else "is not held"


# Who heads the trick


@inlined
def clear_trick(state: State) -> None:
    """Makes way for the next lead."""
    state.trick_start, state.played_before = state.plays, state.played
    state.trick_end = min(state.plays + state.rules.players, state.total_plays)
    state.led_cards, state.best = ALL_CARDS, 0


@inlined
def claim(strength: int, seat: int) -> int:
    """A card's claim to a trick, such that the largest wins.

    Its strength is the card plus one if it follows suit, and 0 for a led ace that ranks lowest.
    """
    return strength << 3 | seat


@inlined
def best_seat(state: State) -> int:
    """Whose card heads the trick."""
    return state.best & 7


@inlined
def best_card(state: State) -> int:
    """The card that heads the trick; -1 on lead."""
    strength = state.best >> 3
    return choose(strength, strength - 1, state.history_card[slot(state.trick_start)])


@inlined
def heading_cards(state: State) -> int:
    """The cards that would head the trick as it stands, whoever holds them."""
    return state.led_cards & -1 << (state.best >> 3)


@inlined
def add_to_trick(state: State, seat: int, card: int) -> int:
    """The part of a play that everyone sees. Returns `cards_to_follow`, which it has at hand."""
    play = state.plays
    state.played |= 1 << card
    state.history_card[slot(play)], state.history_seat[slot(play)] = card, seat
    state.plays = play + 1
    if play == state.trick_start:
        state.led_cards = in_suit(ALL_CARDS, suit_of(card) & 3)
        state.best = claim(choose(ACES >> card & state.rules.led_ace_low, 0, card + 1), seat)
        return cards_to_follow(state)
    follows = state.led_cards >> card & 1
    state.best = max(state.best, choose(follows, claim(card + 1, seat), 0))
    return state.led_cards


@inlined
def without_equals(rules: RulesView, legal: int, apart: int) -> int:
    """Drops each card that is equal in effect to a lower one in `legal`.

    Two cards of a suit are equal if neither is an ace, and no card of `apart` lies between them.
    """
    plain = legal & ~ACES
    # Adding carries a bit up from each card, through the gaps, to the next card that matters.
    gaps = ~(legal | apart | ACES)
    return legal & ~((gaps + (plain << 1)) & plain)


# Where the cards are


@inlined
def held_cards(state: State) -> int:
    """Of the seat on turn."""
    return state.hands[slot(state.seat)]


@inlined
def table_cards(state: State) -> int:
    """Those played to this trick."""
    return state.played ^ state.played_before


@inlined
def unseen_cards(state: State) -> int:
    """Those that the seat on turn neither holds nor has seen played."""
    return ALL_CARDS & ~(held_cards(state) | state.played)


# Playing and scoring


@inlined
def play_card(state: State, card: int) -> None:
    """Plays a legal card, with all that follows from it up to the end of the game."""
    seat = state.seat
    state.hands[slot(seat)] ^= 1 << card
    to_follow = add_to_trick(state, seat, card)
    if state.plays == state.trick_end:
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
        _draw(state)
        clear_trick(state)
        give_turn(state, winner, ALL_CARDS)


@inlined
def _score_trick(state: State, winner: int) -> None:
    rules = state.rules
    aces = count_bits(table_cards(state) & ACES)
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
        return won == rules.hand_size
    due = (
        state.tricks_done == rules.hand_size
        if rules.sweep_first
        else state.plays == state.total_plays
    )
    return due & (won == state.tricks_done)


@inlined
def _pay(state: State, seat: int, source: int, points: int) -> None:
    state.scores[slot(seat)] += points
    state.earned[source, slot(seat)] += points


def score_step(rules: RulesView) -> int:
    """A number that every score is a multiple of."""
    points = rules.trick_points, rules.ace_points, rules.sweep_bonus, rules.lost_trick_penalty
    return math.gcd(*points) or 1


# The end of the game


@inlined
def sole_leader(scores: Ints, players: int) -> int:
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
