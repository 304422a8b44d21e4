"""The rules of play are written here once, for all that plays, checks or explains a card.

A game is `start_game`, then until `state.over`: fill `state.deck`, `deal`, and `play_card` until
`state.seat` is NOBODY. The loops that do so are in `drivers.py`.
"""

import math

from omi_sim.bits import as_word, choose, count_bits, lowest_bit, slot, unlikely
from omi_sim.cards import ACES, ALL_CARDS, contains, each, in_suit, suit_of
from omi_sim.compilable import call_by_address, inlined
from omi_sim.engine.state import NOBODY, State
from omi_sim.game.rules import SOURCES
from omi_sim.game.view import MAX_SEATS, RulesView, View
from omi_sim.records import Ints

_TRUMP = 64  # what being a trump adds to a card's strength
# The rows of `State.earned`.
_FROM_TRICKS, _FROM_ACES, _FROM_BONUS, _FROM_PENALTY, _FROM_HOUSE = range(len(SOURCES))

# Dealing and drawing


@inlined
def left_of(seat: int, players: int) -> int:
    """Returns the next seat clockwise."""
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
    state.over = state.paid_out = 0


@inlined
def shorten_deck(state: State) -> None:
    """Takes the cards that are not in the deck out of a shuffle of all 52."""
    if unlikely(state.rules.deck < 52):
        size = 0
        for place in range(52):
            card = state.deck[place]
            state.deck[slot(size)] = card
            size += state.rules.deck_cards >> card & 1


@inlined
def deal(state: State) -> None:
    """Starts the next hand from `state.deck`, dealing one card at a time, clockwise."""
    players, hand_size = state.rules.players, state.rules.hand_size
    state.hand_number += 1
    if state.hand_number > 0:
        state.dealer = left_of(state.dealer, players)
    clear_hand(state)
    leader = seat = left_of(state.dealer, players)
    for turn in range(players):
        held = 0
        for round_ in range(hand_size):
            held |= 1 << state.deck[slot(turn + players * round_)]
        state.hands[slot(seat)] = held
        seat = left_of(seat, players)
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
    state.total_plays = plays_in_a_hand(state.rules)
    clear_trick(state)


@inlined
def plays_in_a_hand(rules: RulesView) -> int:
    """Returns how many cards a hand has, unless the game ends before its last trick."""
    return rules.players * rules.hand_size + _cards_to_draw(rules)


@inlined
def _cards_to_draw(rules: RulesView) -> int:
    undealt = rules.deck - rules.players * rules.hand_size
    if not rules.draw:
        return 0
    return undealt - undealt % rules.players if rules.leftover_aside else undealt


@inlined
def take_from_stock(state: State) -> tuple[int, int]:
    """Counts off the draws after a trick. Returns who draws first, and how many seats draw."""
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
    """Gives the turn to a seat, which must play one of `to_follow` if it can."""
    held = state.hands[slot(seat)]
    while unlikely(held == 0):  # only a short last trick passes anyone over
        seat = left_of(seat, state.rules.players)
        held = state.hands[slot(seat)]
    state.seat = seat
    state.legal = _if_any(held, to_follow)
    if unlikely(state.rules.must_beat):
        state.legal = _if_any(state.legal, heading_cards(state))


@inlined
def _if_any(cards: int, required: int) -> int:
    return choose(cards & required, cards & required, cards)


@inlined
def cards_to_follow(state: State) -> int:
    """Returns the cards of which the next player must play one, if it holds any."""
    just_an_ace = state.plays == state.trick_start + 1 and table_cards(state) & ACES
    return ALL_CARDS if state.rules.led_ace_free and just_an_ace else state.led_cards


@inlined
def is_legal(state: State, card: int) -> bool:
    """Tells whether the seat on turn may play `card`, which can be any integer."""
    return bool(card >> 6 == 0 and state.legal >> card & 1)


@inlined
def ruled_out_by(state: State, card: int) -> int:
    """Returns the cards that the next player cannot hold, if `card` is legal for it."""
    to_follow = cards_to_follow(state)
    follows = to_follow >> card & 1
    lacks = choose(follows, 0, to_follow)
    if state.rules.must_beat and not heading_cards(state) >> card & 1:
        # One who follows suit was not free to trump, and so shows nothing about trumps.
        lacks |= heading_cards(state) & choose(follows, to_follow, ALL_CARDS)
    return lacks


def why_illegal(state: State, card: int) -> str:
    held = held_cards(state)
    if contains(held, card):
        follows = contains(_if_any(held, cards_to_follow(state)), card)
        return "does not head the trick" if follows else "does not follow suit"
    if not contains(state.rules.deck_cards, card):
        return "is not in the deck"
    return "was already played" if contains(state.played, card) else "is not held"


# Who heads the trick


