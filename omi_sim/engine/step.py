"""The rules of play are written here once, for all that plays, checks or explains a move.

A game is `start_game`, then until `state.over`: fill `state.deck`, `deal`, and `make_move` until
`state.seat` is NOBODY. The loops that do so are in `drivers.py`. A move is a card or a call, and
`state.legal` says which is due. `scores.py` has the rules of scoring.
"""

from collections.abc import Sequence
from typing import NamedTuple

from omi_sim.bits import as_word, choose, keep_members, lowest_bit, slot, unlikely
from omi_sim.cards import (
    ACES,
    ALL_CARDS,
    CALLS,
    KAPOTHI,
    NO_CARD,
    PASS,
    TRUMP_CALLS,
    contains,
    each,
    in_suit,
    rank_of,
    trump_call,
)
from omi_sim.compilable import inlined, shared
from omi_sim.engine import scores
from omi_sim.engine.state import NOBODY, State
from omi_sim.game.view import MAX_SEATS, RulesView, View, side_of
from omi_sim.records import Bytes, ByteVector

_TRUMP = 64  # what being a trump adds to a card's strength
_CLUBS = in_suit(ALL_CARDS, 0)
# A whole trick waits for the led suit, and looking it up takes half as long as working it out.
_SUIT_START = bytes(card - rank_of(card) for card in range(52)).ljust(64, b"\0")
_ANNOUNCING = CALLS & ~TRUMP_CALLS
_ANNOUNCEMENT_DUE = "the call must be pass or kapothi"


# Dealing and drawing


@inlined
def left_of(seat: int, players: int) -> int:
    """Returns the next seat clockwise."""
    if players == 4:  # with four players, `& 3` is quicker than a comparison
        return seat + 1 & 3
    return choose(seat + 1 == players, 0, seat + 1)


@inlined
def from_player(view: View, seat: int) -> int:
    """Returns a seat's number when seats are counted clockwise from the player."""
    return seat - view.seat + choose(seat < view.seat, view.players, 0)


@inlined
def start_game(state: State, first_dealer: int) -> None:
    """Clears the scores. `state.rules` must be set."""
    scores.clear_scores(state)
    forget_trumps(state)
    state.hand_number = -1
    state.dealer = first_dealer
    state.seat = state.winner = NOBODY
    state.over = 0


@inlined
def shorten_deck(deck: Bytes, rules: RulesView) -> None:
    """Takes the cards that are not in the deck out of a shuffle of all 52."""
    if unlikely(rules.deck < 52):
        keep_members(deck, rules.deck_cards)


@inlined
def deal(state: State) -> None:
    """Starts the next hand from `state.deck`, dealing one card at a time, clockwise."""
    rules = state.rules
    state.hand_number += 1
    if state.hand_number > 0:
        state.dealer = left_of(state.dealer, rules.players)
    clear_hand(state)
    forget_trumps(state)
    _deal_rounds(state, 0, cards_dealt(rules))
    give_turn(state, caller_of(state), ALL_CARDS)
    if unlikely(rules.trumps_called):
        state.legal = TRUMP_CALLS


@inlined
def caller_of(state: State) -> int:
    """Returns the seat that leads the hand's first trick, and calls any trumps."""
    return left_of(state.dealer, state.rules.players)


@inlined
def cards_dealt(rules: RulesView) -> int:
    """Returns how many cards each seat has been dealt. Some come only once trumps are called."""
    is_waiting = rules.trumps_called & (rules.trumps < 0)
    return choose(is_waiting, min(rules.call_after, rules.hand_size), rules.hand_size)


@inlined
def _deal_rounds(state: State, first: int, stop: int) -> None:
    players, seat = state.rules.players, caller_of(state)
    for turn in range(players):
        held = state.hands[slot(seat)] if first else 0
        for round_ in range(first, stop):
            held |= 1 << state.deck[slot(turn + players * round_)]
        state.hands[slot(seat)] = held
        seat = left_of(seat, players)


