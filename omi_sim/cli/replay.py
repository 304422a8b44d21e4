"""`omi-sim replay`."""

import signal
from pathlib import Path

import click

from omi_sim.cli.options import json_option
from omi_sim.errors import InputError, RefereeError
from omi_sim.game.numbers import whole_number
from omi_sim.game.transcript import read_transcripts
from omi_sim.report.console import note, say


@click.command()
@click.argument("path", metavar="RUN GAME | FILE", type=click.Path(path_type=Path, readable=False))
@click.argument("game", metavar="", required=False)
@click.option("--variant", metavar="NAME", default="base", help="Which rules of a comparison.")
@click.option("--python", is_flag=True, help="Run compiled bots as plain Python, for a debugger.")
@json_option
def replay(path: Path, game: str | None, variant: str, python: bool, as_json: bool) -> None:
    """Show one game of a run, or referee a file of transcripts.

    Games are numbered from 0. A run's game is played again, by the copies of the bots that the
    run saved. --json prints transcripts, with their results filled in.
    """
    number = None if game is None else whole_number("GAME", game, 0, 2**62)
    if not path.is_dir():
        _referee_file(path, number, as_json)
    elif number is None:
        raise InputError(f"say which game of the run to show: omi-sim replay {path} 0")
    else:
        _replay_game(path, number, variant, python, as_json)


def _referee_file(path: Path, only: int | None, as_json: bool) -> None:
    from omi_sim.engine.referee import referee
    from omi_sim.report.game_text import Narrator

    number = 0
    for number, (line, stated) in enumerate(read_transcripts(path)):
        if only not in (None, number):
            continue
        narrator = Narrator(stated.rules, stated.seats, (lambda _: None) if as_json else say)
        narrator.begin("\n" * (number > 0 and only is None) + f"Game {number}")
        try:
            true, over = referee(stated, None if as_json else narrator.tell)
        except RefereeError as error:
            raise RefereeError(f"{path}, line {line}: game {number}, {error}") from None
        narrator.end(true.results["scores"], true.results["winner"], over)
        if as_json:
            say(true.to_line(game=number))
        if only is not None:
            return
    if only is not None:
        raise InputError(f"{path} has games 0 to {number:,}, and no game {only:,}")


def _replay_game(folder: Path, game: int, variant: str, as_python: bool, as_json: bool) -> None:
    from omi_sim.api.replay import Replay
    from omi_sim.native.compiling import compile_listeners
    from omi_sim.report.game_text import Narrator
    from omi_sim.runs.folder import read_run

    saved = read_run(folder)
    compile_listeners.append(lambda subject: note(f"Compiling {subject}..."))
    again = Replay(saved, folder, game, variant, as_python)
    if not as_python:  # Python would never get to see Ctrl-C while a compiled bot loops
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    if as_json:
        say(again.play(None).to_line(**again.keys))
        return
    narrator = Narrator(again.rules, again.seats, say)
    narrator.begin(f"Game {game}")
    results = again.play(narrator.tell).results
    narrator.end(results["scores"], results["winner"], over=True)
