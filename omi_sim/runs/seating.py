"""Who sits where, and what chance each game gets: pure functions of the block's number."""

from collections.abc import MutableSequence
from typing import NamedTuple

from omi_sim.engine.loop import GameKeys
from omi_sim.game.rng import DEALS, SEAT_STREAMS, SEATINGS, advance, number_below, subkey
from omi_sim.native.compiling import inlined
from omi_sim.runs.plan import Part


class Field(NamedTuple):
    """All that seating needs to know of a part."""

    key: int
    players: int
    entrants: int
    against: int


def field_of(part: Part, seed: int) -> Field:
    """The part as compiled code takes it."""
    return Field(part.key(seed), part.players, len(part.bots), int(part.against))


@inlined
def draw_seating(field: Field, block: int, seating: MutableSequence[int]) -> None:
    """Fills in the entrant in each seat for the block's first game."""
    if field.against:
        opponent = field.entrants - 1
        for seat in range(field.players):
            seating[seat] = opponent if seat else block % opponent
        return
    stream = subkey(subkey(field.key, SEATINGS), block)
    # Everyone has the same number of seats for sure. The rest go to different entrants by lot.
    sure = field.players - field.players % field.entrants
    for seat in range(sure):
        seating[seat] = seat % field.entrants
    seat = sure
    while seat < field.players:
        stream = advance(stream)
        seating[seat] = number_below(stream, field.entrants)
        repeated = False
        for earlier in range(sure, seat):
            repeated |= seating[earlier] == seating[seat]
        seat += 0 if repeated else 1
    for seat in range(1, field.players):
        stream = advance(stream)
        other = number_below(stream, seat + 1)
        seating[seat], seating[other] = seating[other], seating[seat]


@inlined
def entrant_at(seating: MutableSequence[int], players: int, rotation: int, seat: int) -> int:
    """Who has the seat in one of the block's games."""
    place = seat + rotation
    return seating[place - players if place >= players else place]


@inlined
def keys_of(field: Field, block: int, rotation: int) -> GameKeys:
    """The games of a block share their deals, unless one entrant has every seat."""
    game = block * field.players + rotation
    deals = subkey(subkey(field.key, DEALS), game if field.entrants == 1 else block)
    return GameKeys(deals, subkey(subkey(field.key, SEAT_STREAMS), game))


def seat_game(field: Field, game: int) -> tuple[list[int], GameKeys]:
    """The entrant in each seat of one game, and its keys."""
    block, rotation = divmod(game, field.players)
    seating = [0] * field.players
    draw_seating(field, block, seating)
    seats = range(field.players)
    entrants = [entrant_at(seating, field.players, rotation, seat) for seat in seats]
    return entrants, keys_of(field, block, rotation)
