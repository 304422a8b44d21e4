"""The kernels of a review: what a card costs, by playing the hand on from it and from another.

The judge has the bot's seat from then on. So over a hand, the costs add up to just what the judge
would have scored more than the bot.
"""

from typing import NamedTuple

from omi_sim.bits import count_bits
from omi_sim.commands.review.mistakes import REVIEW_MEASURES
from omi_sim.compilable import inlined, shared
from omi_sim.engine import loop, step
from omi_sim.engine.search.worlds import Places, WorldData, sample_into
from omi_sim.engine.state import NOBODY, Arena
from omi_sim.engine.view import view_on
from omi_sim.game.rng import subkey
from omi_sim.native.kernels import Kernel
from omi_sim.records import Cube, Matrix, Records
from omi_sim.runs.game_log import Log, LoggedCards
from omi_sim.runs.playing.seating import SeatingPlan, keys_of

_JUDGE = 0  # its entrant, which in the log is the bot's
_LOST, _DECISIONS, _DIFFERENCES = map(REVIEW_MEASURES.index, ("lost", "decisions", "differences"))


class Position:
    """A game at a decision on which the two differ."""

    arena: Arena
    kind: int
    card: int
    better: int


class Notes(NamedTuple):
    """What is written down in going over some games."""

    totals: Cube  # [game, kind, REVIEW_MEASURES]
    positions: Records[Position]  # the last is scratch, for all that there is no room for


class Sampling(NamedTuple):
    """Working space for fresh deals. The second record of each holds zeros."""

    worlds: Records[WorldData]
    places: Records[Places]


@shared
def _score_after(arena: Arena, card: int) -> int:
    """Of the seat on turn, at the end of the hand."""
    seat = arena.state.seat
    step.play_card(arena.state, card)
    while arena.state.seat != NOBODY:
        step.play_card(arena.state, loop.ask_for_card(arena))
    return arena.state.scores[seat]


@shared
def _cost(arena: Arena, start: Arena, card: int, better: int) -> int:
    """Both cards are played on from `start`, with the same chance. `arena` ends as that again."""
    cost = 0
    for is_better in range(2):
        cost += (2 * is_better - 1) * _score_after(arena, better if is_better else card)
        loop.copy_game(arena, start)
    return cost


@inlined
def _kind_of(arena: Arena) -> int:
    """Its place in KINDS."""
    state = arena.state
    follows = step.held_cards(state) & state.led_cards
    kind = 0 if state.plays == state.trick_start else 1 if follows else 2
    return 2 * kind + (state.stock == 0)


@shared
def _go_over_hand(
    arena: Arena, cards: LoggedCards, totals: Matrix, positions: Records[Position], found: int
) -> int:
    state = arena.state
    for place in range(52):
        state.deck[place] = cards.deck[place]
    step.deal(state)
    for play in range(cards.plays):
        # Everyone is asked, so that what they remember keeps up with the game.
        card, better = int(cards.history[play]), loop.ask_for_card(arena)
        if arena.entrants[state.seat] == _JUDGE and count_bits(state.legal) > 1:
            kind = _kind_of(arena)
            totals[kind, _DECISIONS] += 1
            if better != card:
                position = positions[found]
                position.kind, position.card, position.better = kind, card, better
                loop.copy_game(position.arena, arena)
                totals[kind, _LOST] += _cost(arena, position.arena, card, better)
                totals[kind, _DIFFERENCES] += 1
                found = min(found + 1, len(positions) - 1)
        step.play_card(state, card)
    return found


@Kernel
def go_over_games(
    arenas: Records[Arena], occupants: Matrix, plan: SeatingPlan, first: int, log: Log, notes: Notes
) -> int:
    """Follows logged games with the judge in the bot's seat. Returns the positions kept."""
    arena, hand, found = arenas[0], 0, 0
    for number in range(len(log.games)):
        game, arena.game = log.games[number], first + number
        for seat in range(plan.players):
            entrant = game.entrants[seat]
            loop.take_seat(arena, seat, entrant, loop.occupant_in(occupants, entrant))
        loop.open_game(arena, keys_of(plan, arena.game // plan.players, arena.game % plan.players))
        for _ in range(game.hands):
            found = _go_over_hand(
                arena, log.cards[hand], notes.totals[number], notes.positions, found
            )
            hand += 1
    return found


@Kernel
def cost_in_fresh_deals(
    arenas: Records[Arena], positions: Records[Position], sampling: Sampling, key: int, deals: int
) -> tuple[int, int]:
    """Of the first position, over deals of the cards that its seat cannot see: Σcost and Σcost².

    The second position is scratch.
    """
    arena, position, start = arenas[0], positions[0], positions[1].arena
    total = squares = 0
    for deal in range(deals):
        loop.copy_game(arena, position.arena)
        for seat in range(arena.state.rules.players):
            arena.seats[seat].stream[0] = subkey(subkey(key, deal), seat)
            arena.seats[seat].fresh = 1  # which seeds the global generators from that
        sampling.worlds[0], sampling.places[0] = sampling.worlds[1], sampling.places[1]  # type: ignore[index]
        view = view_on(arena.state, arena.seats[arena.state.seat])
        sample_into(sampling.worlds[0], sampling.places[0], view)
        arena.state = sampling.worlds[0].state
        loop.copy_game(start, arena)
        cost = _cost(arena, start, position.card, position.better)
        total, squares = total + cost, squares + cost * cost
    return total, squares
