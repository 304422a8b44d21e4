"""Plays a range of blocks into a log, and works out a log's details when they are needed."""

from typing import NamedTuple

import numpy as np

from omi_sim.compilable import inlined
from omi_sim.engine import step
from omi_sim.engine.drivers import Shuffle, follow_hand, new_shuffles, play_next_hand_fast
from omi_sim.engine.seats import occupant_in, open_game, take_seat
from omi_sim.engine.state import MAX_TRICKS, NOBODY, Arena, State
from omi_sim.game.view import MAX_SEATS
from omi_sim.native.kernels import Kernel
from omi_sim.records import Ints, Matrix, Records, Vector
from omi_sim.runs.game_log import (
    HANDS_IN_A_LOG,
    Details,
    Log,
    log_cards,
    log_ending,
    log_hand,
    log_opening,
)
from omi_sim.runs.playing.seating import SeatingPlan, draw_seating, entrant_at, keys_of


class Blocks(NamedTuple):
    """These are consecutive blocks, each with a flag that says whether to log its cards."""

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
def _take_seats(arena: Arena, occupants: Matrix, seating: Ints, rotation: int) -> None:
    players = arena.state.rules.players
    for seat in range(players):
        entrant = entrant_at(seating, players, rotation, seat)
        take_seat(arena, seat, entrant, occupant_in(occupants, entrant))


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
            open_game(arena, keys_of(plan, block, rotation))
            game = log.games[games]
            log_opening(arena.state, game)
            while play_next_hand_fast(arena, scratch.shuffles, blocks.hand_entry):
                log_hand(arena.state, game, log.scores[hands])
                if blocks.with_cards[block - blocks.start]:
                    log_cards(arena.state, log.cards[hands])
                hands += 1
            log_ending(arena, game)
            games += 1
    return games, hands


@inlined
def _note_choice(context: tuple[State, Vector, Vector], play: int, card: int) -> None:
    state, held, legal = context
    held[play], legal[play] = step.held_cards(state), state.legal


@Kernel
def fill_details(arenas: Records[Arena], log: Log, details: Details) -> None:
    """Fills in `details.held` and `details.legal`, by following the log's games."""
    state, row = arenas[0].state, 0
    for game in range(len(log.games)):
        step.start_game(state, log.games[game].first_dealer)
        for _ in range(log.games[game].hands):
            cards, context = log.cards[row], (state, details.held[row], details.legal[row])
            follow_hand(state, cards.deck, cards.history, cards.plays, _note_choice, context)
            row += 1


def details_of(arenas: Records[Arena], log: Log) -> Details:
    """Returns the details of a log that has all its cards and was played under these rules.

    Only users' metrics and `--per-play` need what each seat held and could play. So the games are
    followed again here, and `play_blocks` does not pay for it.
    """
    cards, hands = log.cards, len(log.cards)
    was_played = np.arange(MAX_TRICKS) < cards["tricks"][:, None]
    details = Details(
        cards["plays"].astype(np.int64),
        np.where(was_played, cards["trick_winners"], NOBODY).astype(np.int64),
        cards["history"].astype(np.int64),
        cards["seats"].astype(np.int64),
        np.zeros((hands, 52), np.int64),
        np.zeros((hands, 52), np.int64),
    )
    fill_details(arenas, log, details)
    return details
