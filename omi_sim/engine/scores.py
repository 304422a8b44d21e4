"""The rules of scoring say what a trick or a hand pays, and when that ends the game.

`step.py` calls these. Partners always have the same score, and a side is known by its lowest seat.
"""

import math

from omi_sim.bits import choose, count_bits, slot, unlikely
from omi_sim.cards import ACES, each
from omi_sim.compilable import call_by_address, inlined, shared
from omi_sim.engine.state import AWARDS, NOBODY, State
from omi_sim.game.rules import SOURCES
from omi_sim.game.view import MAX_SEATS, RulesView, side_of
from omi_sim.records import Ints

# The rows of `State.earned`.
_FROM_TRICKS, _FROM_ACES, _FROM_BONUS, _FROM_PENALTY, _FROM_HOUSE = range(len(SOURCES))
_AS_CALLER, _AS_DEFENDER, _FOR_KAPOTHI, _FOR_FAILED_KAPOTHI = range(len(AWARDS))


# Sides


@inlined
def clear_scores(state: State) -> None:
    for seat in range(MAX_SEATS):
        state.scores[seat] = 0
        for source in range(len(SOURCES)):
            state.earned[source, seat] = 0
    state.paid_out = state.waiting_tokens = 0


@inlined
def tricks_of(tricks: Ints, rules: RulesView, side: int) -> int:
    """Returns the tricks that a side has won, given those of each seat."""
    won = tricks[slot(side)]
    if unlikely(rules.teams):
        seat = side + rules.teams
        while seat < rules.players:
            won, seat = won + tricks[slot(seat)], seat + rules.teams
    return won


@inlined
def _pay(state: State, side: int, source: int, points: int) -> None:
    state.scores[slot(side)] += points
    state.earned[source, slot(side)] += points


@shared
def _copy_scores_to_partners(state: State) -> None:
    sides = state.rules.sides
    for seat in range(sides, MAX_SEATS):
        if seat < state.rules.players:
            state.scores[slot(seat)] = state.scores[slot(seat - sides)]


# Points


@shared
def score_trick_for_side(state: State, side: int, cards: int) -> None:
    """Does the work of `score_trick` for a side that may have several seats."""
    score_trick(state, side, tricks_of(state.tricks, state.rules, side), cards)
    _copy_scores_to_partners(state)


@inlined
def score_trick(state: State, side: int, won_before: int, cards: int) -> None:
    """Pays the points for a trick of these cards, to the lowest seat of the side that won it."""
    rules, before = state.rules, state.scores[slot(side)]
    for_aces = rules.ace_points * count_bits(cards & ACES)
    is_sweep = _completes_sweep(state, won_before + 1)
    if unlikely(rules.house_points):  # first, since a plugin sees the scores as they stood
        bonus = choose(is_sweep, rules.sweep_bonus, 0)
        paid_below = rules.trick_points + for_aces + bonus
        _pay(state, side, _FROM_HOUSE, _points_by_house_rules(state, cards, bonus) - paid_below)
    _pay(state, side, _FROM_TRICKS, rules.trick_points)
    _pay(state, side, _FROM_ACES, for_aces)
    if unlikely(is_sweep):
        state.swept = 1
        _pay(state, side, _FROM_BONUS, rules.sweep_bonus)
    state.paid_out += abs(state.scores[slot(side)] - before)
    if rules.lost_trick_penalty:
        _take_penalties(state, side)


@shared
def _take_penalties(state: State, winners: int) -> None:
    """Takes the penalty once from each other side that played to the trick."""
    exempt = 1 << winners
    for play in range(state.trick_start, state.plays):
        side = side_of(state.rules, state.history_seat[slot(play)])
        penalty = choose(exempt >> side & 1, 0, state.rules.lost_trick_penalty)
        _pay(state, side, _FROM_PENALTY, -penalty)
        exempt |= 1 << side


@inlined
def points_for(rules: RulesView, cards: int, is_last: bool) -> int:
    """Returns what the switches pay for a trick of these cards, without any sweep bonus."""
    points = rules.trick_points + choose(is_last, rules.last_trick_bonus, 0)
    for card in each(cards):
        points += rules.card_points[slot(card)]
    return choose(rules.tokens, 0, points)


