"""Samples worlds in proportion to how likely they make the other seats' moves so far.

What a seat played depends on what it held at the time. So a belief holds a whole deck, which says
when each card reached whom, and the state before each of the hand's moves. It wanders through the
possible decks by the Metropolis method. It proposes to exchange two or three cards, and accepts
with the ratio of the two decks' likelihoods. Only the moves that saw a changed hand are judged
again. Like any world, it is made from the view's public fields alone.

The likelihood of a move comes from the caller, compiled or not. `next_question` therefore runs
until it needs one, and takes the answer in its next call.
"""

from typing import Annotated, TypeAlias

from omi_sim.bits import count_bits, lowest_bit, nth_bit, slot
from omi_sim.cards import ALL_CARDS, KAPOTHI, NO_CARD, PASS, TRUMP_CALLS, each, trump_call
from omi_sim.compilable import inlined, precompiled, shared
from omi_sim.engine import step
from omi_sim.engine.state import NOBODY, BySeat, Deck, SeatData, State
from omi_sim.engine.view import view_on
from omi_sim.engine.worlds import WorldData
from omi_sim.game.rng import subkey
from omi_sim.game.view import MAX_SEATS, View, draw_below
from omi_sim.records import Bytes, Ints, Records

_MOST_MOVES = 54
_EVERY_MOVE = (1 << _MOST_MOVES) - 1
_LEAST_LIKELIHOOD = 1e-5  # so that no product of them rounds to 0
_FIRST_SWEEPS = 6  # proposals for each card, before the first world
_FINE = 1 << 30


class PastMove:
    """This is one of the hand's moves. In its state, only the mover's cards are right."""

    state: State
    move: int
    likelihood: float
    proposed: float  # its likelihood in the deck that is being proposed


class Proposal:
    """A proposal moves each of some cards to the place of the next, and the last to the first's."""

    size: int  # 0 if none is open
    cards: Annotated[Bytes, 3]
    places: Annotated[Bytes, 3]  # where they were
    changed: int  # the set of past moves at which the mover would have held other cards
    unasked: int  # those of them that are still to be judged
    allowance: float  # it fails once this falls below 1


class BeliefData:
    """A belief's record stores each set of past moves as a word with one bit for each move."""

    world: WorldData  # as it is now, but for the hidden cards
    seat_data: SeatData  # for the views of past moves, and for the belief's own random numbers
    past: Annotated[Records[PastMove], _MOST_MOVES]
    moves: int
    moves_of: BySeat
    # By place in the deck: who got its card, and which of their moves came after that.
    holder: Deck
    after: Annotated[Ints, 52]
    dealt: int  # the places that have been dealt or drawn
    # By card: its place, the moves up to its own, and those that showed the mover to lack it.
    place: Deck
    until: Annotated[Ints, 52]
    ruled_out: Annotated[Ints, 52]
    hidden: int  # the cards whose places are unknown
    unplayed: int  # those of them that have not been played
    proposal: Proposal
    proposals_left: int
    asked: int  # the past move that the last question was about
    worlds: int  # how many it has given


Belief: TypeAlias = Records[BeliefData]  # an array of one, like a `World`


@inlined
def _random_below(belief: BeliefData, n: int) -> int:
    return draw_below(view_on(belief.world.state, belief.seat_data), n)


@inlined
def _random_card(belief: BeliefData, cards: int) -> int:
    return nth_bit(cards, _random_below(belief, count_bits(cards)))


# Setting up


@shared
def _note_move(belief: BeliefData, move: int) -> None:
    """Keeps the state that is being stepped, and goes on in a copy of it."""
    number = belief.moves
    past = belief.past[slot(number)]
    past.move, past.likelihood, past.state = move, 1.0, belief.past[_MOST_MOVES - 1].state
    belief.moves_of[slot(past.state.seat)] |= 1 << number
    belief.moves = number + 1


@inlined
def _note_arrival(belief: BeliefData, seat: int, moves_before: int) -> None:
    belief.holder[slot(belief.dealt)] = seat
    belief.after[slot(belief.dealt)] = -1 << moves_before
    belief.dealt += 1


