"""Calls a batch bot once: seeds its random numbers, and checks the form of its answer."""

import contextlib
import random
import sys
from collections.abc import Callable, Iterator

import numpy as np

from omi_sim.engine.entries import NotACardError, Policy
from omi_sim.errors import one_line
from omi_sim.game.plugin_inputs import Batch
from omi_sim.game.rng import subkey
from omi_sim.game.view import View
from omi_sim.observation import action_mask, observe
from omi_sim.records import Vector

BatchPolicy = Callable[[Batch], object]


class NotCardsError(NotACardError):
    """A batch bot returned something other than an integer for each row. The argument says what."""


def key_of_call(stream: int, hand: int, plays: int) -> int:
    """Returns a call's key, from the seat and play of its first row, which no other call has."""
    return subkey(stream, 64 * hand + plays)


@contextlib.contextmanager
def _seeded(key: int) -> Iterator[None]:
    """Seeds `random`, `np.random` and PyTorch's generator, and restores the last afterwards.

    The bot already has its own state in the first two.
    """
    random.seed(key)
    np.random.seed(key & 0xFFFFFFFF)
    generator = getattr(sys.modules.get("torch"), "default_generator", None)
    if generator is None:
        yield
        return
    before = generator.get_state()
    generator.manual_seed(key >> 32 & 0xFFFFFFFF)
    try:
        yield
    finally:
        generator.set_state(before)


def cards_for(policy: BatchPolicy, batch: Batch, key: int) -> Vector:
    """Returns the bot's card for each row. The engine checks whether they are legal."""
    rows = len(batch)
    with _seeded(key):
        returned = policy(batch)
    cards = np.array(None)
    with contextlib.suppress(Exception):
        cards = np.asarray(returned)
    if cards.dtype.kind in "iu" and np.atleast_1d(cards).shape == (rows,):
        return np.array(cards, np.int64, ndmin=1)
    raise NotCardsError(
        f"{_described(returned, cards)}, and not an integer card for each row of a batch of {rows}"
    )


def _described(returned: object, as_array: np.ndarray) -> str:
    """Describes a wrong answer, which may be a tensor that cannot be turned into an array."""
    values = as_array if as_array.ndim else returned
    if hasattr(values, "dtype") and hasattr(values, "shape"):
        return f"{values.dtype} values of shape {tuple(values.shape)}"
    if isinstance(values, tuple | list | dict):
        return f"a {type(values).__name__} of {len(values)} items"
    return one_line(repr, values)[:80]


def one_at_a_time(policy: BatchPolicy) -> Policy:
    """Returns a policy that asks a batch bot about one view at a time."""

    def card_for(view: View) -> int:
        batch = Batch(observe(view)[None], action_mask(view)[None])
        key = key_of_call(view.stream[0], view.hand_number, view.plays)
        return int(cards_for(policy, batch, key)[0])

    return card_for
