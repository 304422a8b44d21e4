"""Shows a run's game, or the games of a file: as text, as JSON or as a page."""

import contextlib
import dataclasses
import re
import signal
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from omi_sim.commands.replay.verdicts import Verdicts
from omi_sim.engine.referee import check_and_tell
from omi_sim.errors import BotError, InputError, RefereeError
from omi_sim.plugins.cross_check import LocalCrossChecks
from omi_sim.plugins.faults import Fault
from omi_sim.plugins.origins import short_path
from omi_sim.plugins.scoring import transcripts_with
from omi_sim.render.card_table.pages import ShownGame, watch_page
from omi_sim.render.console import note, say, warn
from omi_sim.render.game_text import Names, Narrator
from omi_sim.render.progress import announce_compiling
from omi_sim.runs.files import write_atomically
from omi_sim.runs.plan import BASE

if TYPE_CHECKING:
    from omi_sim.advice.games import Judgement
    from omi_sim.commands.replay.saved_game import Replay
_MOST_GAMES = 10  # on one page


class Form(NamedTuple):
    """These options say what is shown of a game."""

    as_json: bool
    html: bool
    cards: bool
    hand: int | None
    judge: str | None
    deals: str | None


class Showing:
    def __init__(self, form: Form) -> None:
        self._form, is_told = form, not (form.as_json or form.html)
        self._narrator = Narrator(say if is_told else lambda _: None, form.cards, form.hand)
        self._listener = self._narrator.tell if is_told else None
        self._verdicts = Verdicts(form.judge, form.deals, form.hand, form.as_json)

    def file(self, path: Path, only: int | None, plugins: tuple[str, ...]) -> None:
        """Referees a file's games, or `only` one of them."""
        number, checks, narrator = 0, LocalCrossChecks(), self._narrator
        on_page: list[ShownGame] = []
        for number, (line, stated) in enumerate(transcripts_with(path, plugins)):
            if only not in (None, number):
                continue
            if len(on_page) == _MOST_GAMES:
                note(f"The page has the first {_MOST_GAMES} games. For another, give its number.")
                break
            gap = "\n" if number > 0 and only is None else ""
            self._verdicts.prepare(stated.rules)
            narrator.begin(f"{gap}Game {number}", stated.rules, stated.seats)
            try:
                true, ended = check_and_tell(stated, self._listener)
            except RefereeError as error:
                raise RefereeError(f"{path}, line {line}: game {number}, {error}") from None
            narrator.end(ended)
            checks.check_scoring(true)
            judgement = self._verdicts.finish(true, narrator.sides, {"game": number})
            if self._form.html and only is None and len(true.hands) <= (self._form.hand or 0):
                note(
                    f"Game {number} has no hand {self._form.hand or 0}, so the page leaves it out."
                )
            elif self._form.html:
                names = Names(true.seats, true.rules)
                on_page.append(ShownGame(number, true, names, self._form.hand, judgement))
            if only is not None:
                break
        if only is not None and number < only:
            raise InputError(f"{path} has games 0 to {number:,}, and no game {only:,}")
        if self._form.html and not on_page:
            raise InputError(f"no game of {path} has a hand {self._form.hand or 0} to show")
        if self._form.html:
            games = "games" if only is None else f"game-{only}"
            title = f"Omi: {games.replace('-', ' ')} of {path.name}"
            self._save_page(path.parent, f"{path.stem}.{games}", title, on_page)

    def run(self, folder: Path, game: int, variant: str, python: bool, edited: bool) -> None:
        """Plays one game of a run again."""
        again, narrator, faults = _seated(folder, game, variant, python, edited), self._narrator, {}

        def on_fault(fault: Fault, move: int) -> None:
            narrator.tell_fault(fault, move)
            faults[fault.move[1:]] = f"Here it {fault.problem}, so the engine moves for it."

        def save_page(remarks: list[str], judgement: "Judgement | None") -> None:
            played, names = again.so_far(), Names(again.names, again.game.rules)
            shown = ShownGame(game, played, names, self._form.hand, judgement, faults, remarks)
            which = "" if variant == BASE else f" {variant}"
            name = re.sub(r"\W+", "-", f"game {game}{which}")[:80].strip("-")
            title = f"Omi: game {game} of {folder.resolve().name}" + (which and f", under{which}")
            self._save_page(folder, name, title, [shown])

        self._verdicts.prepare(again.game.rules)
        with contextlib.nullcontext() if python else _ending_at_ctrl_c():
            narrator.begin(f"Game {game}", again.game.rules, again.names)
            try:
                played = again.play(self._listener, on_fault)
            except BotError as error:
                if self._form.html:
                    save_page([f"The game stops early: {error.reason.splitlines()[0]}."], None)
                raise
            narrator.end(again.game)
            judgement = self._verdicts.finish(played, narrator.sides, again.keys)
        problems = [*again.cross_check(edited), *([] if edited else again.warnings())]
        warn(*problems)
        if self._form.html:
            save_page([f"Warning: {problem}" for problem in problems], judgement)

    def _save_page(self, folder: Path, name: str, title: str, games: list[ShownGame]) -> None:
        """Each form of a game has its own name, so a plain page never replaces a judged one."""
        hand = "" if self._form.hand is None else f"-hand-{self._form.hand}"
        path = folder / f"{name}{hand}{'-judged' if self._form.judge else ''}.html"
        write_atomically(path, watch_page(title, games).encode(errors="backslashreplace"))
        (note if self._form.as_json else say)(short_path(path.absolute()))


def _seated(folder: Path, game: int, variant: str, python: bool, edited: bool) -> "Replay":
    from omi_sim.commands.replay.saved_game import Replay, as_it_is_now
    from omi_sim.commands.running import read_run

    saved = read_run(folder)
    if edited:
        progress = dataclasses.replace(saved.progress, faults=())  # the edit may have mended them
        saved = saved._replace(plan=saved.plan.with_plugins(as_it_is_now), progress=progress)
    elif changed := [x.shown for x in saved.plan.plugins if x.changed_files() and not x.command]:
        note(
            f"The run's copy of {', '.join(changed)} plays here. The file has changed since then. "
            "To use the file as it is now, add --edited."
        )
    for bot in saved.plan.bots:
        if bot.command and bot.changed_files() and not edited:
            note(f"{bot.shown} has changed since the run, which has no copy of it.")
    with announce_compiling():
        return Replay(saved, game, variant, python)


@contextlib.contextmanager
def _ending_at_ctrl_c() -> Iterator[None]:
    """Lets Ctrl-C end the process, since Python cannot handle it while a compiled bot loops."""
    before = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