@inlined
def clear_trick(state: State) -> None:
    state.trick_start, state.played_before = state.plays, state.played
    state.trick_end = min(state.plays + state.rules.players, state.total_plays)
    state.led_cards, state.best = ALL_CARDS, 0


@inlined
def claim(strength: int, seat: int) -> int:
    """Packs a card's strength and seat into one number, so that the largest wins the trick.

    The strength of a card that follows suit is its number plus one, and a trump's is higher still.
    A led ace that ranks lowest has strength 0.
    """
    return strength << 3 | seat


@inlined
def best_seat(state: State) -> int:
    """Returns the seat whose card heads the trick."""
    return state.best & 7


@inlined
def best_card(state: State) -> int:
    """Returns the card that heads the trick, or -1 before the lead."""
    strength = state.best >> 3 & _TRUMP - 1
    return choose(strength, strength - 1, state.history_card[slot(state.trick_start)])


@inlined
def heading_cards(state: State) -> int:
    """Returns the cards that would head the trick as it stands, whoever holds them."""
    strength, trumps = state.best >> 3, state.rules.trump_cards
    higher = -1 << (strength & _TRUMP - 1)
    return choose(strength & _TRUMP, trumps & higher, state.led_cards & higher | trumps)


@inlined
def add_to_trick(state: State, seat: int, card: int, is_lead: bool) -> int:
    """Does the part of a play that everyone sees, and returns `cards_to_follow`."""
    play = state.plays
    state.played |= 1 << card
    state.history_card[slot(play)], state.history_seat[slot(play)] = card, seat
    state.plays = play + 1
    strength, contenders = card + 1, state.led_cards
    if unlikely(state.rules.trump_cards):
        strength += choose(state.rules.trump_cards >> card & 1, _TRUMP, 0)
        contenders |= state.rules.trump_cards
    if is_lead:
        state.led_cards = in_suit(ALL_CARDS, suit_of(card) & 3)
        is_low = ACES >> card & state.rules.led_ace_low
        state.best = claim(choose(is_low, 0, strength), seat)
        return cards_to_follow(state)
    state.best = max(state.best, choose(contenders >> card & 1, claim(strength, seat), 0))
    return state.led_cards


@inlined
def without_equals(rules: RulesView, legal: int, in_play: int) -> int:
    """Drops each card that is equal in effect to a lower one in `legal`.

    Two cards of a suit are equal if neither is an ace, they score the same, and no card of
    `in_play` lies between them. Under a scoring plugin no cards are equal, since it can tell any
    two apart.
    """
    if not rules.house_points:
        return _lowest_of_each_run(legal, in_play)
    if rules.scoring:
        return legal
    distinct, left = 0, legal
    while left:
        points, alike = rules.card_points[lowest_bit(left)], 0
        for card in each(left):
            alike |= (rules.card_points[card] == points) << card
        distinct |= _lowest_of_each_run(alike, in_play)
        left ^= alike
    return distinct


@inlined
def _lowest_of_each_run(legal: int, in_play: int) -> int:
    """Keeps the lowest of each run of legal cards that no card of `in_play` or ace breaks.

    One addition does this for all runs at once, in place of a loop over the cards. Adding a bit
    just above each legal card sends a carry up through the cards that are out of play. It stops at
    the next card that matters, and if that card is legal too, it is dropped.
    """
    non_aces = legal & ~ACES
    gaps = ~(legal | in_play | ACES)
    return legal & ~((gaps + (non_aces << 1)) & non_aces)


# Where the cards are


@inlined
def held_cards(state: State) -> int:
    """Returns the cards of the seat on turn."""
    return state.hands[slot(state.seat)]


@inlined
def table_cards(state: State) -> int:
    """Returns the cards played to this trick."""
    return state.played ^ state.played_before


# Playing and scoring


@inlined
def play_card(state: State, card: int) -> None:
    """Plays a legal card, with all that follows from it up to the end of the game."""
    to_follow = lay_card(state, card, state.plays == state.trick_start)
    if state.plays == state.trick_end:
        finish_trick(state)
    else:
        pass_turn(state, to_follow)


@inlined
def lay_card(state: State, card: int, is_lead: bool) -> int:
    """Takes the first step of `play_card`. Returns the cards that the next seat must follow."""
    state.hands[slot(state.seat)] ^= 1 << card
    return add_to_trick(state, state.seat, card, is_lead)


@inlined
def pass_turn(state: State, to_follow: int) -> None:
    """Takes the second step of `play_card`, when the trick goes on."""
    give_turn(state, left_of(state.seat, state.rules.players), to_follow)