@shared
def _points_by_house_rules(state: State, cards: int, bonus: int) -> int:
    is_last = state.plays == state.total_plays
    state.switches_pay = points_for(state.rules, cards, is_last) + bonus
    if state.rules.scoring:
        return call_by_address(state.scoring_entry, state)
    return state.switches_pay


@inlined
def _completes_sweep(state: State, won: int) -> bool:
    rules, done = state.rules, state.tricks_done + 1
    if rules.sweep_any:
        return won == rules.hand_size
    due = done == rules.hand_size if rules.sweep_first else state.plays == state.total_plays
    return due & (won == done)


# Tokens


@inlined
def tokens_for(rules: RulesView, award: int) -> int:
    """Returns what one of AWARDS pays, without any waiting tokens."""
    for_a_win = choose(award == _AS_CALLER, rules.caller_tokens, rules.defender_tokens)
    for_all = choose(award == _FOR_KAPOTHI, rules.kapothi_tokens, rules.failed_kapothi_tokens)
    return choose(award < _FOR_KAPOTHI, for_a_win, for_all)


@shared
def score_hand(state: State) -> None:
    """Pays the tokens for a hand that has been played out, or has more wait after a tie."""
    rules, callers = state.rules, (state.dealer + 1) & 1  # there are two sides
    lead = 2 * tricks_of(state.tricks, rules, callers) - state.tricks_done
    state.swept = abs(lead) == state.tricks_done
    winners, award = callers ^ (lead < 0), choose(lead > 0, _AS_CALLER, _AS_DEFENDER)
    is_tie = lead == 0
    if unlikely(state.announcer != NOBODY):
        winners, is_tie = state.announcer & 1 ^ (not state.swept), False
        award = choose(state.swept, _FOR_KAPOTHI, _FOR_FAILED_KAPOTHI)
    elif not rules.kapothi_announced:
        award = choose(state.swept, _FOR_KAPOTHI, award)
    waiting = state.waiting_tokens
    _pay(state, winners, _FROM_HOUSE, choose(is_tie, 0, tokens_for(rules, award) + waiting))
    _copy_scores_to_partners(state)
    state.hand_winner, state.award = choose(is_tie, NOBODY, winners), award
    state.waiting_tokens = choose(is_tie, rules.tie_tokens + choose(rules.ties_once, 0, waiting), 0)


# The end of the game


def can_take_points_away(rules: RulesView) -> bool:
    """Tells whether the switches can lower a score."""
    return not rules.tokens and bool(rules.negative_points or rules.lost_trick_penalty)


def score_step(rules: RulesView) -> int:
    """Returns a number that every score is a multiple of."""
    if rules.tokens:
        return math.gcd(rules.tie_tokens, *(tokens_for(rules, x) for x in range(len(AWARDS)))) or 1
    points = rules.trick_points, rules.sweep_bonus, rules.lost_trick_penalty, rules.last_trick_bonus
    return 1 if rules.scoring else math.gcd(*points, *rules.card_points) or 1


@inlined
def sole_leader(scores: Ints, sides: int) -> int:
    """Returns the side that is alone in the lead, or NOBODY."""
    leader, best = 0, scores[0]
    for side in range(1, sides):
        leader = choose(scores[side] > best, side, choose(scores[side] == best, NOBODY, leader))
        best = max(best, scores[side])
    return leader


@inlined
def has_target(rules: RulesView) -> bool:
    """Tells whether the target ends the game, and so sets its length."""
    return rules.hands == 0


@inlined
def end_game_if_due(state: State) -> None:
    """Decides, after a hand, whether the game is over and who has won it."""
    rules, hands = state.rules, state.hand_number + 1
    leader = sole_leader(state.scores, rules.sides)
    if leader != NOBODY:
        is_due = state.scores[leader] >= rules.target if has_target(rules) else hands >= rules.hands
        state.winner = choose(is_due, leader, NOBODY)
    state.over = state.winner != NOBODY or hands == rules.max_hands
