"""One game, stepped from Python a card at a time, on the same compiled rules as a tournament."""

from collections.abc import Sequence

from omi_sim.cards import contains
from omi_sim.engine import loop, step
from omi_sim.engine.python_seat import view_maker
from omi_sim.engine.scorers import scorer_for, set_scoring
from omi_sim.engine.state import NOBODY, Arena
from omi_sim.engine.trick import plain_trick
from omi_sim.engine.view import take_snapshot, view_on
from omi_sim.game.rules import Rules
from omi_sim.game.view import View
from omi_sim.native.kernels import Kernel
from omi_sim.records import Records, bytes_of, new_records, overlay, records_in

_START, _OPEN, _DEAL, _SHUFFLE_AND_DEAL, _PLAY, _ASK, _RENEW_LEGAL, _SNAPSHOT = range(8)


@Kernel
def _act(
    arenas: Records[Arena], kept: Records[loop.Shuffle], action: int, first: int, second: int
) -> int:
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
        loop.shuffle_and_deal(arena, kept)
    elif action == _PLAY:
        step.play_card(state, first)
    elif action == _ASK:
        return loop.ask_for_card(arena)
    elif action == _RENEW_LEGAL:
        step.give_turn(state, state.seat, step.cards_to_follow(state))
    else:
        take_snapshot(view_on(state, arena.seats[state.seat]))
    return 0


def new_arenas(rules: Rules, buffer: object = None) -> Records[Arena]:
    """An array of one arena with these rules, in `buffer` if one is given."""
    arenas = new_records(Arena) if buffer is None else records_in(Arena, buffer)
    arenas["state"]["rules"] = tuple(rules.as_view())
    set_scoring(overlay(Arena, arenas).state, rules.scoring)
    return arenas


class SteppedGame:
    """A game in progress. Start it with `open` for seeded chance, or `start` for given decks."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.arenas = new_arenas(rules)
        self.arena = overlay(Arena, self.arenas)
        self.state = self.arena.state
        self._kept = new_records(loop.Shuffle, loop.KEPT_SHUFFLES)
        seats = range(rules.players)
        self._view_makers = [view_maker(self.state, self.arena.seats[seat]) for seat in seats]

    def __getstate__(self) -> tuple[Rules, bytes]:
        """A copy needs views of its own arena. Seated bots are addresses, valid here alone."""
        return self.rules, bytes(bytes_of(self.arena))

    def __setstate__(self, saved: tuple[Rules, bytes]) -> None:
        rules, arena = saved
        SteppedGame.__init__(self, rules)
        bytes_of(self.arena)[:] = arena
        set_scoring(self.state, rules.scoring)

    def _do(self, action: int, first: int = 0, second: int = 0) -> int:
        return _act(self.arenas, self._kept, action, first, second)

    def open(self, keys: loop.GameKeys) -> None:
        """Starts the game that a tournament plays with these keys."""
        self._do(_OPEN, *keys)

    def start(self, first_dealer: int) -> None:
        """Starts a game whose decks the caller will give."""
        self._do(_START, first_dealer)

    def deal(self, deck: Sequence[int] | None = None) -> None:
        """Deals the next hand, from `deck` or else from the game's keys."""
        if deck is None:
            self._do(_SHUFFLE_AND_DEAL)
        else:
            self.state.deck[: self.rules.deck] = deck
            self._do(_DEAL)

    def play(self, card: int) -> None:
        """Plays a card for the seat on turn."""
        if not (0 <= card < 52 and contains(self.legal, card)):
            raise loop.IllegalPlayError
        try:
            self._do(_PLAY, card)
        except Exception as error:
            if self.rules.scoring is None:
                raise
            raise scorer_for(self.rules.scoring).error_for(plain_trick(self.state), error) from None

    def ask(self) -> int:
        """The card that the bot on turn chooses. It must have been seated."""
        return self._do(_ASK)

    def replace_hand(self, cards: int) -> None:
        """Gives the seat on turn other cards, to set up a position."""
        self.state.hands[self.seat] = cards
        self._do(_RENEW_LEGAL)

    def view(self, seat: int | None = None) -> View:
        """The view of the seat on turn, or of another, which has no legal cards."""
        turn, legal = self.seat, self.legal
        seat = turn if seat is None else seat
        assert 0 <= seat < self.rules.players
        self.state.seat, self.state.legal = seat, legal if seat == turn else 0
        self._do(_SNAPSHOT)
        self.state.seat, self.state.legal = turn, legal
        return self._view_makers[seat]()

    @property
    def seat(self) -> int:
        """Whose turn it is; NOBODY between hands."""
        return self.state.seat

    @property
    def legal(self) -> int:
        """The cards that the seat on turn may play."""
        return self.state.legal

    @property
    def over(self) -> bool:
        """Whether the game has ended, with a winner or unfinished."""
        return bool(self.state.over)

    @property
    def winner(self) -> int | None:
        """The seat that has won, if any."""
        return None if self.state.winner == NOBODY else self.state.winner

    @property
    def scores(self) -> list[int]:
        """Each seat's game total."""
        return list(self.state.scores[: self.rules.players])

    @property
    def hand_points(self) -> list[int]:
        """What each seat has scored in this hand."""
        return [score - self.state.scores_at_deal[seat] for seat, score in enumerate(self.scores)]

    def held(self, seat: int) -> int:
        """The cards that a seat holds."""
        return self.state.hands[seat]
