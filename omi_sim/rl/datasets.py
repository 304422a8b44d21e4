"""Turns transcripts into training data, with `omi_sim.decisions` and `omi_sim.samples`."""

import itertools
import os
import weakref
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from omi_sim.compilable import inlined
from omi_sim.engine.drivers import follow_hand
from omi_sim.engine.observation import Inputs, input_sizes, new_inputs, observe_seat
from omi_sim.engine.referee import Referee, Script, hand_in
from omi_sim.engine.seats import GameKeys
from omi_sim.engine.state import Arena
from omi_sim.engine.step import start_game
from omi_sim.engine.stepped_game import SteppedGame
from omi_sim.errors import InputError, RefereeError, unknown_name
from omi_sim.game.rule_text import RulesLike
from omi_sim.game.text_files import PathLike, read_path
from omi_sim.game.transcript import Transcript
from omi_sim.game.values import Number, whole_number
from omi_sim.game.view import View
from omi_sim.native.compiling import Kernel
from omi_sim.plugins.scoring import transcripts_with
from omi_sim.records import Records, Vector

Files = PathLike | Iterable[PathLike]

_LARGEST_BATCH = 1 << 24  # 40 GB
_NO_ROW = -1


class Samples(NamedTuple):
    """Samples are training data, with one row for each card played or call made."""

    observations: np.ndarray  # float32, as from `observe`
    masks: np.ndarray  # int8, as from `action_mask`
    cards: np.ndarray  # int64: the card that was played, or the call
    won: np.ndarray  # bool: whether the seat's side went on to win the game


class _Games:
    """This yields the refereed games of some files, each with the seats whose plays are wanted."""

    def __init__(self, files: Files, bot: str | None, rules: RulesLike) -> None:
        several = isinstance(files, Iterable) and not isinstance(files, str | bytes | os.PathLike)
        self._paths = list(map(read_path, files if several else [files]))  # type: ignore[arg-type]
        if not self._paths:
            raise InputError("no file of transcripts was given")
        if not isinstance(bot, str | None):
            raise InputError(f"bot must be a label that the transcripts have, not {bot!r}")
        self._bot = bot
        self._plugins = [] if rules is None else rules if isinstance(rules, list) else [rules]
        self.referee = Referee()

    def __iter__(self) -> Iterator[tuple[Transcript, Sequence[bool]]]:
        labels: set[str] = set()
        for path in self._paths:
            for number, (line, game) in enumerate(transcripts_with(path, self._plugins)):
                try:
                    self.referee.check(game)
                except (InputError, RefereeError) as error:
                    message = f"{path}, line {line}: game {number}, {error}"
                    raise type(error)(message.replace("--rules ", "rules=")) from None
                labels.update(game.seats or ())
                if self._bot is None:
                    yield game, [True] * game.rules.players
                elif game.seats and self._bot in game.seats:
                    yield game, [label == self._bot for label in game.seats]
        if self._bot is not None and self._bot not in labels:
            raise unknown_name("bot", self._bot, sorted(labels))


def decisions(
    transcripts: Files, bot: str | None = None, *, rules: RulesLike = None
) -> Iterator[tuple[View, int]]:
    """Yields each play of some transcripts as `(view, card)`, or only the plays of one `bot`.

    Calls are among them. `bot` is a label that the transcripts have. `rules` supplies the scoring
    plugin, if the games name one.

    >>> import omi_sim
    >>> _ = omi_sim.tournament("lowest", 4, transcripts="lowest.jsonl", quiet=True)
    >>> view, card = next(decisions("lowest.jsonl"))
    >>> view.plays, card == omi_sim.cards.lowest(view.legal)
    (0, True)
    """
    return _decisions_in(_Games(transcripts, bot, rules))


