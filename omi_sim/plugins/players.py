"""Makes bots ready to take a seat in this process, and asks batch bots for their cards."""

import contextlib
import dataclasses
import functools
import random
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from omi_sim.cards import TRUMP_CALLS
from omi_sim.engine.entries import (
    NotACardError,
    Policy,
    PythonCallback,
    outside_entry,
    slipping,
    slipping_entry,
    waiting_occupant,
)
from omi_sim.engine.generators import OwnGenerators, forget_spare_deviate, seed_as_in_format_1
from omi_sim.engine.seats import Occupant, ask_for_move, take_seat
from omi_sim.engine.state import Arena
from omi_sim.engine.view import PackedView, arenas_under, pack_view, restore_state
from omi_sim.errors import one_line
from omi_sim.game.rng import key_of_move
from omi_sim.game.values import Parameter
from omi_sim.game.view import MAX_SEATS, MEMORY_SLOTS, Batch, View, with_trumps
from omi_sim.learning.player_file import unpack
from omi_sim.learning.stored_player import stored
from omi_sim.native.calls import address_of, pack_parameters
from omi_sim.native.compiling import Kernel
from omi_sim.native.generators import compiled_regions
from omi_sim.observation import action_mask, observe
from omi_sim.plugins.compiling.entry import build_bot_entry, compile_plugin
from omi_sim.plugins.decorator import playing_method
from omi_sim.plugins.plugin import Plugin
from omi_sim.plugins.programs import Program
from omi_sim.plugins.reach import Reach, reach_of
from omi_sim.records import Records, Vector, overlay

BatchPolicy = Callable[[Batch], object]

_NO_ISOLATION = contextlib.nullcontext()


class NotCardsError(NotACardError):
    """A batch bot returned something other than an integer for each row. The argument says what."""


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


def _cards_for(policy: BatchPolicy, batch: Batch, key: int) -> Vector:
    """Returns the bot's card for each row. The engine checks whether they are legal."""
    rows = len(batch)
    with _seeded(key):
        returned = policy(batch)
    cards = np.array(None)
    with contextlib.suppress(Exception):
        cards = np.asarray(returned)
    if cards.dtype.kind in "iu" and np.atleast_1d(cards).shape == (rows,):
        return np.array(cards, np.int64, ndmin=1)
    answer = _describe_answer(returned, cards)
    raise NotCardsError(f"{answer}, and not an integer card for each row of a batch of {rows}")


def _describe_answer(returned: object, as_array: np.ndarray) -> str:
    """Describes a wrong answer, which may be a tensor that cannot be turned into an array."""
    values = as_array if as_array.ndim else returned
    if hasattr(values, "dtype") and hasattr(values, "shape"):
        return f"{values.dtype} values of shape {tuple(values.shape)}"
    if isinstance(values, tuple | list | dict):
        return f"a {type(values).__name__} of {len(values)} items"
    return one_line(repr, values)[:80]


def _one_at_a_time(policy: BatchPolicy) -> Policy:
    """Returns a policy that asks a batch bot about one view at a time."""

    def card_for(view: View) -> int:
        batch = Batch(observe(view)[None], action_mask(view)[None])
        key = key_of_move(view.stream[0], view.hand_number, view.plays, view.legal)
        return int(_cards_for(policy, batch, key)[0])

    return card_for


