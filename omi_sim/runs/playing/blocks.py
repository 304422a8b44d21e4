"""Seats and plays a range of blocks into a log. Seats and keys depend only on a block's number."""

from typing import NamedTuple, cast

import numpy as np

from omi_sim.compilable import inlined
from omi_sim.engine import step
from omi_sim.engine.drivers import Shuffle, follow_hand, new_shuffles, play_next_hand_fast
from omi_sim.engine.seats import GameKeys, occupant_in, open_game, take_seat
from omi_sim.engine.state import MAX_TRICKS, NOBODY, Arena, State
from omi_sim.game.rng import DEALS, SEAT_STREAMS, SEATINGS, advance, number_below, subkey
from omi_sim.game.view import MAX_SEATS
from omi_sim.native.compiling import Kernel
from omi_sim.records import Ints, Matrix, Records, Vector
from omi_sim.runs import game_log
from omi_sim.runs.game_log import HANDS_IN_A_LOG, Details, Log
from omi_sim.runs.plan import LineUp, Plan


class SeatingPlan(NamedTuple):
    """This is all that seating needs to know of a line-up, in a form that compiled code takes."""

    key: int
    sides: int
    entrants: int
    against: int
    blocks_per_deal: int = 1
    has_partner: int = 0  # if so, the partner's number follows the entrants'


def seating_plan_of(plan: Plan, line_up: LineUp) -> SeatingPlan:
    seats = line_up.sides, len(line_up.bots), int(line_up.against)
    has_partner = int(line_up.partner is not None)
    return SeatingPlan(plan.key_of(line_up), *seats, plan.blocks_per_deal(line_up), has_partner)


@inlined
def draw_seating(plan: SeatingPlan, block: int, seating: Ints) -> None:
    """Fills in the entrant of each side for the block's first game."""
    if plan.against:
        opponent = plan.entrants - 1
        for side in range(plan.sides):
            seating[side] = opponent if side else block % opponent
        return
    stream = subkey(subkey(plan.key, SEATINGS), block)
    # Every entrant gets the same number of sides. Any left over go to different ones at random.
    sure = plan.sides - plan.sides % plan.entrants
    for side in range(sure):
        seating[side] = side % plan.entrants
    side = sure
    while side < plan.sides:
        stream = advance(stream)
        seating[side] = number_below(stream, plan.entrants)
        repeated = False
        for earlier in range(sure, side):
            repeated |= seating[earlier] == seating[side]
        side += 0 if repeated else 1
    for side in range(1, plan.sides):
        stream = advance(stream)
        other = number_below(stream, side + 1)
        seating[side], seating[other] = seating[other], seating[side]


@inlined
def entrant_at(plan: SeatingPlan, seating: Ints, rotation: int, seat: int) -> int:
    """Returns the entrant or partner that has the seat in one of the block's games."""
    place = seat + rotation
    while place >= plan.sides:
        place -= plan.sides
    entrant = seating[place]
    if plan.has_partner and seat >= plan.sides:
        keeps_its_own = plan.against and entrant == plan.entrants - 1
        return entrant if keeps_its_own else plan.entrants
    return entrant


@inlined
def keys_of(plan: SeatingPlan, block: int, rotation: int) -> GameKeys:
    """Returns a game's keys. A block's games share their deals, unless it has one entrant."""
    if plan.blocks_per_deal > 1:  # each entrant gets the keys that it would get alone
        block //= plan.blocks_per_deal
    game = block * plan.sides + rotation
    deals = subkey(subkey(plan.key, DEALS), game if plan.entrants == 1 else block)
    return GameKeys(deals, subkey(subkey(plan.key, SEAT_STREAMS), game))


def seat_game(plan: Plan, line_up: LineUp, game: int) -> tuple[list[int], GameKeys]:
    """Returns the entrant or partner in each seat of one game, and the game's keys."""
    seating_plan, seating = seating_plan_of(plan, line_up), cast(Ints, [0] * line_up.sides)
    block, rotation = divmod(game, line_up.sides)
    draw_seating(seating_plan, block, seating)
    seats = range(line_up.players)
    entrants = [entrant_at(seating_plan, seating, rotation, seat) for seat in seats]
    return entrants, keys_of(seating_plan, block, rotation)


