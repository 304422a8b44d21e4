"""Plays one game of a saved run again."""

import contextlib
import dataclasses
import functools
import sys
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any, TextIO

from omi_sim.cards import NO_CARD, contains
from omi_sim.commands import running
from omi_sim.commands.command_plan import CommandPlan
from omi_sim.commands.faults import describe_fault
from omi_sim.engine.stepped_game import Listener, Recorder
from omi_sim.errors import InputError, unknown_name
from omi_sim.game.transcript import Transcript
from omi_sim.plugins.decorator import METRIC
from omi_sim.plugins.faults import Fault
from omi_sim.plugins.finding import Finder, plugins_named
from omi_sim.plugins.plugin import Plugin
from omi_sim.render.console import note
from omi_sim.runs.cross_checking import cross_check
from omi_sim.runs.folder import SavedRun
from omi_sim.runs.game_log import KeptGame
from omi_sim.runs.playing.matches import LoadedPlan
from omi_sim.runs.playing.rerunning import PlayedInSpan, moves_in_span
from omi_sim.runs.playing.single_game import fault_at
from omi_sim.runs.progress import Progress
from omi_sim.runs.rechecking import differing_bots
from omi_sim.runs.tasks import Job, PlayFaultError
from omi_sim.runs.workers.pool import LocalPool

FaultListener = Callable[[Fault, int], None]  # it hears a forgiven fault, and the move made for it


def _as_it_is_now(plugin: Plugin) -> Plugin:
    """Returns the present version of a bot or scoring plugin whose file has been edited."""
    if plugin.role == METRIC or not (plugin.from_file and plugin.changed_files()):
        return plugin
    (edited,) = plugins_named(Path(f"{plugin.path}:{plugin.name}"), Finder(role=plugin.role))
    kept = {key: plugin.parameters.get(key, value) for key, value in edited.parameters.items()}
    return dataclasses.replace(
        edited,
        label=plugin.label,
        parameters=kept,
        argument=plugin.argument,
        known_as=plugin.known_as,
    )


def read_for_replay(folder: Path, edited: bool) -> SavedRun[CommandPlan[Any]]:
    """Reads a run, with its plugins as they are now if `edited`. Or else it notes any changes."""
    saved = running.read_run(folder)
    if edited:
        progress = dataclasses.replace(saved.progress, faults=())  # the edit may have mended them
        return saved._replace(plan=saved.plan.with_plugins(_as_it_is_now), progress=progress)
    if changed := [x.shown for x in saved.plan.plugins if x.changed_files() and not x.command]:
        note(
            f"The run's copy of {', '.join(changed)} plays here. The file has changed since then. "
            "To use the file as it is now, add --edited."
        )
    for bot in saved.plan.bots:
        if bot.command and bot.changed_files():
            note(f"{bot.shown} has changed since the run, which has no copy of it.")
    return saved


@dataclasses.dataclass(frozen=True)
class _Rerun:
    """Plays one game again with the rest of its span."""

    line_up: int
    match: int
    game: int

    def run(self, loaded: LoadedPlan) -> PlayedInSpan:
        return moves_in_span(loaded, self.line_up, self.match, self.game)


