"""The command line. Commands import what is slow only once they run, so `--help` is quick."""

import functools
import os
import sys
import warnings
from collections.abc import Callable
from typing import Any

import click

from omi_sim.commands.bench import bench
from omi_sim.commands.bots import bots
from omi_sim.commands.check import check
from omi_sim.commands.compare import compare
from omi_sim.commands.duel import duel
from omi_sim.commands.new import new
from omi_sim.commands.play import play
from omi_sim.commands.replay import replay
from omi_sim.commands.report import report
from omi_sim.commands.resume import resume
from omi_sim.commands.review import review
from omi_sim.commands.rules import rules
from omi_sim.commands.tournament import tournament
from omi_sim.commands.train import train
from omi_sim.commands.tune import tune
from omi_sim.errors import OmiError, OmiWarning
from omi_sim.render.console import note
from omi_sim.version import __version__

INTERRUPTED = 130


def _show_warning(usual: Callable[..., None], message: Warning | str, *details: object) -> None:
    if isinstance(message, OmiWarning):
        note(f"warning: {message}")
    else:
        usual(message, *details)


class _Commands(click.Group):
    """Turns errors into a message and an exit status."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # in the order of use, not of the alphabet

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with warnings.catch_warnings():
                warnings.showwarning = functools.partial(_show_warning, warnings.showwarning)
                return super().invoke(ctx)
        except OmiError as error:
            note(f"error: {error}")
            ctx.exit(error.exit_status)
        except KeyboardInterrupt:
            ctx.exit(INTERRUPTED)
        except BrokenPipeError:  # the reader, such as `head`, has all that it wants
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(0)
        except OSError as error:
            note(f"error: {error}")
            ctx.exit(1)


@click.group(
    "omi-sim",
    cls=_Commands,
    commands=[
        tournament,
        compare,
        duel,
        train,
        report,
        resume,
        replay,
        play,
        bots,
        new,
        check,
        review,
        tune,
        rules,
        bench,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="omi-sim")
def commands() -> None:
    """Bot tournaments for the card game Omi."""


def main() -> None:
    """The entry point."""
    os.environ.pop("NUMBA_DISABLE_JIT", None)  # there is no game without it
    commands(prog_name="omi-sim")