class Blocks(NamedTuple):
    """Each of some consecutive blocks has a flag here that says whether to log its cards."""

    start: int
    with_cards: Vector
    hand_entry: int  # see `play_next_hand_fast`


class Scratch(NamedTuple):
    """This is scratch space for the kernel, which allocates nothing."""

    seating: Vector
    shuffles: Records[Shuffle]


def new_scratch() -> Scratch:
    return Scratch(np.zeros(MAX_SEATS, np.int64), new_shuffles())


@inlined
def _take_seats(
    arena: Arena, occupants: Matrix, plan: SeatingPlan, seating: Ints, rotation: int
) -> None:
    for seat in range(arena.state.rules.players):
        entrant = entrant_at(plan, seating, rotation, seat)
        take_seat(arena, seat, entrant, occupant_in(occupants, entrant))


@Kernel
def play_blocks(
    arenas: Records[Arena],
    occupants: Matrix,  # has the `Occupant` of each entrant
    plan: SeatingPlan,
    blocks: Blocks,
    log: Log,
    scratch: Scratch,
) -> tuple[int, int]:
    """Plays the blocks, or as many as the log has room for. Returns the games and hands logged."""
    arena = arenas[0]
    games = hands = 0
    for block in range(blocks.start, blocks.start + len(blocks.with_cards)):
        if hands > HANDS_IN_A_LOG or games + plan.sides > len(log.games):
            break
        draw_seating(plan, block, scratch.seating)
        for rotation in range(plan.sides):
            arena.game = block * plan.sides + rotation
            _take_seats(arena, occupants, plan, scratch.seating, rotation)
            open_game(arena, keys_of(plan, block, rotation))
            game = log.games[games]
            game_log.log_opening(arena.state, game)
            while play_next_hand_fast(arena, scratch.shuffles, blocks.hand_entry):
                game_log.log_hand(arena.state, game, log, hands)
                if blocks.with_cards[block - blocks.start]:
                    game_log.log_cards(arena.state, log.cards[hands])
                hands += 1
            game_log.log_ending(arena, game)
            games += 1
    return games, hands


@inlined
def _note_choice(context: tuple[State, Vector, Vector], move: int) -> None:
    """Notes a play's choice. What it notes for a call is replaced at the lead that follows."""
    state, held, legal = context
    held[state.plays], legal[state.plays] = step.held_cards(state), state.legal


@Kernel
def fill_details(arenas: Records[Arena], log: Log, details: Details) -> None:
    """Fills in the details that a log lacks, by following its games."""
    state, row = arenas[0].state, 0
    for game in range(len(log.games)):
        step.start_game(state, log.games[game].first_dealer)
        for _ in range(log.games[game].hands):
            cards, context = log.cards[row], (state, details.held[row], details.legal[row])
            follow_hand(state, game_log.recorded(cards), _note_choice, context)
            details.trumps[row], details.announcers[row] = state.rules.trumps, state.announcer
            row += 1
    step.forget_trumps(state)  # a metric sees these rules


def details_of(arenas: Records[Arena], log: Log) -> Details:
    """Returns the details of a log that has all its cards and was played under these rules.

    Only users' metrics and `--per-play` need what each seat held and could play. So the games are
    followed again here, and `play_blocks` does not pay for it.
    """
    cards, hands = log.cards, len(log.cards)
    was_played = np.arange(MAX_TRICKS) < cards["tricks"][:, None]
    details = Details(
        cards["plays"].astype(np.int64),
        np.empty(hands, np.int64),
        np.empty(hands, np.int64),
        np.where(was_played, cards["trick_winners"], NOBODY).astype(np.int64),
        cards["history"].astype(np.int64),
        cards["seats"].astype(np.int64),
        np.zeros((hands, 52), np.int64),
        np.zeros((hands, 52), np.int64),
    )
    fill_details(arenas, log, details)
    return details
