"""Plays a span's games side by side, for a line-up with a batch bot."""

from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np

from omi_sim.engine import loop, waiting
from omi_sim.engine.state import NOBODY, Arena
from omi_sim.game.view import MAX_SEATS
from omi_sim.native.kernels import Kernel
from omi_sim.plugins.parallel_games import ParallelGames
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
        while not arena.state.over and waiting.play_until_waiting(arena, shuffles):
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
    for kernel in (_open_games, _play_on, waiting.gather, waiting.answer_all, waiting.put_on_stage):
        kernel.load()


class SpanInPlay:
    """After an exception, `stage` holds the game that it came from."""

    def __init__(
        self, stage: Records[Arena], players: Sequence[Player], seating: SeatingPlan, span: range
    ) -> None:
        self._stage, self._first_game = stage, span.start * seating.players
        games = len(span) * seating.players
        room = games * overlay(Arena, stage).state.rules.max_hands
        self._hall, log = ParallelGames(stage, games), new_log(games, room)
        self._arrivals = _Arrivals(log, np.full(room, NOBODY, np.int64))
        _open_games(self._hall.arenas, seating, span.start, log, np.empty(MAX_SEATS, np.int64))
        self._hall.seat(players, play_on_stage=True)

    def play(self) -> Log:
        """To the end of every game. The log has all cards."""
        hall, (log, games) = self._hall, self._arrivals
        hands = _play_on(self._stage, hall.arenas, hall.shuffles, self._arrivals, 0)
        while hall.answer_batches():
            hands = _play_on(self._stage, hall.arenas, hall.shuffles, self._arrivals, hands)
        order = np.argsort(games[:hands], kind="stable")
        cards = cast(Records[LoggedCards], np.asarray(log.cards)[order])
        return Log(log.games, log.scores[order], cards)

    def cards_of(self, game: int) -> list[int]:
        """In the order of play, as far as that game has come."""
        place, staged = game - self._first_game, overlay(Arena, self._stage)
        hands = np.asarray(self._arrivals.log.cards)[self._arrivals.games == place]
        cards = [card for hand in hands for card in hand["history"][: hand["plays"]].tolist()]
        state = (staged if staged.game == game else self._hall.arena(place)).state
        return cards + (list(state.history_card[: state.plays]) if state.seat != NOBODY else [])