@inlined
def clear_hand(state: State) -> None:
    """Sets up what everyone knows at the start of a hand. Nobody holds a card yet."""
    for seat in range(MAX_SEATS):
        state.hands[seat] = state.tricks[seat] = 0
        state.scores_at_deal[seat] = state.scores[seat]
    for play in range(52):
        state.history_card[play] = state.history_seat[play] = -1
    state.played = state.plays = state.tricks_done = state.swept = state.calls = 0
    state.announcer = NOBODY
    state.stock = _cards_to_draw(state.rules)
    state.total_plays = plays_in_a_hand(state.rules)
    clear_trick(state)


@inlined
def plays_in_a_hand(rules: RulesView) -> int:
    """Returns how many cards a hand has, unless the game ends before its last trick."""
    return rules.players * rules.hand_size + _cards_to_draw(rules)


@inlined
def has_short_trick(rules: RulesView) -> bool:
    """Tells whether some seats have no card left for a hand's last trick."""
    return _cards_to_draw(rules) % rules.players != 0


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
    if not state.rules.draw:
        return
    players, top = state.rules.players, state.total_plays - state.stock
    seat, drawn = take_from_stock(state)
    while drawn > 0:
        state.hands[slot(seat)] |= 1 << state.deck[slot(top)]
        seat, top, drawn = left_of(seat, players), top + 1, drawn - 1


# Calls


@inlined
def set_trumps(state: State, suit: int) -> None:
    state.rules.trumps, state.rules.trump_cards = suit, in_suit(ALL_CARDS, suit)  # type: ignore[misc]


@inlined
def forget_trumps(state: State) -> None:
    """Takes back the last hand's trumps, if they were called."""
    if unlikely(state.rules.trumps_called):
        set_trumps(state, -1)


@inlined
def is_call_due(state: State) -> bool:
    return state.legal > ALL_CARDS


@shared
def make_call(state: State, call: int) -> None:
    """Makes a legal call. The same seat then leads."""
    state.calls, state.last_call_at = state.calls | 1 << call, state.plays
    if call < PASS:
        seen = cards_dealt(state.rules)
        set_trumps(state, call - trump_call(0))
        _deal_rounds(state, seen, state.rules.hand_size)
    elif call == KAPOTHI:
        state.announcer = state.seat
    give_turn(state, state.seat, ALL_CARDS)


@shared
def default_call(legal: int, held: int) -> int:
    """Returns the engine's call for a bot that makes none.

    It never announces. As trumps it names the longest suit, of equals the one with the higher sum
    of ranks, and then the first.
    """
    best, best_weight = PASS, -1
    for suit in range(4 if legal & TRUMP_CALLS else 0):
        weight = 0
        for card in each(in_suit(held, suit)):
            weight += 100 + rank_of(card)  # a whole suit's ranks add up to less than 100
        if weight > best_weight:
            best, best_weight = trump_call(suit), weight
    return best


@inlined
def _may_announce(state: State) -> bool:
    """Tells whether two tricks are left, and the side on lead has won all the others."""
    rules, cards_left = state.rules, state.total_plays - state.plays
    won = scores.tricks_of(state.tricks, rules, side_of(rules, state.seat))
    return won == state.tricks_done and rules.players < cards_left <= 2 * rules.players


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
def is_legal(state: State, move: int) -> bool:
    """Tells whether the seat on turn may make `move`, which can be any integer."""
    return bool(move >> 6 == 0 and state.legal >> move & 1)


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
    """Returns the words that follow "which", for an illegal card or call."""
    held, is_call = held_cards(state), contains(CALLS, card)
    if is_call_due(state):
        due = "a trump suit must be called" if state.legal & TRUMP_CALLS else _ANNOUNCEMENT_DUE
        return f"is {'the wrong call' if is_call else 'not a call'}: {due}"
    if is_call:
        return "is a call, where a card is due"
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
    as_plain = claim(card + 1, seat)
    own = as_plain if is_lead else choose(state.led_cards >> card & 1, as_plain, 0)
    # `trumps_called` is a constant in a fused loop, which then needs no branch here.
    if unlikely(state.rules.trumps_called | state.rules.trump_cards):
        own = choose(state.rules.trump_cards >> card & 1, as_plain + claim(_TRUMP, 0), own)
    if is_lead:
        state.led_cards = _CLUBS << _SUIT_START[card & 63]
        is_low = ACES >> card & state.rules.led_ace_low
        state.best = choose(is_low, claim(0, seat), own)
        return cards_to_follow(state)
    state.best = max(state.best, own)
    return state.led_cards


