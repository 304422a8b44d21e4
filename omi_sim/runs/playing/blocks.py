"""The hot loop: plays a range of blocks, and logs each game and hand."""

from typing import NamedTuple

import numpy as np

from omi_sim.compilable import call_by_address, inlined
from omi_sim.engine import loop
from omi_sim.engine.state import MAX_TRICKS, Arena, State
from omi_sim.game.rules import SOURCES
from omi_sim.game.view import MAX_SEATS
from omi_sim.native.kernels import Kernel
from omi_sim.records import Ints, Matrix, Records, Vector, new_records
from omi_sim.runs.game_log import HANDS_IN_A_BATCH, Log, LoggedCards, LoggedGame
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
        row = occupants[entrant]
        loop.take_seat(arena, seat, entrant, loop.Occupant(row[0], row[1], row[2], row[3]))


@inlined
def _log_cards(state: State, cards: LoggedCards) -> None:
    cards.plays, cards.tricks = state.plays, state.tricks_done
    for place in range(52):
        cards.deck[place] = state.deck[place]
        cards.history[place] = state.history_card[place]
        cards.seats[place] = state.history_seat[place]
    for trick in range(MAX_TRICKS):
        cards.trick_winners[trick] = state.trick_winners[trick]


@inlined
def _log_game(arena: Arena, game: LoggedGame) -> None:
    game.hands = arena.state.hand_number + 1
    game.winner, game.paid_out = arena.state.winner, arena.state.paid_out
    for seat in range(MAX_SEATS):
        game.entrants[seat] = arena.entrants[seat]
        for source in range(len(SOURCES)):
            game.earned[source, seat] = arena.state.earned[source, seat]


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
        if hands > HANDS_IN_A_BATCH or games + plan.players > len(log.games):
            break
        draw_seating(plan, block, scratch.seating)
        for rotation in range(plan.players):
            arena.game = block * plan.players + rotation
            _take_seats(arena, occupants, scratch.seating, rotation)
            keys = keys_of(plan, block, rotation)
            loop.open_game(arena, keys)
            game = log.games[games]
            game.first_dealer, game.sweeps, game.tricks = arena.state.dealer, 0, 0
            while not arena.state.over:
                loop.fill_deck(arena.state, keys, scratch.shuffles)
                call_by_address(blocks.hand_entry, arena)
                game.sweeps += arena.state.swept
                game.tricks += arena.state.tricks_done
                for seat in range(MAX_SEATS):
                    log.scores[hands, seat] = arena.state.scores[seat]
                if blocks.with_cards[block - blocks.start]:
                    _log_cards(arena.state, log.cards[hands])
                hands += 1
            _log_game(arena, game)
            games += 1
    return games, hands