@inlined
def _replay_deal(belief: BeliefData, state: State) -> None:
    now, rules = belief.world.state, belief.world.state.rules
    for seat in range(MAX_SEATS):
        state.scores[seat] = now.scores_at_deal[seat]
    step.clear_hand(state)
    step.forget_trumps(state)
    seen, seat = step.cards_dealt(state.rules), step.caller_of(state)
    if rules.trumps_called and rules.trumps >= 0:
        state.seat, state.legal = seat, TRUMP_CALLS
        _note_move(belief, trump_call(rules.trumps))
        step.set_trumps(state, rules.trumps)
    for place in range(rules.players * step.cards_dealt(rules)):
        _note_arrival(belief, seat, int(place >= rules.players * seen))
        seat = step.left_of(seat, rules.players)
    state.legal = 0


@inlined
def _replay_play(belief: BeliefData, state: State, seat: int, card: int) -> None:
    """Plays a card by the engine's rules, in a game in which every seat holds every card."""
    for each_seat in range(MAX_SEATS):
        state.hands[each_seat] = ALL_CARDS
    state.seat, stock = seat, state.stock
    if step.is_call_due(state):
        call = KAPOTHI if belief.world.state.announcer == seat else PASS
        _note_move(belief, call)
        step.make_call(state, call)
    for lacked in each(step.ruled_out_by(state, card)):
        belief.ruled_out[lacked] |= 1 << belief.moves
    belief.until[slot(card)] = (2 << belief.moves) - 1
    _note_move(belief, card)
    step.play_card(state, card)
    if state.seat == NOBODY:
        raise ValueError("no deal fits this view: the game would have ended before it")
    seat = state.seat
    for _ in range(stock - state.stock):
        _note_arrival(belief, seat, belief.moves)
        seat = step.left_of(seat, state.rules.players)


@inlined
def _held_at(belief: BeliefData, card: int, place: int) -> int:
    """Returns the past moves at which the mover held a card, if it lay at this place."""
    return belief.after[slot(place)] & belief.until[slot(card)]


@inlined
def _fits(belief: BeliefData, card: int, place: int) -> bool:
    """Tells whether every move so far would have been legal, with the card at this place."""
    moves, until = _held_at(belief, card, place), belief.until[slot(card)]
    own_play = 0 if until == _EVERY_MOVE else (until + 1) >> 1
    return moves & (belief.ruled_out[slot(card)] | own_play) == own_play


@inlined
def _toggle(belief: BeliefData, card: int, moves: int) -> None:
    while moves:
        state = belief.past[slot(lowest_bit(moves))].state
        state.hands[slot(state.seat)] ^= 1 << card
        moves &= moves - 1


@inlined
def _first_deck(belief: BeliefData, seat: int) -> None:
    """Gives each of a seat's places the card that fits and was played soonest.

    If any order of its cards fits, this one does.
    """
    cards = belief.world.state.hands[slot(seat)]
    for number in range(belief.moves):
        past = belief.past[number]
        if past.state.seat == seat:
            past.state.hands[slot(seat)] = 0
            cards |= 1 << past.move & ALL_CARDS
    belief.hidden |= cards
    for place in range(belief.dealt):
        if belief.holder[place] == seat:
            belief.after[place] &= belief.moves_of[slot(seat)]
            soonest = NO_CARD
            for card in each(cards):
                is_sooner = soonest == NO_CARD or belief.until[card] < belief.until[soonest]
                soonest = card if is_sooner and _fits(belief, card, place) else soonest
            if soonest == NO_CARD:
                raise ValueError("no deal fits this view")
            belief.place[soonest], cards = place, cards ^ 1 << soonest
            _toggle(belief, soonest, _held_at(belief, soonest, place))


@precompiled
def open_belief(belief: BeliefData) -> None:
    """Sets up a belief that holds zeros, but for a newly sampled `world`."""
    now, state = belief.world.state, belief.past[_MOST_MOVES - 1].state
    belief.past[_MOST_MOVES - 1].state = now  # no hand has so many moves before a decision
    belief.seat_data.stream[0] = belief.world.seat_data.stream[0]
    for card in range(52):
        belief.until[card] = _EVERY_MOVE
    _replay_deal(belief, state)
    for play in range(now.plays):
        _replay_play(belief, state, now.history_seat[play], now.history_card[play])
    for seat in range(now.rules.players):
        if seat != now.seat:
            _first_deck(belief, seat)
    for place in range(belief.dealt, now.rules.deck):
        belief.place[now.deck[place]], belief.holder[place] = place, NOBODY
        belief.hidden |= 1 << now.deck[place]
    belief.unplayed = belief.hidden & ~now.played
    belief.asked = NOBODY
    everyones = (1 << belief.moves) - 1
    belief.proposal.changed = belief.proposal.unasked = everyones ^ belief.moves_of[slot(now.seat)]
    belief.proposal.allowance = 1e300
    belief.proposals_left = _FIRST_SWEEPS * count_bits(belief.hidden)


