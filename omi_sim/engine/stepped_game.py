"""Steps and records one game from uncompiled code, on the same compiled rules as a tournament."""

import contextlib
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from omi_sim.bits import lowest_bit
from omi_sim.cards import CALLS, NO_CARD, contains
from omi_sim.compilable import inlined
from omi_sim.engine import step
from omi_sim.engine.drivers import Shuffle, new_shuffles, shuffle_and_deal
from omi_sim.engine.seats import GameKeys, IllegalPlayError, ask_for_move, open_game
from omi_sim.engine.state import AWARDS, NOBODY, Arena, State
from omi_sim.engine.step import RecordedHand, recorded_move
from omi_sim.engine.view import (
    blame_scoring,
    set_scoring,
    take_snapshot,
    uncompiled_trick,
    view_maker,
    view_on,
)
from omi_sim.errors import InputError
from omi_sim.game import scoring
from omi_sim.game.rules import Rules
from omi_sim.game.transcript import Hand, Results, Transcript
from omi_sim.game.view import RulesView, View, with_trumps
from omi_sim.native.compiling import EntryPoint, Kernel
from omi_sim.records import Records, bytes_of, new_records, overlay, records_in, size_of

Dealer = Callable[[Sequence[int] | None], None]

_START, _OPEN, _DEAL, _SHUFFLE_AND_DEAL, _PLAY, _ASK, _RENEW_LEGAL, _SNAPSHOT, _FORCE = range(9)
_rules_in_use: dict[tuple[RulesView, object], Rules] = {}  # by their view and scoring plugin


@inlined
def _swap_into_hand(state: State, card: int) -> None:
    """Has the seat on turn swap one of its cards for this one, wherever it lies."""
    held = step.held_cards(state)
    if not contains(held, card):
        own = lowest_bit(held)
        both = 1 << own | 1 << card
        for place in range(state.rules.deck):
            if contains(both, state.deck[place]):
                state.deck[place] = own + card - state.deck[place]
        for seat in range(state.rules.players):
            if state.hands[seat] & both:
                state.hands[seat] ^= both
    state.legal = 1 << card


@Kernel
def _act(
    arenas: Records[Arena], shuffles: Records[Shuffle], action: int, first: int, second: int
) -> int:
    """Does one action. All share a kernel, since each kernel takes time to compile and load."""
    arena = arenas[0]
    state = arena.state
    if action == _START:
        step.start_game(state, first)
    elif action == _OPEN:
        open_game(arena, GameKeys(first, second))
    elif action == _DEAL:
        step.deal(state)
    elif action == _SHUFFLE_AND_DEAL:
        shuffle_and_deal(arena, shuffles)
    elif action in (_PLAY, _FORCE):
        if action == _FORCE:
            _swap_into_hand(state, first)
        step.make_move(state, first)
    elif action == _ASK:
        return ask_for_move(arena)
    elif action == _RENEW_LEGAL:
        step.give_turn(state, state.seat, step.cards_to_follow(state))
    else:
        take_snapshot(view_on(state, arena.seats[state.seat]))
    return 0


@EntryPoint
def _halt(_: State) -> int:
    """Takes a scoring plugin's place, and stops the game where the plugin would be asked."""
    raise IllegalPlayError


def new_arenas(rules: Rules, buffer: object = None) -> Records[Arena]:
    """Returns an array of one arena with these rules, in `buffer` if one is given."""
    arenas = new_records(Arena) if buffer is None else records_in(Arena, buffer)
    bytes_of(arenas)[:] = bytes(size_of(Arena))  # the buffer may hold another run's game
    arenas["state"]["rules"] = tuple(rules.as_view())
    set_scoring(overlay(Arena, arenas).state, rules.scoring)
    _rules_in_use[rules.as_view(), rules.scoring] = rules
    return arenas


def rules_behind(shown: RulesView, plugin: object) -> Rules:
    """Returns the rules of an arena or a view that was made in this process."""
    key = with_trumps(shown, -1) if shown.trumps_called else shown, plugin
    if key not in _rules_in_use:
        raise InputError(
            "a program or a judge can be asked only about a view that was made in this process"
        )
    return _rules_in_use[key]


