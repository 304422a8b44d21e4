"""Measures what a card costs, by playing the hand out after it and after the judge's card.

The judge takes the bot's seat for the rest of the hand. So over a hand, the costs add up to exactly
how much more the judge would have scored than the bot.
"""

from typing import NamedTuple

from omi_sim.bits import count_bits
from omi_sim.commands.review.mistakes import REVIEW_MEASURES
from omi_sim.compilable import inlined, shared
from omi_sim.engine import step
from omi_sim.engine.drivers import follow_hand, play_on
from omi_sim.engine.search.worlds import Places, WorldData, sample_into
from omi_sim.engine.seats import ask_for_card, copy_game, occupant_in, open_game, take_seat
from omi_sim.engine.state import Arena
from omi_sim.engine.view import view_on
from omi_sim.game.rng import subkey
from omi_sim.native.kernels import Kernel
from omi_sim.records import Cube, Matrix, Records, Vector
from omi_sim.runs.game_log import Log
from omi_sim.runs.playing.seating import SeatingPlan, keys_of

_JUDGE = 0  # the judge's entrant number, which in the log is the bot's
_LOST, _DECISIONS, _DIFFERENCES = map(REVIEW_MEASURES.index, ("lost", "decisions", "differences"))


class Position:
    """A position is a game at a decision on which the bot and the judge differ."""

    arena: Arena
    kind: int
    card: int
    better: int


class Notes(NamedTuple):
    """These arrays hold what `go_over_games` finds."""

    totals: Cube  # [game, kind, REVIEW_MEASURES]
    positions: Records[Position]  # the last is scratch space, for those that do not fit
    found: Vector  # one number: how many of `positions` have been filled


class Sampling(NamedTuple):
    """This is scratch space for fresh deals. The second record of each array holds zeros."""

    worlds: Records[WorldData]
    places: Records[Places]


@shared
def _score_after(arena: Arena, card: int) -> int:
    """Plays the card and then the rest of the hand. Returns the score of the card's seat."""
    seat = arena.state.seat
    step.play_card(arena.state, card)
    play_on(arena.state, ask_for_card, arena)
    return arena.state.scores[seat]


@shared
def _cost(arena: Arena, start: Arena, card: int, better: int) -> int:
    """Returns how much more `better` scores than `card`, with the same random numbers.

    `arena` must be a copy of `start`, and is one again afterwards.
    """
    cost = 0
    for is_better in range(2):
        score = _score_after(arena, better if is_better else card)
        cost += score if is_better else -score
        copy_game(arena, start)
    return cost


@inlined
def _kind_of(arena: Arena) -> int:
    """Returns the index in KINDS of the decision that is due."""
    state = arena.state
    follows = step.held_cards(state) & state.led_cards
    kind = 0 if state.plays == state.trick_start else 1 if follows else 2
    return 2 * kind + (state.stock == 0)


@shared
def _judge_play(context: tuple[Arena, Notes, int], play: int, card: int) -> None:
    """Notes what the bot's card cost, if the judge would have played another."""
    arena, notes, game = context
    better = ask_for_card(arena)  # every seat is asked, so that its memory keeps up with the game
    if arena.entrants[arena.state.seat] != _JUDGE or count_bits(arena.state.legal) == 1:
        return
    kind = _kind_of(arena)
    notes.totals[game, kind, _DECISIONS] += 1
    if better != card:
        position = notes.positions[notes.found[0]]
        position.kind, position.card, position.better = kind, card, better
        copy_game(position.arena, arena)
        notes.totals[game, kind, _LOST] += _cost(arena, position.arena, card, better)
        notes.totals[game, kind, _DIFFERENCES] += 1
        notes.found[0] = min(notes.found[0] + 1, len(notes.positions) - 1)


@Kernel
def go_over_games(
    arenas: Records[Arena], occupants: Matrix, plan: SeatingPlan, first: int, log: Log, notes: Notes
) -> None:
    """Follows logged games with the judge in the bot's seat, and fills in `notes`."""
    arena, hand = arenas[0], 0
    for number in range(len(log.games)):
        game, arena.game = log.games[number], first + number
        for seat in range(plan.players):
            entrant = game.entrants[seat]
            take_seat(arena, seat, entrant, occupant_in(occupants, entrant))
        open_game(arena, keys_of(plan, arena.game // plan.players, arena.game % plan.players))
        for _ in range(game.hands):
            cards, context = log.cards[hand], (arena, notes, number)
            follow_hand(arena.state, cards.deck, cards.history, cards.plays, _judge_play, context)
            hand += 1


@Kernel
def cost_in_fresh_deals(
    arenas: Records[Arena], positions: Records[Position], sampling: Sampling, key: int, deals: int
) -> tuple[int, int]:
    """Returns the sum of the first position's costs, and of their squares, over fresh deals.

    Each deal redraws the cards that the seat cannot see. The second position is scratch space.
    """
    arena, position, start = arenas[0], positions[0], positions[1].arena
    total = squares = 0
    for deal in range(deals):
        copy_game(arena, position.arena)
        for seat in range(arena.state.rules.players):
            arena.seats[seat].stream[0] = subkey(subkey(key, deal), seat)
            arena.seats[seat].fresh = 1  # so the global generators are seeded from that stream
        sampling.worlds[0], sampling.places[0] = sampling.worlds[1], sampling.places[1]  # type: ignore[index]
        view = view_on(arena.state, arena.seats[arena.state.seat])
        sample_into(sampling.worlds[0], sampling.places[0], view)
        arena.state = sampling.worlds[0].state
        copy_game(start, arena)
        cost = _cost(arena, start, position.card, position.better)
        total, squares = total + cost, squares + cost * cost
    return total, squares
