"""Plays one game of a run again, a card at a time."""

import contextlib
import io
from collections.abc import Callable

from omi_sim.engine.loop import GameKeys
from omi_sim.engine.state import NOBODY, Arena
from omi_sim.engine.table import Table
from omi_sim.game.rules import Rules
from omi_sim.plugins import blame
from omi_sim.plugins.origins import Place, definition_place
from omi_sim.plugins.players import Player
from omi_sim.runs.plan import Plan
from omi_sim.runs.seating import field_of, seat_game
from omi_sim.runs.tasks import Moment, PlayFaultError


class SingleGame:
    """A table with bots in its seats. `player_of` loads the bot of an entrant."""

    def __init__(
        self, rules: Rules, entrants: list[int], keys: GameKeys, player_of: Callable[[int], Player]
    ) -> None:
        self.table = Table(rules)
        self.table.open(keys)
        loaded = {entrant: player_of(entrant) for entrant in dict.fromkeys(entrants)}
        minds = {entrant: player.join(self.table.arenas) for entrant, player in loaded.items()}
        self.players = [loaded[entrant] for entrant in entrants]
        arena = self.table.arenas[0]
        for seat, entrant in enumerate(entrants):
            arena["entrants"][seat] = entrant
            arena["minds"][seat]["address"], arena["minds"][seat]["parameters"] = minds[entrant]

    @classmethod
    def of_run(
        cls, plan: Plan, where: tuple[int, int], game: int, player_of: Callable[[int], Player]
    ) -> "SingleGame":
        """With the seats and chance of one game. `where` is its part and match.

        Here `player_of` takes an index of the plan's bots.
        """
        part = plan.parts[where[0]]
        entrants, keys = seat_game(field_of(part, plan.seed), game)
        single = cls(
            part.matches[where[1]].rules, entrants, keys, lambda e: player_of(part.bots[e])
        )
        single.table.arenas["match"], single.table.arenas["game"] = where[1], game
        return single

    def line_at(self, moment: Moment, error: BaseException) -> Place | None:
        """Plays up to the moment at which a bot went wrong, and finds the line where it does."""
        table = self.table
        while not table.over:
            if table.seat == NOBODY:
                table.deal()
            if (table.state["hand_number"], table.state["plays"]) == (moment.hand, moment.play):
                return blame.find_line(self.players[table.seat], table, error)
            table.play(table.ask())
        return None


def fault_at(
    part: int,
    arena: Arena,
    player: Player,
    error: BaseException,
    again: Callable[[], SingleGame] | None,
) -> PlayFaultError:
    """The fault behind an exception from the engine. `again` sets the same game up afresh."""
    moment = Moment.of(arena)
    problem = blame.problem_of(player, error, arena)
    place = blame.raised_at(player)
    if place is None and again:
        # A bot that does not play the same way twice can fail anywhere in here.
        with contextlib.suppress(Exception), contextlib.redirect_stdout(io.StringIO()):
            place = again().line_at(moment, error)
    place = place or definition_place(player.definition)
    return PlayFaultError(part, moment, problem, place.describe() if place else None)