class Replay:
    """This is a game of a run, seated and ready, with the copies of the bots that the run saved."""

    def __init__(
        self, saved: SavedRun[CommandPlan[Any]], game: int, variant: str, as_python: bool
    ) -> None:
        saved.check_deal_version()
        self._plan = plan = saved.plan
        self._progress, self._as_python, self._number = saved.progress, as_python, game
        self._has_asked_alone = False
        titles = [title for purpose, title in plan.places if purpose == "main"]
        if variant not in titles:
            raise unknown_name("variant", variant, titles)
        self._where = plan.places["main", variant][-1]
        line_up = plan.line_ups[self._where[0]]
        self.keys = {"game": game, **plan.match_keys(line_up.matches[self._where[1]])}
        games = plan.blocks_of(line_up) * line_up.sides
        if game >= games:
            raise InputError(f"the run has games 0 to {games - 1:,}, and no game {game:,}")

        self._job = Job(plan).again(saved.progress)
        self._loaded = LoadedPlan(plan, as_python=as_python)
        self._loaded.begin(self._job.attempt)
        self._new_game = functools.partial(self._loaded.single_game, self._where, game)
        self._seated = self._new_game()
        self.game = self._seated.game
        self.seats = [player.bot.label for player in self._seated.players]
        self.names = [player.bot.shown for player in self._seated.players]

    def play(self, listener: Listener | None, on_fault: FaultListener) -> Transcript:
        """Plays the game to its end, or up to a fault that stopped the run."""
        with contextlib.closing(self._loaded):
            return self._play(listener, on_fault)

    def _play(self, listener: Listener | None, on_fault: FaultListener) -> Transcript:
        self._recorder = recorder = Recorder(self.game, self.seats, listener)
        in_span = self._in_its_span()
        moves, fault, state = deque(in_span.moves), in_span.fault, self.game.state
        seated = self._plan.line_ups[self._where[0]].seated
        for seat in recorder.turns():
            if fault and fault.turn.game == self._number and not moves:
                recorder.finish()
                raise describe_fault(fault, self._plan, None, repeat_with=self._plan)
            move = moves.popleft() if moves else NO_CARD
            is_batch_bot = self._seated.players[seat].bot.batch
            if not (is_batch_bot and contains(self.game.legal, move)):
                self._has_asked_alone |= is_batch_bot
                # With no listener, standard output is for the transcript alone.
                move = self._ask(recorder, sys.stdout if listener else sys.stderr)
            now = self._number, state.hand_number, state.plays, self.game.is_call_due
            own = self._loaded.supervisor(seated[self.game.arena.entrants[seat]]).faults
            if forgiven := [each for each in (*own, *in_span.forgiven) if each.move == now]:
                on_fault(forgiven[0], move)
            recorder.play(move)
        return recorder.finish()

    def so_far(self) -> Transcript:
        """Returns the transcript of a game that a fault has stopped."""
        return self._recorder.finish()

    def _in_its_span(self) -> PlayedInSpan:
        """Returns `moves_in_span` for a game with a batch bot, and otherwise no moves.

        A batch bot that is asked about one game alone may round or draw differently.
        """
        if self._as_python or not any(player.bot.batch for player in self._seated.players):
            return PlayedInSpan([])
        with contextlib.closing(LocalPool(1)) as pool:
            try:
                return pool.perform(self._job, _Rerun(*self._where, self._number))
            except PlayFaultError:  # a hang or a crash, which took the moves with it
                return PlayedInSpan([])

    def _ask(self, recorder: Recorder, for_prints: TextIO) -> int:
        try:
            with contextlib.redirect_stdout(for_prints):
                return self._seated.ask()
        except Exception as raised:
            recorder.finish()
            player, error = self._seated.players[self.game.seat], raised
            asked = self._where[0], self.game.arena, player
            fault = fault_at(*asked, error, lambda turn: self._new_game().line_at(turn, error))
            raise describe_fault(fault, self._plan, None, repeat_with=self._plan) from None

    def cross_check(self, edited: bool) -> list[str]:
        """Returns a warning for each compiled plugin that differs from its Python in this game."""
        progress = Progress.at_start(self._plan) if edited else self._progress
        games = {self._where[0]: range(self._number, self._number + 1)}
        with contextlib.closing(LocalPool(1)) as pool:
            found = cross_check(pool, Job(self._plan), progress, games)
        return [*progress.differences.values(), *found.values()]

    def warnings(self) -> list[str]:
        """Returns the reasons to doubt that this was the run's game. A worker looks for them."""
        (line_up, match), job = self._where, self._job
        kept = {line_up: self._progress.line_ups[line_up].kept_games}
        this = {line_up: [KeptGame.of(match, self._number, self._recorder.moves)]}
        with contextlib.closing(LocalPool(1)) as pool:
            changed = {*differing_bots(pool, job, kept), *self._progress.unrepeatable}
            # Here an uncompiled bot has this process's hash seed, and not a worker's.
            may_differ = not all(x.compiled or x.bot.batch for x in self._seated.players)
            unlike = differing_bots(pool, job, this) if may_differ or self._as_python else {}
        how = "with --python" if self._as_python else "here than in a worker (set PYTHONHASHSEED=0)"
        warnings = [
            f"{self._plan.bot_labelled(label).title} now plays different cards in games that this "
            "run has already played, so this game may differ from the run's. Either its data have "
            "changed, or it keeps state between games"
            for label in sorted(changed.intersection(self.seats))
        ] + [
            f"{self._plan.bot_labelled(label).title} plays other cards {how}, so this is not the "
            "run's game"
            for label in unlike
            if label not in changed
        ]
        if not warnings and self._has_asked_alone and not self._as_python:
            return ["a batch bot was asked about this game alone, so it may differ from the run's"]
        return warnings
