"""Draws each side's chance of winning over a judged game, with its mistakes marked."""

import statistics
from collections.abc import Mapping, Sequence
from html import escape

from omi_sim.advice.games import Judged
from omi_sim.cards import parse_card
from omi_sim.render.card_table.deck import spoken
from omi_sim.render.card_table.scenes import Scene
from omi_sim.render.game_text import Names

Line = dict[int, float]  # a side's chance, by the number of the scene


def chance_lines(moves: Mapping[int, Judged], names: Names) -> list[Line]:
    """Returns a line for each side. `moves` are by the number of the scene before each.

    Partners see different cards, so a team's chance is the mean of their latest in the hand.
    """
    sides = names.rules.sides
    lines: list[Line] = [{} for _ in range(sides)]
    latest: dict[tuple[int, int], dict[int, float]] = {}  # by hand and side, and then by seat
    for number, move in moves.items():
        seats = latest.setdefault((move.hand, move.seat % sides), {})
        seats[move.seat] = move.win_chance
        lines[move.seat % sides][number] = statistics.fmean(seats.values())
    return lines


def mistake_words(move: Judged, names: Names) -> str:
    return (
        f"Hand {move.hand}, trick {move.play // names.rules.players + 1}: "
        f"{names.seats[move.seat]} chose {spoken(parse_card(move.card))}, where "
        f"{spoken(parse_card(move.better))} wins {100 * move.loss:.1f} percentage points more often"
    )


def graph(
    scenes: Sequence[Scene],
    moves: Mapping[int, Judged],
    mistakes: Mapping[int, Judged],
    names: Names,
    winner: int | None,
) -> str:
    """Returns the graph. The lines end at certainty if the scenes go as far as a `winner`."""
    last, lines = max(len(scenes) - 1, 1), chance_lines(moves, names)
    drawn = '<path class="rule" d="M0 25H100M0 50H100M0 75H100"/>'
    for number, scene in enumerate(scenes[:-1]):
        if scene.moment == "scored":
            drawn += f'<path class="rule" d="M{100 * number / last:.2f} 0V100"/>'
    for side, line in enumerate(lines):
        if winner is not None:
            line[last] = float(side == winner)
        points = " ".join(f"{100 * x / last:.2f},{100 - 100 * y:.1f}" for x, y in line.items())
        drawn += f'<polyline data-side="{side}" points="{points}"/>'
    marks = ""
    for number, move in mistakes.items():
        side, words = move.seat % names.rules.sides, escape(mistake_words(move, names))
        marks += (
            f'<button class="mark" data-side="{side}" data-scene="{number}" title="{words}" '
            f'aria-label="{words}" tabindex="-1" '
            f'style="left:{number / last:.2%};bottom:{lines[side][number]:.1%}">?</button>'
        )
    legend = "".join(
        f'<li><svg viewBox="0 0 30 4" aria-hidden="true"><polyline data-side="{side}" '
        f'points="0,2 30,2"/></svg> <bdi>{escape(name)}</bdi></li>'
        for side, name in enumerate(names.sides)
    )
    return (
        '<figure class="graph"><figcaption>Each side\'s chance of winning the game</figcaption>'
        '<div class="axes"><div class="scale" aria-hidden="true"><span>100%</span><span>50%</span>'
        '<span>0%</span></div><div id="plot"><svg viewBox="0 0 100 100" aria-hidden="true" '
        f'preserveAspectRatio="none">{drawn}</svg><div id="cursor"></div>{marks}</div></div>'
        f'<ul class="legend">{legend}</ul><p class="note">A ? marks a mistake, and upright lines '
        "part the hands. Each side is judged by what it could see, so the chances need not add up "
        "to 100%.</p></figure>"
    )
