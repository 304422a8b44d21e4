"""Ends a replayed game: with a judge's verdicts if one was named, and with its JSON if asked."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from omi_sim.errors import InputError
from omi_sim.game.rules import Rules
from omi_sim.game.transcript import Transcript
from omi_sim.game.values import whole_number
from omi_sim.render.console import say, warn
from omi_sim.render.layout import paragraph
from omi_sim.render.progress import announce_compiling

if TYPE_CHECKING:
    from omi_sim.advice.games import Judgement
    from omi_sim.advice.judge import Judge


class Verdicts:
    def __init__(
        self, judge: str | None, deals: str | None, only_hand: int | None, as_json: bool
    ) -> None:
        if deals is not None and judge is None:
            raise InputError("--deals needs --judge")
        self._as_json, self._bot, self._only_hand = as_json, judge, only_hand
        self._deals = None if deals is None else whole_number("deals", deals, 1, 10**9)
        self._judges: dict[Rules, Judge] = {}

    def prepare(self, rules: Rules) -> None:
        """Loads any judge for these rules, so that a bad one fails before a game is shown."""
        if self._bot is not None and rules not in self._judges:
            from omi_sim.advice.judge import Judge

            with announce_compiling():
                self._judges[rules] = Judge(self._bot, rules)
            warn(*self._judges[rules].warnings)

    def finish(
        self, game: Transcript, sides: Sequence[str], keys: Mapping[str, object]
    ) -> "Judgement | None":
        """Prints what follows a game's moves. `sides` names them, and `keys` go into the JSON."""
        if self._bot is None:
            if self._as_json:
                say(game.to_line(**keys))
            return None
        from omi_sim.advice.games import judge_game
        from omi_sim.render.advice_text import accounts, mistakes_table

        if (self._only_hand or 0) >= len(game.hands):
            raise InputError(f"this game has no hand {self._only_hand or 0} to judge")
        self.prepare(game.rules)
        judgement = judge_game(self._judges[game.rules], game, self._deals, self._only_hand)
        moves = list(judgement.worths)
        if self._as_json:
            rows = list(map(dataclasses.asdict, moves))
            say(game.to_line(**keys, judge=judgement.judge, judged=rows))
            return judgement
        winner = game.winner if self._only_hand is None else None
        sentences = accounts(
            moves, [side.capitalize()[0] + side[1:] for side in sides], game.rules, winner
        )
        table = mistakes_table(moves, judgement.judge, game.rules)
        say(f"\n{table}\n\n" + "\n".join(map(paragraph, sentences)))
        return judgement