@inlined
def finish_trick(state: State) -> None:
    """Takes the second step of `play_card`, after a trick's last card."""
    rules, winner = state.rules, best_seat(state)
    _score_trick(state, winner)
    state.trick_winners[slot(state.tricks_done)] = winner
    state.tricks_done += 1
    state.tricks[slot(winner)] += 1
    score = state.scores[slot(winner)]
    reached_target = rules.finish_trick and score >= rules.target and has_target(rules)
    if reached_target or state.plays == state.total_plays:
        _finish_hand(state)
    else:
        _draw(state)
        clear_trick(state)
        give_turn(state, winner, ALL_CARDS)


@inlined
def _score_trick(state: State, winner: int) -> None:
    rules, before = state.rules, state.scores[slot(winner)]
    for_aces = rules.ace_points * count_bits(table_cards(state) & ACES)
    is_sweep = _completes_sweep(state, state.tricks[slot(winner)] + 1)
    if unlikely(rules.house_points):  # first, since a plugin sees the scores as they stood
        bonus = choose(is_sweep, rules.sweep_bonus, 0)
        paid_below = rules.trick_points + for_aces + bonus
        _pay(state, winner, _FROM_HOUSE, _points_by_house_rules(state, bonus) - paid_below)
    _pay(state, winner, _FROM_TRICKS, rules.trick_points)
    _pay(state, winner, _FROM_ACES, for_aces)
    if unlikely(is_sweep):
        state.swept = 1
        _pay(state, winner, _FROM_BONUS, rules.sweep_bonus)
    state.paid_out += abs(state.scores[slot(winner)] - before)
    if rules.lost_trick_penalty:
        for play in range(state.trick_start, state.plays):
            seat = state.history_seat[slot(play)]
            _pay(state, seat, _FROM_PENALTY, choose(seat == winner, 0, -rules.lost_trick_penalty))


@inlined
def points_for(rules: RulesView, cards: int, is_last: bool) -> int:
    """Returns what the switches pay for a trick of these cards, without any sweep bonus."""
    points = rules.trick_points + choose(is_last, rules.last_trick_bonus, 0)
    for card in each(cards):
        points += rules.card_points[slot(card)]
    return points


@inlined
def trick_worth(view: View, cards: int) -> int:
    """Returns what this trick would pay its winner if it held these cards.

    It leaves out the sweep bonus and any scoring plugin.

    >>> from omi_sim import make_view
    >>> view = make_view("KH 2C", table="AH 3H")
    >>> trick_worth(view, view.table)
    35
    """
    is_last = view.plays - view.position + view.trick_size == plays_in_a_hand(view.rules)
    return points_for(view.rules, as_word(cards), is_last)


@inlined
def _points_by_house_rules(state: State, bonus: int) -> int:
    is_last = state.plays == state.total_plays
    state.switches_pay = points_for(state.rules, table_cards(state), is_last) + bonus
    if state.rules.scoring:
        return call_by_address(state.scoring_entry, state)
    return state.switches_pay


@inlined
def is_being_scored(state: State) -> bool:
    """Tells whether the trick is complete but unpaid, as it is while a scoring plugin runs."""
    return state.seat != NOBODY and state.plays == state.trick_end


@inlined
def _completes_sweep(state: State, won: int) -> bool:
    rules, done = state.rules, state.tricks_done + 1
    if rules.sweep_any:
        return won == rules.hand_size
    due = done == rules.hand_size if rules.sweep_first else state.plays == state.total_plays
    return due & (won == done)


@inlined
def _pay(state: State, seat: int, source: int, points: int) -> None:
    state.scores[slot(seat)] += points
    state.earned[source, slot(seat)] += points


def score_step(rules: RulesView) -> int:
    """Returns a number that every score is a multiple of."""
    points = rules.trick_points, rules.sweep_bonus, rules.lost_trick_penalty, rules.last_trick_bonus
    return 1 if rules.scoring else math.gcd(*points, *rules.card_points) or 1


# The end of the game


@inlined
def sole_leader(scores: Ints, players: int) -> int:
    """Returns the seat that is alone in the lead, or NOBODY."""
    leader, best = 0, scores[0]
    for seat in range(1, players):
        leader = choose(scores[seat] > best, seat, choose(scores[seat] == best, NOBODY, leader))
        best = max(best, scores[seat])
    return leader


@inlined
def has_target(rules: RulesView) -> bool:
    """Tells whether the target ends the game, and so sets its length."""
    return rules.hands == 0


@inlined
def _finish_hand(state: State) -> None:
    rules, hands = state.rules, state.hand_number + 1
    state.seat = NOBODY
    state.legal = 0
    leader = sole_leader(state.scores, rules.players)
    if leader != NOBODY:
        is_due = state.scores[leader] >= rules.target if has_target(rules) else hands >= rules.hands
        state.winner = choose(is_due, leader, NOBODY)
    state.over = state.winner != NOBODY or hands == rules.max_hands
