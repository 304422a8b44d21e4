"""Plays a game with a person in seat 0."""

import itertools
from collections.abc import Callable, Sequence

from omi_sim.commands import running
from omi_sim.commands.tournament.plan import TournamentPlan
from omi_sim.engine.step import why_illegal
from omi_sim.engine.stepped_game import Listener, Recorder
from omi_sim.errors import InputError
from omi_sim.game.rule_text import RulesLike, read_settings
from omi_sim.game.view import MAX_SEATS, View
from omi_sim.plugins.finding import find_bots
from omi_sim.plugins.learners import unlearned_rules
from omi_sim.plugins.players import Player
from omi_sim.plugins.scoring import read_rules
from omi_sim.runs.plan import only_line_up
from omi_sim.runs.playing.blocks import keys_of, seating_plan_of
from omi_sim.runs.playing.single_game import SingleGame, fault_at

PERSON = 0
DEFAULT_OPPONENT = "counter"


class HumanGame:
    """The bots take the other seats in turn. `adviser` gives hints from the person's own view."""

    def __init__(
        self, bots: Sequence[str], adviser: str, players: str | None, rules: RulesLike, seed: int
    ) -> None:
        chosen = find_bots(bots or [DEFAULT_OPPONENT])
        if len(chosen) >= MAX_SEATS:
            raise InputError(
                f"a table has room for you and {MAX_SEATS - 1} bots, not {len(chosen)}"
            )
        size_is_open = players is None and "players" not in read_settings(rules)
        self.rules = read_rules(rules, len(chosen) + 1 if bots and size_is_open else players)
        if len(chosen) >= self.rules.players:
            raise InputError(f"you and {len(chosen)} bots do not fit {self.rules.players} seats")
        everyone = *find_bots([], [adviser]), *chosen
        (line_up,) = only_line_up(len(everyone), self.rules)
        self._plan = TournamentPlan("tournament", seed, self.rules, 1, everyone, (line_up,))
        self.warnings = unlearned_rules(everyone, [self.rules])
        others = itertools.islice(itertools.cycle(line_up.bots[1:]), self.rules.players - 1)
        entrants, keys = [0, *others], keys_of(seating_plan_of(self._plan, line_up), 0, 0)
        self._seated = SingleGame(self.rules, entrants, keys, lambda bot: Player(everyone[bot]))
        self.game = self._seated.game
        self.seats = ["you", *(everyone[entrant].label for entrant in entrants[1:])]

    def ask_bot(self) -> int:
        """Returns the card of the bot on turn. In the person's seat, that is a hint."""
        try:
            return self._seated.ask()
        except Exception as error:
            player = self._seated.players[self.game.seat]
            fault = fault_at(0, self.game.arena, player, error, None)
            raise running.describe(fault, self._plan, None, repeat_with=None) from None

    def why_illegal(self, card: int) -> str:
        """Returns the reason why the person may not play a card."""
        return why_illegal(self.game.state, card)

    def play(self, choose: Callable[[View], int], listener: Listener) -> None:
        """Plays to the end. `choose` gives the person's legal cards."""
        recorder = Recorder(self.game, self.seats, listener)
        for seat in recorder.turns():
            recorder.play(choose(self.game.view()) if seat == PERSON else self.ask_bot())