# Wandering


@inlined
def _move_card(belief: BeliefData, card: int, place: int) -> int:
    """Puts a card at a place, and returns the past moves at which a hand changes."""
    changed = _held_at(belief, card, belief.place[slot(card)]) ^ _held_at(belief, card, place)
    belief.place[slot(card)] = place
    _toggle(belief, card, changed)
    return changed


@inlined
def _propose(belief: BeliefData) -> None:
    """Opens a proposal, unless the cards that it picks would make some move illegal.

    Some have three cards, since exchanges of two cannot always get round the seats' voids.
    """
    proposal, left = belief.proposal, belief.hidden
    size = 3 if _random_below(belief, 8) == 0 else 2
    if count_bits(left) < size:
        return
    for index in range(size):
        card = _random_card(belief, left)
        proposal.cards[index], proposal.places[index] = card, belief.place[slot(card)]
        left ^= 1 << card
    for index in range(size):
        if not _fits(belief, proposal.cards[index], proposal.places[(index + 1) % size]):
            return
    changed = 0
    for index in range(size):
        changed |= _move_card(belief, proposal.cards[index], proposal.places[(index + 1) % size])
    proposal.size, proposal.changed, proposal.unasked = size, changed, changed
    proposal.allowance = _FINE / (_random_below(belief, _FINE) + 0.5)
    while changed:
        proposal.allowance /= belief.past[slot(lowest_bit(changed))].likelihood
        changed &= changed - 1


@inlined
def _close_proposal(belief: BeliefData) -> None:
    proposal = belief.proposal
    if proposal.allowance < 1:
        for index in range(proposal.size):
            _move_card(belief, proposal.cards[index], proposal.places[index])
    else:
        while proposal.changed:
            past = belief.past[slot(lowest_bit(proposal.changed))]
            past.likelihood = past.proposed
            proposal.changed &= proposal.changed - 1
    proposal.size = proposal.changed = proposal.unasked = 0


@precompiled
def next_question(belief: BeliefData, answer: float) -> int:
    """Returns a past move whose likelihood is needed, or NO_CARD when the proposals run out.

    `asked_view` shows that move's position. `answer` is the likelihood of the move before.
    """
    proposal = belief.proposal
    if belief.asked != NOBODY:
        if not 0 <= answer <= 1:
            raise ValueError("a likelihood must be from 0 to 1")
        belief.past[slot(belief.asked)].proposed = max(answer, _LEAST_LIKELIHOOD)
        proposal.allowance *= max(answer, _LEAST_LIKELIHOOD)
    while True:
        # No likelihood is above 1, so a proposal that has used up its allowance cannot recover.
        while proposal.unasked and proposal.allowance >= 1:
            belief.asked = lowest_bit(proposal.unasked)
            proposal.unasked &= proposal.unasked - 1
            past = belief.past[slot(belief.asked)]
            if not step.is_call_due(past.state):
                step.give_turn(past.state, past.state.seat, step.cards_to_follow(past.state))
            if count_bits(past.state.legal) > 1:
                return past.move
            past.proposed = 1.0
        _close_proposal(belief)
        if belief.proposals_left <= 0:
            belief.asked = NOBODY
            return NO_CARD
        belief.proposals_left -= 1
        _propose(belief)


@inlined
def asked_view(belief: BeliefData) -> View:
    return view_on(belief.past[slot(belief.asked)].state, belief.seat_data)


@precompiled
def fill_world(belief: BeliefData, world: WorldData) -> None:
    """Makes a copy of `belief.world` hold the belief's deck, with the undealt cards shuffled."""
    state, undealt = world.state, 0
    for seat in range(state.rules.players):
        state.hands[seat] = state.hands[seat] if seat == state.seat else 0
    for card in each(belief.unplayed):
        holder = belief.holder[slot(belief.place[card])]
        if holder == NOBODY:
            undealt |= 1 << card
        else:
            state.hands[slot(holder)] |= 1 << card
    for place in range(belief.dealt, state.rules.deck):
        state.deck[place] = _random_card(belief, undealt)
        undealt ^= 1 << state.deck[place]
    belief.worlds += 1
    world.seat_data.stream[0] = subkey(belief.seat_data.stream[0], belief.worlds)
