"""Defines `omi-sim replay`, which shows a run's game or referees a file of transcripts."""

import contextlib
import dataclasses
import signal
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from omi_sim.commands.options import complete_file, deals_option, json_option, judge_option, option
from omi_sim.errors import InputError, RefereeError
from omi_sim.game.text_files import read_path
from omi_sim.game.values import whole_number
from omi_sim.render.console import note, say, warn

if TYPE_CHECKING:
    from omi_sim.commands.replay.verdicts import Verdicts
    from omi_sim.render.game_text import Narrator


@click.command()
@click.argument("where", metavar="RUN GAME | FILE", shell_complete=complete_file)
@click.argument("game", metavar="", required=False)
@click.option("--variant", metavar="NAME", default="base", help="Which rules of a comparison.")
@click.option("--python", is_flag=True, help="Run compiled bots uncompiled, for a debugger.")
@click.option("--edited", is_flag=True, help="Use the bots' files as they are now.")
@option("--rules", "FILE.py", "A scoring plugin that the transcripts name.", multiple=True)
@click.option("--cards", is_flag=True, help="Show each seat's cards at each play.")
@option("--hand", "N", "Show only this hand, counted from 0.")
@judge_option("Have this bot, such as expert, say what each move cost in chances of winning.")
@deals_option("1024")
@json_option
def replay(where: str, game: str | None, rules: tuple[str, ...], as_json: bool, **how: Any) -> None:
    """Show one game of a run, or referee a file of transcripts.

    Games are numbered from 0. A run's game is played again, by the copies of the bots that the
    run saved. --json prints transcripts, with their results filled in.
    """
    from omi_sim.commands.replay.verdicts import Verdicts
    from omi_sim.render.game_text import Narrator

    path = read_path(where)
    number = None if game is None else whole_number("GAME", game, 0, 2**62)
    hand = None if (typed := how.pop("hand")) is None else whole_number("hand", typed, 0, 2**62)
    narrator = Narrator((lambda _: None) if as_json else say, how.pop("cards"), hand)
    verdicts = Verdicts(how.pop("judge"), how.pop("deals"), hand, as_json)
    if not path.is_dir():
        _referee_file(path, number, rules, narrator, verdicts)
    elif rules:
        raise InputError(
            "a run has its own rules and plugins: --rules is for a file of transcripts"
        )
    elif number is None:
        raise InputError(f"say which game of the run to show: omi-sim replay {path} 0")
    else:
        _replay_game(path, number, narrator, verdicts, **how)


def _referee_file(
    path: Path,
    only: int | None,
    plugins: tuple[str, ...],
    narrator: "Narrator",
    verdicts: "Verdicts",
) -> None:
    from omi_sim.engine.referee import check_and_tell
    from omi_sim.plugins.cross_check import LocalCrossChecks
    from omi_sim.plugins.scoring import transcripts_with

    number, checks = 0, LocalCrossChecks()
    for number, (line, stated) in enumerate(transcripts_with(path, plugins)):
        if only not in (None, number):
            continue
        gap = "\n" if number > 0 and only is None else ""
        verdicts.prepare(stated.rules)
        narrator.begin(f"{gap}Game {number}", stated.rules, stated.seats)
        try:
            true, ended = check_and_tell(stated, None if verdicts.as_json else narrator.tell)
        except RefereeError as error:
            raise RefereeError(f"{path}, line {line}: game {number}, {error}") from None
        narrator.end(ended)
        checks.check_scoring(true)
        verdicts.finish(true, narrator.sides, {"game": number})
        if only is not None:
            return
    if only is not None:
        raise InputError(f"{path} has games 0 to {number:,}, and no game {only:,}")


def _replay_game(
    folder: Path,
    game: int,
    narrator: "Narrator",
    verdicts: "Verdicts",
    variant: str,
    python: bool,
    edited: bool,
) -> None:
    from omi_sim.commands.replay.saved_game import Replay, as_it_is_now
    from omi_sim.commands.running import read_run
    from omi_sim.render.progress import announce_compiling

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
        again = Replay(saved, game, variant, python)
    verdicts.prepare(again.game.rules)
    with contextlib.nullcontext() if python else _ending_at_ctrl_c():
        narrator.begin(f"Game {game}", again.game.rules, again.names)
        shown = again.play(None if verdicts.as_json else narrator.tell, narrator.tell_fault)
        narrator.end(again.game)
        verdicts.finish(shown, narrator.sides, again.keys)
    warn(*again.cross_check(edited))
    if not edited:
        warn(*again.warnings())


@contextlib.contextmanager
def _ending_at_ctrl_c() -> Iterator[None]:
    """Lets Ctrl-C end the process, since Python cannot handle it while a compiled bot loops."""
    before = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
