"""The hot loop: plays a range of blocks, and logs each game and hand."""

from typing import NamedTuple

import numpy as np

from omi_sim.compilable import call_by_address, inlined
from omi_sim.engine import loop
from omi_sim.engine.state import Arena
from omi_sim.game.view import MAX_SEATS
from omi_sim.native.kernels import Kernel
from omi_sim.records import Ints, Matrix, Records, Vector, new_records
from omi_sim.runs.game_log import (
    HANDS_IN_A_LOG,
    Log,
    log_cards,
    log_ending,
    log_hand,
    log_opening,
)
from omi_sim.runs.playing.seating import SeatingPlan, draw_seating, entrant_at, keys_of


class Blocks(NamedTuple):
    """Consecutive blocks, and for each whether to log its cards."""

    start: int
    with_cards: Vector
    hand_entry: int  # see `engine/hand_entry.py`


class Scratch(NamedTuple):
    """Working space, since the kernel allocates nothing."""

    seating: Vector
    shuffles: Records[loop.Shuffle]


def new_scratch() -> Scratch:
    """Empty working space."""
    return Scratch(np.zeros(MAX_SEATS, np.int64), new_records(loop.Shuffle, loop.KEPT_SHUFFLES))


@inlined
def _take_seats(arena: Arena, occupants: Matrix, seating: Ints, rotation: int) -> None:
    players = arena.state.rules.players
    for seat in range(players):
        entrant = entrant_at(seating, players, rotation, seat)
        loop.take_seat(arena, seat, entrant, loop.occupant_in(occupants, entrant))


@Kernel
def play_blocks(
    arenas: Records[Arena],
    occupants: Matrix,
    plan: SeatingPlan,
    blocks: Blocks,
    log: Log,
    scratch: Scratch,
) -> tuple[int, int]:
    """Plays the blocks, or as many as the log has room for.

    `occupants` holds each entrant's `Occupant`. Returns the games and hands logged.
    """
    arena = arenas[0]
    games = hands = 0
    for block in range(blocks.start, blocks.start + len(blocks.with_cards)):
        if hands > HANDS_IN_A_LOG or games + plan.players > len(log.games):
            break
        draw_seating(plan, block, scratch.seating)
        for rotation in range(plan.players):
            arena.game = block * plan.players + rotation
            _take_seats(arena, occupants, scratch.seating, rotation)
            loop.open_game(arena, keys_of(plan, block, rotation))
            game = log.games[games]
            log_opening(arena.state, game)
            while not arena.state.over:
                loop.fill_deck(arena, scratch.shuffles)
                call_by_address(blocks.hand_entry, arena)
                log_hand(arena.state, game, log.scores[hands])
                if blocks.with_cards[block - blocks.start]:
                    log_cards(arena.state, log.cards[hands])
                hands += 1
            log_ending(arena, game)
            games += 1
    return games, hands