class SteppedGame:
    """This is a game in progress. Start it with `open` for seeded decks, or else `start`."""

    def __init__(self, rules: Rules, buffer: object = None) -> None:
        self.rules = rules
        self.arenas = new_arenas(rules, buffer)
        self.arena = overlay(Arena, self.arenas)
        self.state = self.arena.state
        self._shuffles = new_shuffles()
        seats = range(rules.players)
        self._view_makers = [view_maker(self.state, self.arena.seats[seat]) for seat in seats]

    def __getstate__(self) -> tuple[Rules, bytes]:
        """Saves the arena's bytes. Seated bots are addresses, valid in this process alone."""
        return self.rules, bytes(bytes_of(self.arena))

    def __setstate__(self, saved: tuple[Rules, bytes]) -> None:
        rules, arena = saved
        SteppedGame.__init__(self, rules)
        bytes_of(self.arena)[:] = arena
        set_scoring(self.state, rules.scoring)

    def _do(self, action: int, first: int = 0, second: int = 0) -> int:
        return _act(self.arenas, self._shuffles, action, first, second)

    def open(self, keys: GameKeys) -> None:
        """Starts the game that a tournament plays with these keys."""
        self._do(_OPEN, *keys)

    def start(self, first_dealer: int) -> None:
        """Starts a game whose decks the caller will give."""
        self._do(_START, first_dealer)

    def turns(
        self, decks: Iterable[Sequence[int]] | None = None, deal: Dealer | None = None
    ) -> Iterator[int]:
        """Yields the seat on turn until the game is over. The caller makes a move for each.

        Whenever a hand is due, this deals it: from the game's keys, or from `decks` until they run
        out. A caller that must know of each deal passes a `deal` to use in place of the method.
        """
        remaining = itertools.repeat(None) if decks is None else iter(decks)
        while not self.over:
            if self.seat == NOBODY:
                try:
                    deck = next(remaining)
                except StopIteration:
                    return
                (deal or self.deal)(deck)
            yield self.seat

    def follow(
        self, hands: Sequence[Hand], deal: Dealer | None = None
    ) -> Iterator[tuple[int, int]]:
        """Yields the seat and each move of a refereed game's hands. The caller makes the move."""
        records = [RecordedHand(x.deck, x.plays, len(x.plays), x.calls) for x in hands]
        for seat in self.turns([hand.deck for hand in hands], deal):
            if (move := recorded_move(self.state, records[self.state.hand_number])) == NO_CARD:
                return
            yield seat, move

    def deal(self, deck: Sequence[int] | None = None) -> None:
        """Deals the next hand, from `deck` or else from the game's keys."""
        if deck is None:
            self._do(_SHUFFLE_AND_DEAL)
        else:
            self.state.deck[: self.rules.deck] = deck
            self._do(_DEAL)

    def play(self, move: int) -> None:
        """Plays a card or makes a call, for the seat on turn."""
        if not step.is_legal(self.state, move):
            raise IllegalPlayError
        self._move(_PLAY, move)

    def force(self, card: int) -> None:
        """Plays any card of the deck that is not yet played, as if the seat on turn held it."""
        self._move(_FORCE, card)

    def _move(self, action: int, move: int) -> None:
        try:
            self._do(action, move)
        except Exception as error:
            raise blame_scoring(self.state, error) from None

    def trick_after(self, card: int) -> tuple[scoring.Trick, int]:
        """Returns what the scoring plugin would see after a trick's last card, and its answer."""
        saved = bytes(bytes_of(self.arena))
        self.state.scoring_entry = _halt.load().address
        with contextlib.suppress(IllegalPlayError):
            self._do(_PLAY, card)
        trick = uncompiled_trick(self.state)
        bytes_of(self.arena)[:] = saved
        self.play(card)
        points = self.state.scores[trick.winner] - trick.scores[trick.winner]
        bytes_of(self.arena)[:] = saved
        return trick, points

    def ask(self) -> int:
        """Returns the move that the bot on turn chooses. The bot must have been seated."""
        return self._do(_ASK)

    def replace_hand(self, cards: int) -> None:
        """Gives the seat on turn other cards, to set up a position."""
        self.state.hands[self.seat] = cards
        if not self.is_call_due:
            self._do(_RENEW_LEGAL)

    def view(self, seat: int | None = None) -> View:
        """Returns the view of the seat on turn, or of another seat, which has no legal moves."""
        turn, legal = self.seat, self.legal
        seat = turn if seat is None else seat
        assert 0 <= seat < self.rules.players
        self.state.seat, self.state.legal = seat, legal if seat == turn else 0
        self._do(_SNAPSHOT)
        self.state.seat, self.state.legal = turn, legal
        return self._view_makers[seat]()

    @property
    def seat(self) -> int:
        """Returns the seat on turn, or NOBODY between hands."""
        return self.state.seat

    @property
    def legal(self) -> int:
        return self.state.legal

    @property
    def is_call_due(self) -> bool:
        return step.is_call_due(self.state)

    @property
    def ends_trick(self) -> bool:
        """Tells whether the next move is the last of its trick."""
        return self.state.plays + 1 == self.state.trick_end

    @property
    def over(self) -> bool:
        """Tells whether the game has ended, with a winner or unfinished."""
        return bool(self.state.over)

    @property
    def winner(self) -> int | None:
        """Returns the lowest seat of the side that has won."""
        return None if self.state.winner == NOBODY else self.state.winner

    @property
    def scores(self) -> list[int]:
        return list(self.state.scores[: self.rules.players])

    @property
    def hand_points(self) -> list[int]:
        return [score - self.state.scores_at_deal[seat] for seat, score in enumerate(self.scores)]

    def held(self, seat: int) -> int:
        return self.state.hands[seat]


