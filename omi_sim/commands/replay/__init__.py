"""Defines `omi-sim replay`, which shows a run's game or referees a file of transcripts."""

import contextlib
import signal
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from omi_sim.commands.options import complete_file, json_option
from omi_sim.errors import InputError, RefereeError
from omi_sim.game.text_files import read_path
from omi_sim.game.values import whole_number
from omi_sim.render.console import note, say

if TYPE_CHECKING:
    from omi_sim.game.rules import Rules
    from omi_sim.render.game_text import Narrator


class _Showing(NamedTuple):
    """These options say what to print of a game."""

    as_json: bool
    with_cards: bool
    only_hand: int | None

    def narrator(self, rules: "Rules", seats: list[str] | None) -> "Narrator":
        from omi_sim.render.game_text import Narrator

        write = (lambda _: None) if self.as_json else say
        return Narrator(rules, seats, write, self.with_cards, self.only_hand)


@click.command()
@click.argument("where", metavar="RUN GAME | FILE", shell_complete=complete_file)
@click.argument("game", metavar="", required=False)
@click.option("--variant", metavar="NAME", default="base", help="Which rules of a comparison.")
@click.option("--python", is_flag=True, help="Run compiled bots uncompiled, for a debugger.")
@click.option("--edited", is_flag=True, help="Use the bots' files as they are now.")
@click.option(
    "--rules", metavar="FILE.py", multiple=True, help="A scoring plugin that the transcripts name."
)
@click.option("--cards", is_flag=True, help="Show each seat's cards at each play.")
@click.option("--hand", metavar="N", help="Show only this hand, counted from 0.")
@json_option
def replay(where: str, game: str | None, rules: tuple[str, ...], as_json: bool, **how: Any) -> None:
    """Show one game of a run, or referee a file of transcripts.

    Games are numbered from 0. A run's game is played again, by the copies of the bots that the
    run saved. --json prints transcripts, with their results filled in.
    """
    path = read_path(where)
    number = None if game is None else whole_number("GAME", game, 0, 2**62)
    hand = None if (typed := how.pop("hand")) is None else whole_number("hand", typed, 0, 2**62)
    showing = _Showing(as_json, how.pop("cards"), hand)
    if not path.is_dir():
        _referee_file(path, number, rules, showing)
    elif rules:
        raise InputError(
            "a run has its own rules and plugins: --rules is for a file of transcripts"
        )
    elif number is None:
        raise InputError(f"say which game of the run to show: omi-sim replay {path} 0")
    else:
        _replay_game(path, number, showing, **how)


def _referee_file(
    path: Path, only: int | None, plugins: tuple[str, ...], showing: _Showing
) -> None:
    from omi_sim.engine.referee import check_and_tell
    from omi_sim.plugins.scoring import transcripts_with

    number, as_json = 0, showing.as_json
    for number, (line, stated) in enumerate(transcripts_with(path, plugins)):
        if only not in (None, number):
            continue
        narrator = showing.narrator(stated.rules, stated.seats)
        gap = "\n" if number > 0 and only is None else ""
        narrator.begin(f"{gap}Game {number}")
        try:
            true, ended = check_and_tell(stated, None if as_json else narrator.tell)
        except RefereeError as error:
            raise RefereeError(f"{path}, line {line}: game {number}, {error}") from None
        narrator.end(ended)
        if as_json:
            say(true.to_line(game=number))
        if only is not None:
            return
    if only is not None:
        raise InputError(f"{path} has games 0 to {number:,}, and no game {only:,}")


def _replay_game(
    folder: Path, game: int, showing: _Showing, variant: str, python: bool, edited: bool
) -> None:
    from omi_sim.commands.replay.saved_game import Replay, with_edited_plugins
    from omi_sim.commands.running import read_run
    from omi_sim.render.progress import announce_compiling

    saved, as_json = read_run(folder), showing.as_json
    if edited:
        saved = with_edited_plugins(saved)
    elif changed := [each.label for each in saved.plan.plugins if each.changed_files()]:
        note(
            f"The run's copy of {', '.join(changed)} plays here. The file has changed since then. "
            "To use the file as it is now, add --edited."
        )
    with announce_compiling():
        again = Replay(saved, game, variant, python)
    with contextlib.nullcontext() if python else _ending_at_ctrl_c():
        narrator = showing.narrator(again.rules, again.seats)
        narrator.begin(f"Game {game}")
        shown = again.play(None if as_json else narrator.tell)
        narrator.end(again.game)
    if as_json:
        say(shown.to_line(**again.keys))
    for warning in [] if edited else again.warnings(shown):
        note(f"warning: {warning}")


@contextlib.contextmanager
def _ending_at_ctrl_c() -> Iterator[None]:
    """Lets Ctrl-C end the process, since Python cannot handle it while a compiled bot loops."""
    before = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
