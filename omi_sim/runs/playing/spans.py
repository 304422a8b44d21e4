"""Plays a span's games side by side, for a line-up with a batch bot."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from omi_sim.engine import entries
from omi_sim.engine.drivers import Shuffle, play_next_hand
from omi_sim.engine.seats import copy_game, open_game
from omi_sim.engine.state import NOBODY, Arena
from omi_sim.game.view import MAX_SEATS
from omi_sim.native.compiling import Kernel
from omi_sim.plugins.parallel_games import ParallelGames
from omi_sim.plugins.supervising import Supervisor
from omi_sim.records import Records, Vector, new_records, overlay
from omi_sim.runs import game_log
from omi_sim.runs.game_log import Log, LoggedCards
from omi_sim.runs.playing.blocks import SeatingPlan, draw_seating, entrant_at, keys_of


@Kernel
def _open_games(
    arenas: Records[Arena], plan: SeatingPlan, first_block: int, log: Log, seating: Vector
) -> None:
    for place in range(len(arenas)):
        arena = arenas[place]
        arena.game = first_block * plan.sides + place
        block, rotation = divmod(arena.game, plan.sides)
        draw_seating(plan, block, seating)
        for seat in range(arena.state.rules.players):
            arena.entrants[seat] = entrant_at(plan, seating, rotation, seat)
        open_game(arena, keys_of(plan, block, rotation))
        game_log.log_opening(arena.state, log.games[place])


class _Games(NamedTuple):
    """A span's games share one log, which lists hands in the order in which they end."""

    arenas: Records[Arena]
    shuffles: Records[Shuffle]
    log: Log
    game_of_hand: Vector


@Kernel
def _play_on(watched: Records[Arena], is_watched: int, games: _Games, hands: int) -> int:
    """Plays until each game waits or is over. Returns `hands` plus the hands that it logged.

    If `is_watched`, each game is played in the watched arena, where the parent can see it.
    """
    arenas, shuffles, log, game_of_hand = games
    for place in range(len(arenas)):
        if arenas[place].state.over:
            continue
        arena = watched[0] if is_watched else arenas[place]
        if is_watched:
            copy_game(arena, arenas[place])
        while play_next_hand(arena, shuffles, entries.move_or_pause, arena):
            game_log.log_hand(arena.state, log.games[place], log, hands)
            game_log.log_cards(arena.state, log.cards[hands])
            game_of_hand[hands] = place
            hands += 1
        if arena.state.over:
            game_log.log_ending(arena, log.games[place])
        if is_watched:
            copy_game(arenas[place], arena)
    return hands


KERNELS = (_open_games, _play_on, entries.gather, entries.answer_all, entries.copy_to_watched)


class SpanInPlay:
    """This holds a span's games. After an exception, `watched` has the game that raised it."""

    def __init__(
        self, watched: Records[Arena], bots: Sequence[Supervisor], seating: SeatingPlan, span: range
    ) -> None:
        self._watched, self._first_game = watched, span.start * seating.sides
        games = len(span) * seating.sides
        room = games * overlay(Arena, watched).state.rules.max_hands
        self._parallel, log = ParallelGames(watched, games), game_log.new_log(games, room)
        self._log, self._game_of_hand = log, np.full(room, NOBODY, np.int64)
        _open_games(self._parallel.arenas, seating, span.start, log, np.empty(MAX_SEATS, np.int64))
        self._parallel.seat(bots, play_in_watched=True)
        # Where only programs play, no user's code runs here that could hang or crash.
        has_scoring = overlay(Arena, watched).state.rules.scoring
        self._is_watched = int(has_scoring or not all(bot.player.program for bot in bots))

    def play(self) -> Log:
        """Plays every game to its end, and returns a log with all the cards."""
        parallel, log = self._parallel, self._log
        games = _Games(parallel.arenas, parallel.shuffles, log, self._game_of_hand)
        hands = _play_on(self._watched, self._is_watched, games, 0)
        while parallel.answer_batches():
            hands = _play_on(self._watched, self._is_watched, games, hands)
        in_order = np.argsort(self._game_of_hand[:hands], kind="stable")
        return game_log.rows_of(log, slice(None), in_order)

    def moves_of(self, game: int) -> list[int]:
        """Returns the moves made so far in one game, in order."""
        place, watched = game - self._first_game, overlay(Arena, self._watched)
        rows = np.flatnonzero(self._game_of_hand == place)
        moves = list(game_log.moves_of(game_log.rows_of(self._log, slice(0), rows).cards).moves)
        is_in_watched = self._is_watched and watched.game == game
        state = (watched if is_in_watched else self._parallel.arena(place)).state
        if state.seat != NOBODY:
            unfinished = new_records(LoggedCards)
            game_log.log_cards(state, overlay(LoggedCards, unfinished))
            moves += game_log.moves_of(unfinished).moves
        return moves
