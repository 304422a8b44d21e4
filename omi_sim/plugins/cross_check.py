"""Runs a compiled plugin's own Python on the same question, and words any difference.

numba does not follow Python in everything, and no list of the differences can be complete. So the
two forms of a user's plugin are compared in the positions that it really meets.
"""

import copy
import dataclasses
import warnings
from collections.abc import Callable, Iterator, Mapping

from omi_sim.cards import KAPOTHI, card_text, cards_text, moves_text
from omi_sim.engine.seats import IllegalPlayError
from omi_sim.engine.stepped_game import SteppedGame
from omi_sim.engine.view import scorer_for
from omi_sim.errors import OmiWarning
from omi_sim.game.rng import subkey
from omi_sim.game.transcript import Transcript
from omi_sim.game.view import MEMORY_SLOTS, View
from omi_sim.plugins.decorator import DECORATORS, Definition
from omi_sim.plugins.loading import leave_scopes
from omi_sim.plugins.origins import Place, definition_place, error_place, error_text
from omi_sim.plugins.players import InProcessBots, Player, ViewPlayer
from omi_sim.plugins.plugin import Plugin
from omi_sim.plugins.scoring import plugin_of
from omi_sim.plugins.tracing import TooLongError, Trace

# Work is counted in the steps of a `Trace` and not in seconds, so that results are repeatable.
STEPS_FOR_A_PLUGIN = 400_000  # about a quarter of a second
_STEPS_FOR_A_POSITION = 300  # what setting one up costs
MOST_STEPS = 20_000_000  # of one call. Its Python may never end, if it counts on an overflow
_MOST_SLOTS_SHOWN = 4


class DifferenceError(Exception):
    """The two forms of a plugin differ. The arguments are lines that say how, and where."""

    headline = "differs from its Python when compiled, and it ran compiled"

    def warning(self, plugin: Plugin, *where: str) -> str:
        """Returns the warning for users, with further lines on the position."""
        return "\n  ".join(
            [
                f"{plugin.title} {self.headline}.",
                *self.args,
                *where,
                "The bot reference lists what can differ. If you mean it, write "
                f"@{DECORATORS[plugin.role]}(cross_check=False).",
            ]
        )


class TooSlowError(DifferenceError):
    """The plugin's Python did not end, so it is not known whether the two forms differ."""

    headline = "could not be compared with its Python"


def _at(place: Place | None) -> str:
    return f" at {place.describe()}" if place else ""


class CrossCheck:
    """Compares one plugin's two forms."""

    def __init__(self, definition: Definition) -> None:
        self.steps = self.compared = 0  # the work so far, and the positions that have passed
        self._definition, self._place = definition, definition_place(definition)

    def _traced(self, function: Callable[[], object], most_steps: int) -> tuple[object, Trace]:
        trace = Trace(self._place.file if self._place else "", most_steps)
        answer = trace.call(function)
        self.steps += trace.steps + _STEPS_FOR_A_POSITION
        return answer, trace

    def _failure(self, compiled: str, error: BaseException) -> DifferenceError:
        if isinstance(error, TooLongError):
            return TooSlowError(
                f"Compiled, it {compiled}. In Python it had not ended after {MOST_STEPS:,} steps, "
                f"so it is very slow, or it counts on an overflow{_at(self._place)}"
            )
        place = error_place(error) or self._place
        return DifferenceError(
            f"Compiled, it {compiled}. In Python it raises {error_text(error)}{_at(place)}"
        )

    def compare_call(
        self, argument: object, parameters: Mapping[str, object], compiled: object
    ) -> None:
        """Raises DifferenceError unless a scoring plugin or a metric returns `compiled`."""
        answer, trace = self._traced(lambda: self._definition(argument, **parameters), MOST_STEPS)
        if trace.error:
            raise self._failure(f"returns {compiled}", trace.error)
        if isinstance(compiled, tuple) and not isinstance(answer, tuple):  # a metric's count of 1
            compiled = compiled[0] if compiled[1] == 1 else compiled
        if answer != compiled:
            place = trace.returned_at or self._place
            raise DifferenceError(
                f"Compiled, it returns {compiled}. In Python it returns {answer}{_at(place)}"
            )
        self.compared += 1

    def compare_trick(self, game: SteppedGame, last_card: int) -> None:
        """Compares what the scoring plugin's two forms pay for the trick that this card ends."""
        assert game.rules.scoring is not None
        trick, points = game.trick_after(last_card)
        self.compare_call(trick, scorer_for(game.rules.scoring).parameters, points)