class Player:
    """A player is a loaded bot. With `as_python`, a compiled bot runs uncompiled, for a debugger.

    An uncompiled bot's scope stays active after it has played, until `leave_scopes` is called.
    """

    def __init__(
        self, bot: Plugin, as_python: bool = False, shared_generators: bool = False
    ) -> None:
        self.bot = bot
        self.program = Program(bot) if bot.command else None
        self.definition, self.scope = bot.load()
        self.compiled = bot.compiled and not as_python
        self.fingerprint: str | None = None
        self._shares_generators, self._reach = shared_generators, Reach()
        was_read = self.scope.sources.keys() >= {bot.path}  # and not unpickled
        if was_read and not (bot.compiled or bot.batch):
            self._reach = reach_of(self.scope.sources.values(), self.scope.modules)
        elif bot.command:
            self._reach = Reach(scope=False, generators=False)
        if bot.weights:  # its code is `stored_player`, which takes the address of the weights
            self._network = stored(unpack(bot.weights))
            bot = dataclasses.replace(bot, parameters={"address": address_of(self._network)})
        self._parameters = pack_parameters(bot.parameters.values())
        if self.compiled:
            entry, fingerprint, may_draw = compile_plugin(bot, self.definition, build_bot_entry)
            self.fingerprint = None if bot.weights else fingerprint
        else:
            entry, may_draw = outside_entry.load(), self._reach.generators
        self.entry = slipping_entry.load() if bot.slips else entry  # what the engine calls
        self._own_entry = entry  # which keeps the bot's arrays in place
        self._address, self._cut_floats = entry.address, set(entry.cut_floats)
        # If it needs generators or a callback, it has one for each game that it plays side by side.
        self.generators = (
            [OwnGenerators(self.compiled)] if may_draw and not shared_generators else []
        )
        self._callbacks: list[PythonCallback] = []
        self.batch_error: BaseException | None = None

    def set_parameters(self, values: Mapping[str, Parameter]) -> None:
        """Changes the bot's parameters, from the next arena that it joins."""
        self.bot = dataclasses.replace(self.bot, parameters=self.bot.parameters | dict(values))
        self._parameters = pack_parameters(self.bot.parameters.values())

    def join(self, arena: Arena) -> Occupant:
        """Returns the occupant for its seats in this arena, valid until it joins another."""
        self._leave()
        return self._slipping(self._occupant(arena, 0))

    def join_all(self, arenas: Sequence[Arena]) -> list[Occupant]:
        """Returns an occupant for each game played side by side. A batch bot's seats wait."""
        self._leave()
        if self.bot.batch:
            return [self._slipping(waiting_occupant(not self.bot.calls))] * len(arenas)
        if self.compiled and not self.generators:
            return [self._slipping(self._occupant(arena, 0)) for arena in arenas[:1]] * len(arenas)
        return [self._slipping(self._occupant(arena, n)) for n, arena in enumerate(arenas)]

    def _leave(self) -> None:
        self._cut_floats = self._all_cut_floats()
        self._callbacks, self.batch_error = [], None

    def _occupant(self, arena: Arena, number: int) -> Occupant:
        if self.generators and number == len(self.generators):
            self.generators.append(OwnGenerators(self.compiled))
        generators = self.generators[number] if self.generators else None
        parameters = address_of(self._parameters)
        if not self.compiled:
            callback = PythonCallback(arena, self._start_game, self._state_swapper(generators))
            self._callbacks.append(callback)
            parameters = callback.address
        own_generators, cards_only = generators.address if generators else 0, not self.bot.calls
        return Occupant(self._address, parameters, own_generators, cards_only=int(cards_only))

    def _slipping(self, occupant: Occupant) -> Occupant:
        return slipping(occupant) if self.bot.slips else occupant

    @property
    def python_error(self) -> BaseException | None:
        """Returns what an uncompiled bot has raised since it joined, if anything."""
        errors = (self.batch_error, *(callback.error for callback in self._callbacks))
        return next((error for error in errors if error is not None), None)

    def forget_error(self) -> None:
        """Drops `python_error`, for a caller that goes on after it."""
        self.batch_error = None
        for callback in self._callbacks:
            callback.error = None

    @property
    def cut_floats(self) -> list[str]:
        """Lists the lines known to store a float in `view.memory`, which drops its fraction."""
        return [f"{Path(file).name}, line {line}" for file, line in sorted(self._all_cut_floats())]

    def _all_cut_floats(self) -> set[tuple[str, int]]:
        return self._cut_floats.union(*(callback.cut_floats for callback in self._callbacks))

    def as_python(self) -> Policy:
        """Returns the function with its parameters, or the method of a fresh instance."""
        if self.program:
            return self.program.policy()
        if isinstance(self.definition, type):
            instance = self.definition(**self.bot.parameters)
            method: Policy = getattr(instance, playing_method(self.definition) or "")
            return method
        return _one_at_a_time(self._function()) if self.bot.batch else self._function()

    def cards_for(self, batch: Batch, key: int) -> Vector:
        """Returns a batch bot's card for each row."""
        self.scope.enter()
        self.generators[0].take()
        return _cards_for(self._function(), batch, key)

    def _function(self) -> Callable[[Any], object]:
        parameters = self.bot.parameters
        return functools.partial(self.definition, **parameters) if parameters else self.definition

    def _state_swapper(self, generators: OwnGenerators | None) -> Callable[[], None] | None:
        """Returns what gives the bot its own part of the process's state, if it can reach any."""
        enter = self.scope.enter if self._reach.scope else None
        take = generators.take_spare_deviate if generators else None
        if not (enter and take):
            return enter or take

        def swap_both() -> None:
            enter()
            take()

        return swap_both

    def _start_game(self, view: View) -> Policy:
        if self.generators or self._shares_generators:
            forget_spare_deviate()
        if self._shares_generators:
            seed_as_in_format_1(view)
        return self.as_python()


