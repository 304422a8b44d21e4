"""Plays some of a run's games again, in a worker."""

import contextlib
import itertools
import math
import os
import sys
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from omi_sim.plugins.faults import Fault
from omi_sim.runs.game_log import KeptGame, Log, moves_in, who_differs
from omi_sim.runs.plan import span_of
from omi_sim.runs.playing.blocks import seat_game
from omi_sim.runs.playing.matches import LoadedPlan, MatchInPlay
from omi_sim.runs.tasks import PlayFaultError

_GAMES_ALONE = 16  # how many kept games of a span are also played one at a time


@contextlib.contextmanager
def unobserved() -> Iterator[None]:
    """Stops bots from printing or entering a debugger, in games that the user did not ask for."""
    hook, sys.breakpointhook = sys.breakpointhook, lambda *_, **__: None
    try:
        with (
            Path(os.devnull).open("w", encoding="utf-8") as sink,
            contextlib.redirect_stdout(sink),
            contextlib.redirect_stderr(sink),
        ):
            yield
    finally:
        sys.breakpointhook = hook


def _played_again(loaded: LoadedPlan, line_up: int, match: int, span: range) -> Log:
    logs = MatchInPlay(loaded, line_up, match).logs(span.start, np.ones(len(span), np.int64))
    with unobserved():
        ((_, log),) = logs
    return log


def differing_entrants(
    loaded: LoadedPlan, number: int, kept_games: Sequence[KeptGame], seconds: float
) -> list[int]:
    """Returns the entrants that now play different cards in the kept games."""
    line_up = loaded.plan.line_ups[number]
    size = line_up.sides
    by_span: dict[tuple[int, range], list[KeptGame]] = defaultdict(list)
    for kept in kept_games:
        by_span[kept.match, span_of(loaded.plan, line_up, kept.game // size)].append(kept)
    for bot in line_up.seated:  # before the clock starts
        loaded.player(bot)
    deadline, differing, seen = time.monotonic() + seconds, set[int](), set[int]()
    for (match, span), games in by_span.items():
        seatings = (seat_game(loaded.plan, line_up, each.game)[0] for each in games)
        entrants = set(itertools.chain(*seatings))
        if time.monotonic() > deadline and entrants <= seen:
            continue
        seen |= entrants
        log = _played_again(loaded, number, match, span)
        for kept in games:
            differing.update(who_differs(kept, log, kept.game - span.start * size))
        if loaded.plan.has_batch_bot(line_up):
            differing.update(_mixing_games(loaded, number, games, log, span))
    return sorted(differing)


def _mixing_games(
    loaded: LoadedPlan, number: int, kept_games: list[KeptGame], log: Log, span: range
) -> Iterator[int]:
    """Yields the entrants that play different cards in a game alone than side by side.

    A bot does that if, for example, it keeps a count in a global variable.
    """
    line_up = loaded.plan.line_ups[number]
    bots = list(map(loaded.supervisor, line_up.seated))
    # A program that was started again has forgotten its games, which it would not do alone.
    asks_programs = loaded.plan.has_program(line_up) and not any(x.known_games for x in bots)
    if not asks_programs and all(x.player.compiled or x.player.bot.batch for x in bots):
        return
    stride = math.ceil(len(kept_games) / max(_GAMES_ALONE, 2 * len(line_up.bots)))
    for kept in kept_games[::stride]:
        _, moves = moves_in(log, kept.game - span.start * line_up.sides)
        alone = loaded.single_game((number, kept.match), kept.game)
        with unobserved():
            differing = alone.first_to_differ(moves, asks_programs)
        yield from differing


class PlayedInSpan(NamedTuple):
    """Holds a game's moves, up to any `fault` that stopped its span."""

    moves: list[int]
    fault: PlayFaultError | None = None
    forgiven: tuple[Fault, ...] = ()


def moves_in_span(loaded: LoadedPlan, number: int, match_index: int, game: int) -> PlayedInSpan:
    """Plays a game's whole span, and returns how that game went."""
    line_up = loaded.plan.line_ups[number]
    match, fault = MatchInPlay(loaded, number, match_index), None
    in_play = match.span(span_of(loaded.plan, line_up, game // line_up.sides))
    try:
        with unobserved(), match.blamed():
            in_play.play()
    except PlayFaultError as raised:
        fault = raised
    forgiven = (
        x for bot in line_up.seated for x in loaded.supervisor(bot).faults if x.game == game
    )
    return PlayedInSpan(in_play.moves_of(game), fault, tuple(forgiven))
