"""The few games whose cards a run keeps, in order to play them again: see `rechecking.py`."""

import string
import zlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from omi_sim.runs.game_log import Log
from omi_sim.runs.plan import LineUp

_FIRST_BLOCKS = 8
_PLAYS_KEPT = 8 * 52
_LETTERS = bytes.maketrans(bytes(range(52)), string.ascii_letters.encode())


class KeptGame(NamedTuple):
    """A digest of one game's plays, and its `opening` with a letter for each card."""

    match: int
    game: int
    digest: int
    opening: str

    @classmethod
    def of(cls, match: int, game: int, hands: Iterable[Sequence[int]]) -> "KeptGame":
        """From the cards of each hand, in the order of play."""
        cards = b"".join(map(bytes, hands))
        return cls(match, game, zlib.crc32(cards), cards[:_PLAYS_KEPT].translate(_LETTERS).decode())


def kept_blocks(line_up: LineUp, match: int, start: int, stop: int) -> list[int]:
    """Those from `start` up to `stop` that are kept for this match. The matches take turns.

    The first blocks seat every entrant. Later ones lie a quarter further on each, so they span a
    run of any length, and 25,000 blocks have 46.
    """
    dense = max(_FIRST_BLOCKS, 2 * len(line_up.bots))
    blocks = list(range(dense))
    while blocks[-1] < stop:
        blocks.append(blocks[-1] + blocks[-1] // 4)
    return [block for block in blocks[match :: len(line_up.matches)] if start <= block < stop]


def by_hand(log: Log, place: int, field: str) -> list[list[int]]:
    """A field of each play in one game of the log."""
    lengths = log.games["hands"]
    cards = log.cards[int(lengths[:place].sum()) :][: int(lengths[place])]
    rows = zip(cards[field].tolist(), cards["plays"].tolist(), strict=True)
    return [row[:plays] for row, plays in rows]


def kept_games_in(
    log: Log, match: int, first_game: int, blocks: list[int], size: int
) -> list[KeptGame]:
    """Of the games of these blocks, of `size` games each, that are in the log."""
    return [
        KeptGame.of(match, game, by_hand(log, game - first_game, "history"))
        for block in blocks
        for game in range(block * size, (block + 1) * size)
        if 0 <= game - first_game < len(log.games)
    ]


def who_differs(kept: KeptGame, log: Log, place: int) -> list[int]:
    """The entrant whose card is the first to differ from the sample, in one game of the log.

    If that comes after the opening, it could be any of the game's entrants.
    """
    now = KeptGame.of(kept.match, kept.game, by_hand(log, place, "history"))
    if now == kept:
        return []
    seats = [seat for hand in by_hand(log, place, "seats") for seat in hand]
    plays = zip(seats, now.opening, kept.opening, strict=False)
    first = next(([seat] for seat, card, before in plays if card != before), seats)
    return [int(log.games["entrants"][place, seat]) for seat in set(first)]