@Kernel
def _ask(arenas: Records[Arena], views: Records[PackedView], memory: Vector, stream: Vector) -> int:
    arena, view = arenas[0], views[0]
    seat_data = arena.seats[view.seat]
    restore_state(arena.state, view)
    seat_data.stream[0] = stream[0]
    for index in range(MEMORY_SLOTS):
        seat_data.memory[index] = memory[index]
    card = ask_for_move(arena)
    stream[0] = seat_data.stream[0]
    for index in range(MEMORY_SLOTS):
        memory[index] = seat_data.memory[index]
    return card


class ViewPlayer:
    """Lets a player answer views that come from anywhere, in an arena of its own."""

    def __init__(self, player: Player) -> None:
        self._player = player
        self._rules: object = None
        self._has_called_trumps = False  # if so, its first lead does not begin another game

    def ask(self, view: View, afresh: bool = False) -> int:
        """Returns the move, and updates the view's memory and stream. `afresh` reseeds the bot."""
        views = pack_view(view)
        rules = with_trumps(view.rules, -1) if view.rules.trumps_called else view.rules
        if self._rules != (rules, view.scoring):
            self._take_seats(view)
            self._rules = rules, view.scoring
        calls_trumps = bool(view.legal & TRUMP_CALLS)
        is_first_trick = view.hand_number == 0 and view.plays == view.position
        if afresh or (is_first_trick and (calls_trumps or not self._has_called_trumps)):
            self.arena.seats[view.seat].fresh = 1
        self._has_called_trumps = calls_trumps and is_first_trick
        try:
            return _ask(self._arenas, views, view.memory, np.asarray(view.stream))
        except Exception:
            self._rules = None  # so that the next call seats it again
            raise

    def _take_seats(self, view: View) -> None:
        self._arenas = arenas_under(view)
        self.arena = overlay(Arena, self._arenas)
        occupant = self._player.join(self.arena)
        for seat in range(MAX_SEATS):
            take_seat(self.arena, seat, 0, occupant)
            self.arena.seats[seat].fresh = 1


class InProcessBots:
    """This keeps the user's global generators, modules and working folder apart from bots'."""

    def __init__(self, players: Sequence[Player]) -> None:
        self._with_generators = [player for player in players if player.generators]
        self._users_own = OwnGenerators(compiled=False) if self._with_generators else None
        self._regions = compiled_regions()

    def playing(self) -> contextlib.AbstractContextManager[None]:
        """Returns a context for the bots' play. Compiled bots without generators need none."""
        return self._isolated(self._users_own) if self._users_own else _NO_ISOLATION

    @contextlib.contextmanager
    def _isolated(self, users_own: OwnGenerators) -> Iterator[None]:
        # The scope's lock also keeps other threads' bots from the generators.
        with self._with_generators[0].scope.entered():
            if self._regions != (regions := compiled_regions()):
                self._regions = regions
                bots_own = [each for bot in self._with_generators for each in bot.generators]
                for each in (users_own, *bots_own):
                    each.move_to_this_thread()
            with users_own.lent():
                yield
