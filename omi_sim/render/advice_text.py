"""Writes advice as text: what each card is worth, and where a game was lost."""

from collections.abc import Sequence
from dataclasses import replace

from omi_sim.advice.games import Account, Judged, account_of
from omi_sim.advice.judge import CONFIDENCE, Worth
from omi_sim.cards import parse_card
from omi_sim.game.rules import Rules
from omi_sim.render.layout import Block, TextTable, face, level, number, percent, span

_MOST_MISTAKES = 10
_UNIT = "Losses are in percentage points of the chance of winning the game."
# Of a game's hundreds of moves, some would look like mistakes by luck. So a loss is listed only
# if it is this many times the half-width of its interval.
_CLEAR = 1.5


def _as_face(move: str) -> str:
    return face(parse_card(move))


def _with_faces(worths: Sequence[Worth]) -> list[Worth]:
    return [replace(worth, card=_as_face(worth.card)) for worth in worths]


def on_best(worths: Sequence[Worth], as_faces: bool = False) -> str:
    """Returns a sentence that names the best move, and any that cannot be told from it."""
    best, *others = _with_faces(worths) if as_faces else worths
    chance = f"a chance of {percent(best.win_chance, 1)} of winning the game"
    if not others:
        return f"{best.card} is the only legal card, and leaves {chance}."
    close = " and ".join(worth.card for worth in others if worth.low <= 0)
    return f"{best.card} is best, with {chance}." + (f" {close} may be as good." if close else "")


def worth_table(worths: Sequence[Worth], rules: Rules, as_faces: bool = False) -> TextTable:
    lines = [
        [
            worth.card,
            percent(worth.win_chance, 1),
            number(worth.points, 2 if rules.has_tokens else 1),
            *(("", "") if place == 0 else _loss_cells(worth)),
        ]
        for place, worth in enumerate(_with_faces(worths) if as_faces else worths)
    ]
    header = [
        "card",
        "win chance",
        f"{rules.score} this hand",
        "loss",
        f"{level(CONFIDENCE)} interval",
    ]
    return TextTable("", header, lines, "<>", [_UNIT] if len(worths) > 1 else [])


def _loss_cells(move: Worth | Judged) -> tuple[str, str]:
    return number(100 * move.loss, 1), span(move.low, move.high, 100, 1)


def _on_side(name: str, account: Account, winner: bool | None) -> str:
    total, low, high = account.given_up
    interval = span(low, high, 100, 0)
    given_up = f"{100 * (total or 0):z.0f} percentage points (interval {interval})"
    if (low or 0) <= 0:
        given_up = f"no clear amount (in percentage points, {interval})"
    sums = (
        f"The chance at the start was {percent(account.at_start, 0)}, and the side's moves gave up "
        f"{given_up}."
    )
    if winner is None:
        return f"For {name}: {sums}"
    cause = "mistakes" if account.is_own_fault else "the cards"
    lost = f"lost mostly to {cause}" if account.is_clear else f"lost, perhaps mostly to {cause}"
    return f"{name} {'won' if winner else lost}. {sums}"


def largest_mistakes(moves: Sequence[Judged]) -> list[Judged]:
    """Returns the few moves that clearly lost most, in the order of play."""
    clear = [move for move in moves if move.loss > _CLEAR * (move.loss - move.low)]
    largest = set(sorted(clear, key=lambda move: -move.loss)[:_MOST_MISTAKES])
    return [move for move in clear if move in largest]


def accounts(
    moves: Sequence[Judged], sides: Sequence[str], rules: Rules, winner: int | None
) -> list[str]:
    """Returns a sentence or two on what became of each side's chance. `sides` names them."""
    return [
        _on_side(name, account_of(own), None if winner is None else winner == side)
        for side, name in enumerate(sides)
        if (own := [move for move in moves if move.seat % rules.sides == side])
    ]


def mistakes_table(moves: Sequence[Judged], judge: str, rules: Rules) -> Block:
    lines = [
        [
            *map(str, (move.hand, move.play // rules.players + 1, move.seat)),
            *map(_as_face, (move.card, move.better)),
            *(percent(move.win_chance, 1), *_loss_cells(move)),
        ]
        for move in largest_mistakes(moves)
    ]
    if not lines:
        return f"{judge} finds no clear mistake."
    header = "hand", "trick", "seat", "played", "better", "win chance", "loss", "interval"
    title = f"The largest mistakes, as {judge} judges from what each seat could see"
    return TextTable(title, header, lines, ">", [_UNIT])