# Where the cards are


@inlined
def held_cards(state: State) -> int:
    """Returns the cards of the seat on turn."""
    return state.hands[slot(state.seat)]


@inlined
def table_cards(state: State) -> int:
    """Returns the cards played to this trick."""
    return state.played ^ state.played_before


# Playing


@inlined
def make_move(state: State, move: int) -> None:
    """Makes a legal call, or plays a legal card."""
    if unlikely(is_call_due(state)):
        make_call(state, move)
    else:
        play_card(state, move)


@inlined
def play_card(state: State, card: int) -> None:
    """Plays a legal card, with all that follows from it up to the end of the game."""
    to_follow = lay_card(state, card, state.plays == state.trick_start)
    if state.plays == state.trick_end:
        finish_trick(state, state.rules.partnership != 0)
    else:
        pass_turn(state, to_follow)


@inlined
def lay_card(state: State, card: int, is_lead: bool) -> int:
    """Takes the first step of `play_card`. Returns the cards that the next seat must follow."""
    seat = state.seat
    state.hands[slot(seat)] ^= 1 << card
    return add_to_trick(state, seat, card, is_lead)


@inlined
def pass_turn(state: State, to_follow: int) -> None:
    """Takes the second step of `play_card`, when the trick goes on."""
    give_turn(state, left_of(state.seat, state.rules.players), to_follow)


@inlined
def finish_trick(state: State, partnership: bool) -> None:
    """Takes the second step of `play_card`, after a trick's last card.

    `partnership` is that flag of the rules, which a caller may know when it is compiled.
    """
    rules, winner = state.rules, best_seat(state)
    if not partnership:
        scores.score_trick(state, winner, state.tricks[slot(winner)], table_cards(state))
    elif not rules.tokens:
        scores.score_trick_for_side(state, side_of(rules, winner), table_cards(state))
    state.trick_winners[slot(state.tricks_done)] = winner
    state.tricks_done += 1
    state.tricks[slot(winner)] += 1
    score = state.scores[slot(winner)]
    reached_target = rules.finish_trick and score >= rules.target and scores.has_target(rules)
    if reached_target or state.plays == state.total_plays:
        _finish_hand(state)
    else:
        _draw(state)
        clear_trick(state)
        give_turn(state, winner, ALL_CARDS)
        if partnership and rules.kapothi_announced and _may_announce(state):
            state.legal = _ANNOUNCING


@inlined
def _finish_hand(state: State) -> None:
    state.seat, state.legal = NOBODY, 0
    if unlikely(state.rules.tokens):
        scores.score_hand(state)
    scores.end_game_if_due(state)


@inlined
def trick_worth(view: View, cards: int) -> int:
    """Returns what this trick would pay its winner if it held these cards.

    It leaves out the sweep bonus and any scoring plugin. Under tokens, a trick pays nothing.

    >>> from omi_sim import make_view
    >>> view = make_view("KH 2C", table="AH 3H")
    >>> trick_worth(view, view.table)
    35
    """
    is_last = view.plays - view.position + view.trick_size == plays_in_a_hand(view.rules)
    return scores.points_for(view.rules, as_word(cards), is_last)


@inlined
def is_being_scored(state: State) -> bool:
    """Tells whether the trick is complete but unpaid, as it is while a scoring plugin runs."""
    return state.seat != NOBODY and state.plays == state.trick_end


# Recorded hands


class RecordedHand(NamedTuple):
    """A recorded hand has the first `plays` of `cards`, and the set of its `calls`."""

    deck: Bytes | ByteVector | Sequence[int]
    cards: Bytes | ByteVector | Sequence[int]
    plays: int
    calls: int


@inlined
def recorded_move(state: State, hand: RecordedHand) -> int:
    """Returns the hand's next move, which may be illegal, or NO_CARD if its record ends here.

    A record need not have its pass. A seat that could have announced, and then led, has passed.
    """
    if state.legal & hand.calls:
        return lowest_bit(state.legal & hand.calls)
    if state.plays == hand.plays:
        return NO_CARD
    return PASS if state.legal >> PASS & 1 else as_word(hand.cards[state.plays])
