"""A log holds some consecutive games. Tallies, streams and kept games are all made from it."""

import string
import zlib
from collections.abc import Iterable
from typing import Annotated, NamedTuple, cast

import numpy as np

from omi_sim.bits import slot, unlikely
from omi_sim.cards import TRUMP_CALLS, each_call
from omi_sim.compilable import inlined
from omi_sim.engine.state import Arena, BySeat, BySourceAndSide, Deck, State, TrickWinners
from omi_sim.engine.step import RecordedHand
from omi_sim.game.rules import SOURCES
from omi_sim.game.view import MAX_SEATS
from omi_sim.records import ByteMatrix, Bytes, Matrix, Records, Vector, new_records
from omi_sim.runs.plan import LineUp

HANDS_IN_A_LOG = 1 << 15
_FIRST_BLOCKS = 8
_PLAYS_KEPT = 8 * 52
_CODES = bytes(range(58)), f"{string.ascii_letters}012345".encode()
_LETTERS, _MOVES = bytes.maketrans(*_CODES), bytes.maketrans(*reversed(_CODES))


class LoggedGame:
    """This record says how a game ended."""

    hands: int
    winner: int
    first_dealer: int
    sweeps: int
    tricks: int
    paid_out: int
    entrants: BySeat
    earned: BySourceAndSide


class LoggedCards:
    """This record says how a hand was dealt and played."""

    plays: int
    tricks: int
    calls: int
    last_call_at: int
    deck: Deck
    history: Annotated[Bytes, 52]
    seats: Annotated[Bytes, 52]
    trick_winners: TrickWinners


class Log(NamedTuple):
    """A log has a row for each game, and in its other arrays a row for each of their hands."""

    games: Records[LoggedGame]
    scores: Matrix  # [hand, seat]: the game's totals after that hand
    cards: Records[LoggedCards]  # filled in only for the blocks that ask for them
    awards: ByteMatrix  # [hand]: the side that won its tokens, and the index in AWARDS of how


class Details(NamedTuple):
    """Details have a row for each hand of a log. Past a hand's end, sets are 0 and the rest -1."""

    plays: Vector
    trumps: Vector
    announcers: Vector
    trick_winners: Matrix  # [hand, trick]
    # [hand, play]
    cards: Matrix
    seats: Matrix
    held: Matrix
    legal: Matrix


def games_in_a_log(small: bool) -> int:
    """Returns how many games a log holds. It is `small` if it needs details, at 2 kB a hand."""
    return HANDS_IN_A_LOG // (64 if small else 4)


def new_log(games: int, hands: int) -> Log:
    return Log(
        new_records(LoggedGame, games, zeroed=False),
        np.empty((hands, MAX_SEATS), np.int64),
        new_records(LoggedCards, hands, zeroed=False),
        np.empty((hands, 2), np.int8),
    )


def rows_of(log: Log, games: slice, hands: slice | Vector) -> Log:
    """Returns a log of these games and hands."""
    cards = cast(Records[LoggedCards], np.asarray(log.cards)[hands])
    return Log(log.games[games], log.scores[hands], cards, log.awards[hands])


def part_of(log: Log, start: int, stop: int) -> Log:
    """Returns the log's games from `start` up to `stop`."""
    first, last = (int(log.games["hands"][:games].sum()) for games in (start, stop))
    return rows_of(log, slice(start, stop), slice(first, last))


@inlined
def log_opening(state: State, game: LoggedGame) -> None:
    """Logs the start of a game, before its first deal."""
    game.first_dealer, game.sweeps, game.tricks = state.dealer, 0, 0


@inlined
def log_hand(state: State, game: LoggedGame, log: Log, row: int) -> None:
    """Logs the scores of the hand that has just ended."""
    game.sweeps += state.swept
    game.tricks += state.tricks_done
    for seat in range(MAX_SEATS):
        log.scores[slot(row), seat] = state.scores[seat]
    if unlikely(state.rules.tokens):
        log.awards[row, 0], log.awards[row, 1] = state.hand_winner, state.award


@inlined
def log_cards(state: State, cards: LoggedCards) -> None:
    """Logs the cards of the hand that has just ended."""
    cards.plays, cards.tricks = state.plays, state.tricks_done
    cards.calls, cards.last_call_at = state.calls, state.last_call_at
    for place in range(52):
        cards.deck[place] = state.deck[place]
        cards.history[place] = state.history_card[place]
        cards.seats[place] = state.history_seat[place]
    for trick in range(len(cards.trick_winners)):
        cards.trick_winners[trick] = state.trick_winners[trick]