class BotCrossCheck(CrossCheck):
    """This check has its own two copies of the bot, so it disturbs no game that the bot plays."""

    def __init__(self, bot: Plugin) -> None:
        bot = dataclasses.replace(bot, slips=False)
        self.players = Player(bot), Player(bot, as_python=True)
        self._compiled, self._uncompiled = map(ViewPlayer, self.players)
        super().__init__(self.players[1].definition)

    def compare_play(self, view: View, most_steps: int = MOST_STEPS) -> bool:
        """Raises DifferenceError unless both forms play the same card and remember the same.

        With a smaller `most_steps`, a call that takes more is given up. Returns whether the two
        forms were compared.
        """
        compiled_view, python_view = copy.copy(view), copy.copy(view)
        if self.players[0].generators:  # each call seeds them anew, so vary the seed
            compiled_view.stream[0] = python_view.stream[0] = subkey(view.stream[0], view.unseen)
        try:
            card = self._compiled.ask(compiled_view, afresh=True)
        except Exception:  # that is a fault, and whoever plays the game will name it
            self.steps += _STEPS_FOR_A_POSITION
            return False
        answer, trace = self._traced(
            lambda: self._uncompiled.ask(python_view, afresh=True), most_steps
        )
        leave_scopes()
        error = self.players[1].python_error or trace.error
        if isinstance(error, KeyboardInterrupt):
            raise error
        if isinstance(error, TooLongError) and most_steps < MOST_STEPS:
            return False
        if isinstance(error, IllegalPlayError):
            answer = self._uncompiled.arena.offered
        elif error:
            raise self._failure(f"plays {card_text(card)}", error)
        lines = [] if error else list(self._memory_differences(compiled_view, python_view, trace))
        if answer != card:
            if isinstance(answer, int) and 0 <= answer <= KAPOTHI:
                answer = card_text(answer)
            place = trace.returned_at or self._place
            lines.append(
                f"Compiled, it plays {card_text(card)}. In Python it plays {answer}{_at(place)}"
            )
        elif not lines and compiled_view.stream[0] != python_view.stream[0]:
            lines.append(f"It draws a different number of random values{_at(self._place)}")
        if lines:
            raise DifferenceError(*lines)
        self.compared += 1
        return True

    def _memory_differences(
        self, compiled_view: View, python_view: View, trace: Trace
    ) -> Iterator[str]:
        compiled, uncompiled = compiled_view.memory.tolist(), python_view.memory.tolist()
        if compiled == uncompiled:
            return
        slots = [slot for slot in range(MEMORY_SLOTS) if compiled[slot] != uncompiled[slot]]
        for slot in slots[:_MOST_SLOTS_SHOWN]:
            yield (
                f"Compiled, it leaves {compiled[slot]} in view.memory[{slot}]. In Python it leaves "
                f"{uncompiled[slot]}{_at(trace.stored_at.get(slot, self._place))}"
            )


def position_lines(view: View) -> list[str]:
    """Returns lines that show a bot's position."""
    table = view.history_card[view.plays - view.position : view.plays]
    return [
        f"held:  {cards_text(view.held)}",
        f"legal: {moves_text(view.legal)}",
        f"table: {' '.join(map(card_text, table)) or '(it leads)'}",
    ]


def trick_lines(game: SteppedGame, last_card: int) -> list[str]:
    """Returns lines that show a scoring plugin's position."""
    state = game.state
    cards = map(card_text, [*state.history_card[state.trick_start : state.plays], last_card])
    return [f"in hand {state.hand_number}, trick {state.tricks_done}", f"cards: {' '.join(cards)}"]


class LocalCrossChecks:
    """Cross-checks plugins that play in this process, each until its steps run out, and warns."""

    def __init__(self) -> None:
        self._bots: dict[str, BotCrossCheck] = {}  # by label
        self._scorings: dict[str, CrossCheck] = {}  # by digest

    def _warn(self, check: CrossCheck, warning: str) -> None:
        check.steps = MOST_STEPS  # one warning says enough
        warnings.warn(warning, OmiWarning, stacklevel=4)

    def check_play(self, bot: Plugin, view: View) -> None:
        """Compares a bot's two forms on a view that it is about to be given."""
        if bot.needs_cross_check and bot.label not in self._bots:
            self._bots[bot.label] = BotCrossCheck(bot)
        check = self._bots.get(bot.label)
        if check and check.steps < (STEPS_FOR_A_PLUGIN if check.compared else MOST_STEPS):
            try:
                with InProcessBots(check.players).playing():
                    check.compare_play(view, STEPS_FOR_A_PLUGIN)
            except DifferenceError as difference:
                self._warn(check, difference.warning(bot, *position_lines(view)))

    def check_scoring(self, played: Transcript) -> None:
        """Compares the two forms of any scoring plugin on the tricks of a legal game."""
        scoring, plugin = played.rules.scoring, plugin_of(played.rules)
        if not (scoring and plugin and plugin.needs_cross_check):
            return
        if scoring.digest not in self._scorings:
            self._scorings[scoring.digest] = CrossCheck(plugin.load()[0])
        check, game = self._scorings[scoring.digest], SteppedGame(played.rules)
        game.start(played.first_dealer)
        for _, card in game.follow(played.hands):
            if check.steps >= STEPS_FOR_A_PLUGIN:
                return
            try:
                if game.ends_trick:
                    check.compare_trick(game, card)
            except DifferenceError as difference:
                self._warn(check, difference.warning(plugin, *trick_lines(game, card)))
            game.play(card)