def _decisions_in(games: _Games) -> Iterator[tuple[View, int]]:
    for number, (transcript, is_wanted) in enumerate(games):
        game = SteppedGame(transcript.rules)
        game.open(GameKeys(0, number))  # for the seats' streams
        game.start(transcript.first_dealer)
        for seat, card in game.follow(transcript.hands):
            if is_wanted[seat]:
                yield game.view(), card
            game.play(card)


def samples(
    transcripts: Files, bot: str | None = None, size: Number = 65536, *, rules: RulesLike = None
) -> Iterator[Samples]:
    """Yields the plays of `decisions` as arrays, in batches of `size`. The last may be shorter.

    A batch also ends early where the next game's rules give observations of another size.

    >>> import omi_sim
    >>> _ = omi_sim.tournament("random", 4, transcripts="random.jsonl", quiet=True)
    >>> batch = next(samples("random.jsonl", size=100))
    >>> batch.observations.shape, batch.masks.shape, batch.cards.shape
    ((100, 595), (100, 52), (100,))
    """
    games = _Games(transcripts, bot, rules)
    return _samples_in(games, whole_number("size", size, 1, _LARGEST_BATCH))


@inlined
def _observe_move(context: tuple[Arena, Vector, Inputs, Vector], move: int) -> None:
    arena, rows, inputs, made = context
    row, made[0] = rows[made[0]], made[0] + 1
    if row != _NO_ROW:
        observe_seat(arena, arena.state.seat, inputs.observations[row], inputs.masks[row])


@Kernel
def _observe_game(
    arenas: Records[Arena], script: Script, rows: Vector, inputs: Inputs, made: Vector
) -> None:
    """Writes each move of a refereed game to its row of `inputs`, unless that is _NO_ROW."""
    arena, made[0] = arenas[0], 0
    start_game(arena.state, script.first_dealer)
    for hand in range(len(script.decks)):
        follow_hand(arena.state, hand_in(script, hand), _observe_move, (arena, rows, inputs, made))


def _new_samples(size: int, sizes: tuple[int, int], spare: list[np.ndarray]) -> Samples:
    """Returns an empty batch, reusing the memory of one that the caller has dropped.

    Getting fresh memory pages would take as long as all the rest of the work.
    """
    memory, masks = new_inputs(size, sizes)
    memory = spare.pop() if spare else memory
    observations = np.asarray(memory.data)  # every NumPy view of it keeps this array alive
    weakref.finalize(observations, spare.append, memory)
    return Samples(observations, masks, np.empty(size, np.int64), np.empty(size, bool))


def _samples_in(games: _Games, size: int) -> Iterator[Samples]:
    by_sizes = itertools.groupby(games, lambda game: input_sizes(game[0].rules.as_view(), False))
    for sizes, alike in by_sizes:
        yield from _batches_of(alike, games.referee, size, sizes)


def _batches_of(
    games: Iterable[tuple[Transcript, Sequence[bool]]],
    referee: Referee,
    size: int,
    sizes: tuple[int, int],
) -> Iterator[Samples]:
    """Yields the samples of games that all have these `input_sizes`, each just refereed."""
    spare: list[np.ndarray] = []
    batch, filled, made = _new_samples(size, sizes, spare), 0, np.zeros(1, np.int64)
    for game, is_wanted in games:
        wanted = np.flatnonzero(np.array(is_wanted)[referee.seats])
        while len(wanted):
            moves, wanted = wanted[: size - filled], wanted[size - filled :]
            start, filled = filled, filled + len(moves)
            rows = np.full(len(referee.moves), _NO_ROW, np.int64)
            rows[moves] = np.arange(start, filled)
            inputs = Inputs(batch.observations, batch.masks)
            _observe_game(referee.arenas, referee.script, rows, inputs, made)
            batch.cards[start:filled] = referee.moves[moves]
            sides = referee.seats[moves] % game.rules.sides
            batch.won[start:filled] = sides == referee.state.winner
            if filled == size:
                yield batch
                batch, filled = _new_samples(size, sizes, spare), 0
    if filled:
        yield Samples(*(array[:filled] for array in batch))