class Dealt(NamedTuple):
    """This event says that a hand has begun."""

    number: int
    dealer: int
    held: list[int]


class Called(NamedTuple):
    """This event gives a call, and what each seat was dealt after it."""

    seat: int
    call: int
    dealt: list[int]


class Trick(NamedTuple):
    """This event gives a trick's plays as (seat, card), and what each seat drew after it."""

    number: int
    plays: list[tuple[int, int]]
    winner: int | None  # None if the plays stop before the trick's end
    points: list[int]
    drawn: list[int]


class HandEnded(NamedTuple):
    """This event gives each seat's points for the hand, and its score in the game."""

    points: list[int]
    scores: list[int]
    tricks: list[int]
    # The rest are for tokens.
    winner: int | None  # the side that they went to, or None after a tie
    award: str  # how it won them: one of AWARDS
    waiting_tokens: int


Event = Dealt | Called | Trick | HandEnded
Listener = Callable[[Event], None]


class Recorder:
    """A recorder deals and plays in a game that has been started, and writes the transcript."""

    def __init__(
        self, game: SteppedGame, seats: list[str] | None, listener: Listener | None
    ) -> None:
        self.game = game
        self._transcript = Transcript(game.rules, game.state.dealer, [], seats)
        self._tell = listener or (lambda _: None)
        self._trick: list[tuple[int, int]] = []
        self._winners: list[int] = []
        self.moves: list[int] = []  # of the whole game

    def _held(self) -> list[int]:
        return [self.game.held(seat) for seat in range(self.game.rules.players)]

    def turns(self) -> Iterator[int]:
        """Yields the seat on turn until the game is over, and records each deal."""
        return self.game.turns(deal=self.deal)

    def follow(self, hands: Sequence[Hand]) -> Transcript:
        """Plays refereed hands, and returns the transcript."""
        try:
            for _, move in self.game.follow(hands, self.deal):
                self.play(move)
        finally:
            transcript = self.finish()
        return transcript

    def deal(self, deck: Sequence[int] | None = None) -> None:
        state = self.game.state
        self.game.deal(deck)
        self._winners = []
        results: Results = {"trick_winners": self._winners, "points": self.game.hand_points}
        self._transcript.hands.append(Hand(list(state.deck[: self.game.rules.deck]), [], results))
        self._tell(Dealt(state.hand_number, state.dealer, self._held()))

    def play(self, move: int) -> None:
        """Makes a legal move."""
        self.moves.append(move)
        (self._call if contains(CALLS, move) else self._play_card)(move)

    def _gained_since(self, held: list[int]) -> list[int]:
        return [after & ~before for before, after in zip(held, self._held(), strict=True)]

    def _call(self, call: int) -> None:
        held = self._held()
        self.game.play(call)
        self._transcript.hands[-1].calls = self.game.state.calls
        self._tell(Called(self.game.seat, call, self._gained_since(held)))

    def _play_card(self, card: int) -> None:
        game, hand = self.game, self._transcript.hands[-1]
        self._trick.append((game.seat, card))
        hand.plays.append(card)
        if not game.ends_trick:
            game.play(card)
            return
        number, scores, held = len(self._winners), game.scores, self._held()
        game.play(card)
        self._winners.append(game.state.trick_winners[number])
        hand.results["points"] = game.hand_points
        points = [after - before for before, after in zip(scores, game.scores, strict=True)]
        self._tell(Trick(number, self._trick, self._winners[-1], points, self._gained_since(held)))
        self._trick = []
        if game.seat == NOBODY:
            state, tricks = game.state, list(game.state.tricks[: game.rules.players])
            winner = None if state.hand_winner == NOBODY else state.hand_winner
            tokens = winner, AWARDS[state.award], state.waiting_tokens
            self._tell(HandEnded(game.hand_points, game.scores, tricks, *tokens))

    def finish(self) -> Transcript:
        """Returns the transcript, with its results as far as the plays go."""
        if self._trick:
            self._tell(Trick(self.game.state.tricks_done, self._trick, None, [], []))
        self._transcript.results = {"scores": self.game.scores, "winner": self.game.winner}
        return self._transcript
