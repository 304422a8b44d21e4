"""A run keeps the cards of a few games, so that `rechecking.py` can play them again."""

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
    """A kept game is a checksum of all its plays, and its `opening` with a letter for each card."""

    match: int
    game: int
    digest: int
    opening: str

    @classmethod
    def of(cls, match: int, game: int, hands: Iterable[Sequence[int]]) -> "KeptGame":
        """Keeps a game, given the cards of each hand in the order of play."""
        cards = b"".join(map(bytes, hands))
        return cls(match, game, zlib.crc32(cards), cards[:_PLAYS_KEPT].translate(_LETTERS).decode())


def kept_blocks(line_up: LineUp, match: int, among: range) -> list[int]:
    """Returns the blocks in a range whose games are kept for this match. The matches take turns.

    The first blocks seat every entrant. After those, each kept block lies a quarter further on than
    the last. So they cover a run of any length, and a run of 25,000 blocks keeps 46.
    """
    blocks = list(range(max(_FIRST_BLOCKS, 2 * len(line_up.bots))))
    while blocks[-1] < among.stop:
        blocks.append(blocks[-1] + blocks[-1] // 4)
    return [block for block in blocks[match :: len(line_up.matches)] if block in among]


def by_hand(log: Log, place: int, field: str) -> list[list[int]]:
    """Returns one field of every play of the log's game at `place`, as a list for each hand."""
    lengths = log.games["hands"]
    cards = log.cards[int(lengths[:place].sum()) :][: int(lengths[place])]
    rows = zip(cards[field].tolist(), cards["plays"].tolist(), strict=True)
    return [row[:plays] for row, plays in rows]


def kept_games_in(
    log: Log, match: int, first_game: int, blocks: list[int], players: int
) -> list[KeptGame]:
    """Keeps those games of the log that belong to these blocks."""
    return [
        KeptGame.of(match, game, by_hand(log, game - first_game, "history"))
        for block in blocks
        for game in range(block * players, (block + 1) * players)
        if 0 <= game - first_game < len(log.games)
    ]


def who_differs(kept: KeptGame, log: Log, place: int) -> list[int]:
    """Returns the entrant that first plays another card in the log's game than in the kept one.

    If the difference comes after the opening, this returns all the game's entrants.
    """
    now = KeptGame.of(kept.match, kept.game, by_hand(log, place, "history"))
    if now == kept:
        return []
    seats = [seat for hand in by_hand(log, place, "seats") for seat in hand]
    plays = zip(seats, now.opening, kept.opening, strict=False)
    first = next(([seat] for seat, card, before in plays if card != before), seats)
    return [int(log.games["entrants"][place, seat]) for seat in set(first)]
