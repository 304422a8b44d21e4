"""Works out who sits where and each game's keys, as pure functions of the block's number."""

from typing import NamedTuple, cast

from omi_sim.compilable import inlined
from omi_sim.engine.seats import GameKeys
from omi_sim.game.rng import DEALS, SEAT_STREAMS, SEATINGS, advance, number_below, subkey
from omi_sim.records import Ints
from omi_sim.runs.plan import LineUp, Plan


class SeatingPlan(NamedTuple):
    """A seating plan holds all that seating needs to know of a line-up."""

    key: int
    players: int
    entrants: int
    against: int
    blocks_per_deal: int = 1


def seating_plan_of(plan: Plan, line_up: LineUp) -> SeatingPlan:
    """Returns the line-up in the form that compiled code takes."""
    seats = line_up.players, len(line_up.bots), int(line_up.against)
    return SeatingPlan(plan.key_of(line_up), *seats, plan.blocks_per_deal(line_up))


@inlined
def draw_seating(plan: SeatingPlan, block: int, seating: Ints) -> None:
    """Fills in the entrant in each seat for the block's first game."""
    if plan.against:
        opponent = plan.entrants - 1
        for seat in range(plan.players):
            seating[seat] = opponent if seat else block % opponent
        return
    stream = subkey(subkey(plan.key, SEATINGS), block)
    # Every entrant gets the same number of seats. Any left over go to different ones at random.
    sure = plan.players - plan.players % plan.entrants
    for seat in range(sure):
        seating[seat] = seat % plan.entrants
    seat = sure
    while seat < plan.players:
        stream = advance(stream)
        seating[seat] = number_below(stream, plan.entrants)
        repeated = False
        for earlier in range(sure, seat):
            repeated |= seating[earlier] == seating[seat]
        seat += 0 if repeated else 1
    for seat in range(1, plan.players):
        stream = advance(stream)
        other = number_below(stream, seat + 1)
        seating[seat], seating[other] = seating[other], seating[seat]


@inlined
def entrant_at(seating: Ints, players: int, rotation: int, seat: int) -> int:
    """Returns the entrant that has the seat in one of the block's games."""
    place = seat + rotation
    return seating[place - players if place >= players else place]


@inlined
def keys_of(plan: SeatingPlan, block: int, rotation: int) -> GameKeys:
    """Returns a game's keys. A block's games share their deals, unless it has one entrant."""
    if plan.blocks_per_deal > 1:  # each entrant gets the keys that it would get alone
        block //= plan.blocks_per_deal
    game = block * plan.players + rotation
    deals = subkey(subkey(plan.key, DEALS), game if plan.entrants == 1 else block)
    return GameKeys(deals, subkey(subkey(plan.key, SEAT_STREAMS), game))


def seat_game(plan: SeatingPlan, game: int) -> tuple[list[int], GameKeys]:
    """Returns the entrant in each seat of one game, and the game's keys."""
    block, rotation = divmod(game, plan.players)
    seating = cast(Ints, [0] * plan.players)
    draw_seating(plan, block, seating)
    seats = range(plan.players)
    entrants = [entrant_at(seating, plan.players, rotation, seat) for seat in seats]
    return entrants, keys_of(plan, block, rotation)
