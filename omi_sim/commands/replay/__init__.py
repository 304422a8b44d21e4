"""Defines `omi-sim replay`, which shows a run's game or referees a file of transcripts."""

from typing import Any

import click

from omi_sim.commands.options import complete_file, deals_option, json_option, option
from omi_sim.errors import InputError
from omi_sim.game.text_files import read_path
from omi_sim.game.values import whole_number


@click.command()
@click.argument("where", metavar="RUN GAME | FILE", shell_complete=complete_file)
@click.argument("game", metavar="", required=False)
@click.option("--html", is_flag=True, help="Write a page that shows the game at a card table.")
@click.option("--variant", metavar="NAME", default="base", help="Which rules of a comparison.")
@click.option("--python", is_flag=True, help="Run compiled bots uncompiled, for a debugger.")
@click.option("--edited", is_flag=True, help="Use the bots' files as they are now.")
@option("--rules", "FILE.py", "A scoring plugin that the transcripts name.", multiple=True)
@click.option("--cards", is_flag=True, help="Show each seat's cards at each play.")
@option("--hand", "N", "Show only this hand, counted from 0.")
@option(
    "--judge",
    "BOT",
    "Have this bot, such as expert, say what each move cost in chances of winning.",
)
@deals_option("1024")
@json_option
def replay(
    where: str,
    game: str | None,
    rules: tuple[str, ...],
    variant: str,
    python: bool,
    edited: bool,
    **output: Any,
) -> None:
    """Show one game of a run, or referee a file of transcripts.

    Games are numbered from 0. A run's game is played again, by the copies of the bots that the
    run saved. --json prints transcripts, with their results filled in.
    """
    from omi_sim.commands.replay.showing import Viewer

    path = read_path(where)
    number = None if game is None else whole_number("GAME", game, 0, 2**62)
    viewer = Viewer(**output)
    if not path.is_dir():
        viewer.show_file(path, number, rules)
    elif rules:
        raise InputError(
            "a run has its own rules and plugins: --rules is for a file of transcripts"
        )
    elif number is None:
        raise InputError(f"say which game of the run to show: omi-sim replay {path} 0")
    else:
        viewer.show_run(path, number, variant, python, edited)
