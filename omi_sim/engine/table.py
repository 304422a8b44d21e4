"""One game, stepped from Python a card at a time, on the same compiled rules as a tournament."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import types

from omi_sim.cards import ALL_CARDS, contains
from omi_sim.engine import loop, step
from omi_sim.engine.python_seat import view_maker
from omi_sim.engine.state import ARENA, NOBODY, State
from omi_sim.engine.view import take_snapshot, view_on
from omi_sim.game.rules import Rules
from omi_sim.game.view import View
from omi_sim.native.compiling import array_of, kernel

_ARENAS = array_of(ARENA)
_START, _OPEN, _DEAL, _SHUFFLE_AND_DEAL, _PLAY, _ASK, _RENEW_LEGAL, _SNAPSHOT = range(8)


@kernel(types.int64(_ARENAS, array_of(loop.SHUFFLE), types.int64, types.int64, types.int64))
def _act(arenas: Any, kept: Any, action: int, first: int, second: int) -> Any:
    """One kernel for all actions, since each kernel takes time to compile and to load."""
    arena = arenas[0]
    state = arena.state
    if action == _START:
        step.start_game(state, first)
    elif action == _OPEN:
        loop.open_game(arena, loop.GameKeys(first, second))
    elif action == _DEAL:
        step.deal(state)
    elif action == _SHUFFLE_AND_DEAL:
        loop.shuffle_and_deal(arena, loop.GameKeys(first, second), kept)
    elif action == _PLAY:
        step.play_card(state, first)
    elif action == _ASK:
        return loop.ask_for_card(arena)
    elif action == _RENEW_LEGAL:
        led, position = state.history_card[state.trick_start], state.plays - state.trick_start
        bound = step.must_follow_suit(state, led & 63, position)
        step.give_turn(state, state.seat, state.led_cards if bound else ALL_CARDS)
    else:
        mind = arena.minds[state.seat]
        take_snapshot(view_on(state, mind), mind)
    return 0


def new_arenas(rules: Rules, buffer: Any = None) -> np.ndarray:
    """An array of one arena with these rules, in `buffer` if one is given."""
    arenas = np.zeros(1, ARENA) if buffer is None else np.frombuffer(buffer, ARENA, 1)
    arenas["state"]["rules"] = tuple(rules.as_view())
    return arenas


def why_illegal(state: State, card: int) -> str:
    """The reason why the seat on turn may not play a card."""
    if contains(int(state["hands"][state["seat"]]), card):
        return "does not follow suit"
    return "was already played" if contains(int(state["played"]), card) else "is not held"


class Table:
    """A game in progress. Start it with `open` for seeded chance, or `start` for given decks."""

    def __init__(self, rules: Rules, buffer: Any = None) -> None:
        self.rules = rules
        self.arenas = new_arenas(rules, buffer)
        self.state = self.arenas["state"][0]
        self._kept = np.zeros(loop.KEPT_SHUFFLES, loop.SHUFFLE)
        self._keys = loop.GameKeys(0, 0)
        self._view_makers = [view_maker(self.arenas, seat) for seat in range(rules.players)]

    def _do(self, action: int, first: int = 0, second: int = 0) -> int:
        return int(_act(self.arenas, self._kept, action, first, second))

    def open(self, keys: loop.GameKeys) -> None:
        """Starts the game that a tournament plays with these keys."""
        self._keys = keys
        self._do(_OPEN, *keys)

    def start(self, first_dealer: int) -> None:
        """Starts a game whose decks the caller will give."""
        self._do(_START, first_dealer)

    def deal(self, deck: Sequence[int] | None = None) -> None:
        """Deals the next hand, from `deck` or else from the game's keys."""
        if deck is None:
            self._do(_SHUFFLE_AND_DEAL, *self._keys)
        else:
            self.state["deck"] = deck
            self._do(_DEAL)

    def play(self, card: int) -> None:
        """Plays a card for the seat on turn."""
        if not (0 <= card < 52 and contains(self.legal, card)):
            raise loop.IllegalPlayError
        self._do(_PLAY, card)

    def ask(self) -> int:
        """The card that the bot on turn chooses. It must have been seated."""
        return self._do(_ASK)

    def replace_hand(self, cards: int) -> None:
        """Gives the seat on turn other cards, to set up a position."""
        self.state["hands"][self.seat] = cards
        self._do(_RENEW_LEGAL)

    def view(self, seat: int | None = None) -> View:
        """The view of the seat on turn, or of another, which has no legal cards."""
        turn, legal = self.seat, self.legal
        seat = turn if seat is None else seat
        assert 0 <= seat < self.rules.players
        self.state["seat"], self.state["legal"] = seat, legal if seat == turn else 0
        self._do(_SNAPSHOT)
        self.state["seat"], self.state["legal"] = turn, legal
        return self._view_makers[seat]()

    @property
    def seat(self) -> int:
        """Whose turn it is; NOBODY between hands."""
        return int(self.state["seat"])

    @property
    def legal(self) -> int:
        """The cards that the seat on turn may play."""
        return int(self.state["legal"])

    @property
    def over(self) -> bool:
        """Whether the game has ended, with a winner or unfinished."""
        return bool(self.state["over"])

    @property
    def winner(self) -> int | None:
        """The seat that has won, if any."""
        return None if self.state["winner"] == NOBODY else int(self.state["winner"])

    @property
    def scores(self) -> list[int]:
        """Each seat's game total."""
        return list(self.state["scores"][: self.rules.players].tolist())

    @property
    def hand_points(self) -> list[int]:
        """What each seat has scored in this hand."""
        points = self.state["scores"] - self.state["scores_at_deal"]
        return list(points[: self.rules.players].tolist())

    def held(self, seat: int) -> int:
        """The cards that a seat holds."""
        return int(self.state["hands"][seat])
