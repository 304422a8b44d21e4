"""What a worker does to play some of a run's games again."""

import contextlib
import os
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from omi_sim.runs.cuts import span_of
from omi_sim.runs.game_log import Log
from omi_sim.runs.playing.batches import Loaded, MatchInPlay
from omi_sim.runs.playing.seating import seat_game, seating_plan_of
from omi_sim.runs.samples import Sample, by_hand, who_differs
from omi_sim.runs.tasks import Recheck, Rerun


@contextlib.contextmanager
def _unobserved() -> Iterator[None]:
    """In games that the user did not ask for, bots neither print nor stop to be debugged."""
    hook, sys.breakpointhook = sys.breakpointhook, lambda *_, **__: None
    try:
        with Path(os.devnull).open("w", encoding="utf-8") as sink, contextlib.redirect_stdout(sink):
            yield
    finally:
        sys.breakpointhook = hook


def _played_again(loaded: Loaded, line_up: int, match: int, span: range) -> Log:
    batches = MatchInPlay(loaded, line_up, match).batches(span.start, np.ones(len(span), np.int64))
    with _unobserved():
        ((_, log),) = batches
    return log


def differing_entrants(loaded: Loaded, task: Recheck) -> list[int]:
    """Those that do not play the samples as they did."""
    line_up = loaded.plan.line_ups[task.line_up]
    seating, size = seating_plan_of(loaded.plan, line_up), line_up.players
    by_span: dict[tuple[int, range], list[Sample]] = defaultdict(list)
    for sample in task.samples:
        by_span[sample.match, span_of(loaded.plan, line_up, sample.game // size)].append(sample)
    for bot in line_up.bots:  # before the clock starts
        loaded.player(bot)
    deadline, differing, seen = time.monotonic() + task.seconds, set[int](), set[int]()
    for (match, span), samples in by_span.items():
        entrants = {entrant for each in samples for entrant in seat_game(seating, each.game)[0]}
        if time.monotonic() > deadline and entrants <= seen:
            continue
        seen |= entrants
        log = _played_again(loaded, task.line_up, match, span)
        for sample in samples:
            differing.update(who_differs(sample, log, sample.game - span.start * size))
    return sorted(differing)


def plays_of(loaded: Loaded, task: Rerun) -> list[list[int]]:
    """The cards of each of the game's hands."""
    block, place = divmod(task.game, loaded.plan.line_ups[task.line_up].players)
    log = _played_again(loaded, task.line_up, task.match, range(block, block + 1))
    return by_hand(log, place, "history")
