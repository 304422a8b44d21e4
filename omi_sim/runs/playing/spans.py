"""Plays a span's games side by side, for a line-up with a batch bot."""

from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np

from omi_sim.engine import loop
from omi_sim.engine.models import hall
from omi_sim.engine.state import Arena
from omi_sim.game.view import MAX_SEATS
from omi_sim.native.kernels import Kernel
from omi_sim.plugins.batching.hall import Hall
from omi_sim.plugins.players import Player
from omi_sim.records import Records, Vector, overlay
from omi_sim.runs.game_log import (
    Log,
    LoggedCards,
    log_cards,
    log_ending,
    log_hand,
    log_opening,
    new_log,
)
from omi_sim.runs.playing.seating import SeatingPlan, draw_seating, entrant_at, keys_of


class _Arrivals(NamedTuple):
    """A log whose hands stand in the order in which they ended."""

    log: Log
    games: Vector  # the place of each hand's game


@Kernel
def _open_games(
    arenas: Records[Arena], plan: SeatingPlan, first_block: int, log: Log, seating: Vector
) -> None:
    for place in range(len(arenas)):
        arena = arenas[place]
        arena.game = first_block * plan.players + place
        block, rotation = divmod(arena.game, plan.players)
        draw_seating(plan, block, seating)
        for seat in range(plan.players):
            arena.entrants[seat] = entrant_at(seating, plan.players, rotation, seat)
        loop.open_game(arena, keys_of(plan, block, rotation))
        log_opening(arena.state, log.games[place])


@Kernel
def _play_on(
    stage: Records[Arena],
    arenas: Records[Arena],
    shuffles: Records[loop.Shuffle],
    arrivals: _Arrivals,
    hands: int,
) -> int:
    """Until each game waits or is over. Returns the hands logged, counting on from `hands`."""
    arena, log = stage[0], arrivals.log
    for place in range(len(arenas)):
        if arenas[place].state.over:
            continue
        loop.copy_game(arena, arenas[place])  # where the parent can see it
        while not arena.state.over and hall.play_until_waiting(arena, shuffles):
            log_hand(arena.state, log.games[place], log.scores[hands])
            log_cards(arena.state, log.cards[hands])
            arrivals.games[hands] = place
            hands += 1
        if arena.state.over:
            log_ending(arena, log.games[place])
        loop.copy_game(arenas[place], arena)
    return hands


def prepare() -> None:
    """Loads the kernels, so that no chunk's time includes that."""
    for kernel in (_open_games, _play_on, hall.gather, hall.answer_all, hall.put_on_stage):
        kernel.load()


def play_span(
    stage: Records[Arena], players: Sequence[Player], seating: SeatingPlan, span: range
) -> Log:
    """Its log, with all cards. After an exception, `stage` holds the game that it came from."""
    games = len(span) * seating.players
    room = games * overlay(Arena, stage).state.rules.max_hands
    own, log = Hall(stage, games), new_log(games, room)
    arrivals = _Arrivals(log, np.empty(room, np.int64))
    _open_games(own.arenas, seating, span.start, log, np.empty(MAX_SEATS, np.int64))
    own.seat(players, play_on_stage=True)
    hands = _play_on(stage, own.arenas, own.shuffles, arrivals, 0)
    while own.answer_batches():
        hands = _play_on(stage, own.arenas, own.shuffles, arrivals, hands)
    order = np.argsort(arrivals.games[:hands], kind="stable")
    cards = cast(Records[LoggedCards], np.asarray(log.cards)[order])
    return Log(log.games, log.scores[order], cards)