@inlined
def recorded(cards: LoggedCards) -> RecordedHand:
    """Returns a logged hand in the form that `follow_hand` takes."""
    return RecordedHand(cards.deck, cards.history, cards.plays, cards.calls)


@inlined
def log_ending(arena: Arena, game: LoggedGame) -> None:
    """Logs the outcome of a game that is over."""
    game.hands = arena.state.hand_number + 1
    game.winner, game.paid_out = arena.state.winner, arena.state.paid_out
    for seat in range(MAX_SEATS):
        game.entrants[seat] = arena.entrants[seat]
        for source in range(len(SOURCES)):
            game.earned[source, seat] = arena.state.earned[source, seat]


class KeptGame(NamedTuple):
    """A kept game is a checksum of all its moves, and its `opening` with a letter for each."""

    match: int
    game: int
    digest: int
    opening: str

    @classmethod
    def of(cls, match: int, game: int, moves: Iterable[int]) -> "KeptGame":
        """Keeps a game, given all its moves in order."""
        data = bytes(moves)
        return cls(match, game, zlib.crc32(data), data[:_PLAYS_KEPT].translate(_LETTERS).decode())

    def moves(self) -> bytes:
        """Returns all the game's moves, or none if it is longer than its opening."""
        moves = self.opening.encode().translate(_MOVES)
        return moves if zlib.crc32(moves) == self.digest else b""


def kept_blocks(line_up: LineUp, match: int, among: range) -> list[int]:
    """Returns the blocks in a range whose games are kept for this match. The matches take turns.

    The first blocks seat every entrant. After those, each kept block lies a quarter further on than
    the last. So they cover a run of any length, and a run of 25,000 blocks keeps 46.
    """
    blocks = list(range(max(_FIRST_BLOCKS, 2 * len(line_up.bots))))
    while blocks[-1] < among.stop:
        blocks.append(blocks[-1] + blocks[-1] // 4)
    return [block for block in blocks[match :: len(line_up.matches)] if block in among]


class Moves(NamedTuple):
    """Holds a game's cards and calls in order, and the seat that made each."""

    seats: bytearray
    moves: bytearray


def moves_of(hands: Records[LoggedCards]) -> Moves:
    """Returns the moves of some logged hands. The last of them may have stopped short."""
    game = Moves(bytearray(), bytearray())
    seats, cards = hands["seats"].tobytes(), hands["history"].tobytes()
    rows = (hands[name].tolist() for name in ("plays", "calls", "last_call_at"))
    for first, plays, calls, last_call_at in zip(range(0, len(cards), 52), *rows, strict=True):
        start = len(game.moves)
        game.seats.extend(seats[first : first + plays])
        game.moves.extend(cards[first : first + plays])
        for call in reversed(list(each_call(calls))) if calls else ():
            play = 0 if TRUMP_CALLS >> call & 1 else last_call_at
            game.seats.insert(start + play, seats[first + play])  # whoever calls then leads
            game.moves.insert(start + play, call)
    return game


def moves_in(log: Log, place: int) -> Moves:
    """Returns the moves of the log's game at `place`."""
    return moves_of(part_of(log, place, place + 1).cards)


def kept_games_in(
    log: Log, match: int, first_game: int, blocks: list[int], sides: int
) -> list[KeptGame]:
    """Keeps those games of the log that belong to these blocks."""
    return [
        KeptGame.of(match, game, moves_in(log, game - first_game).moves)
        for block in blocks
        for game in range(block * sides, (block + 1) * sides)
        if 0 <= game - first_game < len(log.games)
    ]


def who_differs(kept: KeptGame, log: Log, place: int) -> list[int]:
    """Returns the entrant that first makes another move in the log's game than in the kept one.

    If the difference comes after the opening, this returns all the game's entrants.
    """
    seats, moves = moves_in(log, place)
    now = KeptGame.of(kept.match, kept.game, moves)
    if now == kept:
        return []
    plays = zip(seats, now.opening, kept.opening, strict=False)
    first = next(([seat] for seat, card, before in plays if card != before), seats)
    return [int(log.games["entrants"][place, seat]) for seat in set(first)]
