"""Plays one game of a run again, a card at a time."""

import contextlib
import io
from collections.abc import Callable, Iterable
from typing import cast

from omi_sim.cards import CALLS
from omi_sim.engine.seats import GameKeys, take_seat
from omi_sim.engine.state import Arena
from omi_sim.engine.stepped_game import SteppedGame
from omi_sim.engine.view import scorer_for, scoring_of, uncompiled_trick
from omi_sim.game.rules import Rules
from omi_sim.plugins import blame
from omi_sim.plugins.compiling.scorer import CompiledScorer
from omi_sim.plugins.loading import leave_scopes
from omi_sim.plugins.origins import Place, definition_place
from omi_sim.plugins.players import Player
from omi_sim.plugins.supervising import Supervisor
from omi_sim.runs.plan import Plan
from omi_sim.runs.playing.blocks import seat_game
from omi_sim.runs.tasks import PlayFaultError, Turn


class SingleGame:
    """This is a game with bots in its seats. `player_of` loads the bot of an entrant."""

    def __init__(
        self,
        rules: Rules,
        entrants: list[int],
        keys: GameKeys,
        player_of: Callable[[int], Player],
        buffer: object = None,
    ) -> None:
        self.game = SteppedGame(rules, buffer)
        self.game.open(keys)
        loaded = {entrant: player_of(entrant) for entrant in dict.fromkeys(entrants)}
        occupants = {entrant: player.join(self.game.arena) for entrant, player in loaded.items()}
        self.players = [loaded[entrant] for entrant in entrants]
        self._seated = [(entrant, occupants[entrant]) for entrant in entrants]
        for seat, seated in enumerate(self._seated):
            take_seat(self.game.arena, seat, *seated)

    def supervise(self, supervisor_of: Callable[[int], Supervisor]) -> None:
        """Puts each entrant under its supervisor."""
        arena = self.game.arena
        for seat, (entrant, occupant) in enumerate(self._seated):
            take_seat(arena, seat, entrant, supervisor_of(entrant).around(occupant, arena))

    @classmethod
    def of_run(
        cls,
        plan: Plan,
        where: tuple[int, int],
        game: int,
        player_of: Callable[[int], Player],
        buffer: object = None,
    ) -> "SingleGame":
        """Returns one game of a run, with its seats and keys. `where` is its line-up and match.

        Here `player_of` takes an index of the plan's bots.
        """
        line_up = plan.line_ups[where[0]]
        entrants, keys = seat_game(plan, line_up, game)
        rules = line_up.matches[where[1]].rules
        single = cls(
            rules, entrants, keys, lambda entrant: player_of(line_up.seated[entrant]), buffer
        )
        single.game.arena.match, single.game.arena.game = where[1], game
        return single

    def ask(self) -> int:
        """Returns the move of the bot on turn."""
        try:
            return self.game.ask()
        finally:
            leave_scopes()

    def first_to_differ(self, moves: Iterable[int], asks_programs: bool) -> list[int]:
        """Follows a game's moves, and lists the first entrant that would make another, if any.

        Models are not asked, since their cards can depend on their batch.
        """
        game = self.game
        for move, seat in zip(moves, game.turns(), strict=False):
            bot = self.players[seat].bot
            is_asked = asks_programs if bot.command else not bot.batch
            if is_asked and self._card_or_none() != move:
                return [game.arena.entrants[seat]]
            game.play(move)
        return []

    def _card_or_none(self) -> int | None:
        with contextlib.suppress(Exception):
            return self.game.ask()
        return None

    def line_at(self, turn: Turn, error: BaseException) -> Place | None:
        """Plays up to the turn at which a bot went wrong, and finds the line where it does."""
        game = self.game
        for seat in game.turns():
            now = game.state.hand_number, game.state.plays, game.is_call_due
            if now == (turn.hand, turn.play, bool(turn.legal & CALLS)):
                if (seat, game.held(seat)) != (turn.seat, turn.held):
                    return None  # a bot has played different cards this time
                return blame.find_line(self.players[seat], game.view(), error, game.ask)
            game.play(game.ask())
        return None


def fault_at(
    line_up: int,
    arena: Arena,
    player: Player,
    error: BaseException,
    find_line: Callable[[Turn], Place | None] | None,
) -> PlayFaultError:
    """Returns the fault behind an exception from the engine. `find_line` asks the bot again."""
    turn = Turn.of(arena)
    if scoring := scoring_of(arena.state):
        scorer = cast(CompiledScorer, scorer_for(scoring))
        if scorer.has_just_raised():
            trick = uncompiled_trick(arena.state) if turn.is_scoring else None
            problem, where = scorer.fault(trick, player.python_error or error)
            if trick is None:
                problem += f", in the search of {player.bot.title}"
            return PlayFaultError(line_up, turn._replace(is_scoring=True), problem, where)
    problem = blame.problem_of(player, error, arena)
    if player.program:
        return PlayFaultError(line_up, turn, problem, player.program.place())
    place = blame.raised_at(player)
    if place is None and find_line:
        # A bot that does not play the same way twice can fail anywhere in here.
        with contextlib.suppress(Exception), contextlib.redirect_stdout(io.StringIO()):
            place = find_line(turn)
    leave_scopes()  # the place is named from the run's folder, not the bot's
    place = place or definition_place(player.definition)
    return PlayFaultError(line_up, turn, problem, place.describe() if place else None)
