"""The command line gathers the commands, and turns their errors into messages and exit statuses."""

import functools
import gc
import os
import pkgutil
import sys
import warnings
from collections.abc import Callable
from typing import Any

import click

from omi_sim.collecting import OBJECTS_BETWEEN_COLLECTIONS
from omi_sim.commands import COMMANDS
from omi_sim.errors import OmiError, OmiWarning
from omi_sim.render.console import note, warn
from omi_sim.version import __version__

INTERRUPTED = 130


def _show_warning(usual: Callable[..., None], message: Warning | str, *details: object) -> None:
    if isinstance(message, OmiWarning):
        warn(message)
    else:
        usual(message, *details)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # in the order of use, not of the alphabet

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with warnings.catch_warnings():
                warnings.showwarning = functools.partial(_show_warning, warnings.showwarning)
                return super().invoke(ctx)
        except KeyboardInterrupt:
            ctx.exit(INTERRUPTED)
        except BrokenPipeError:  # the reader, such as `head`, has all that it wants
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(0)
        except (OmiError, OSError) as error:
            note(f"error: {error}")
            ctx.exit(error.exit_status if isinstance(error, OmiError) else 1)


def command_group() -> click.Group:
    """Returns the `omi-sim` command, with a subcommand for each entry of `COMMANDS`."""
    group = _Commands(
        "omi-sim",
        [pkgutil.resolve_name(f"{command.module}:{name}") for name, command in COMMANDS.items()],
        help="Bot tournaments for the card game Omi.",
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    return click.version_option(__version__, prog_name="omi-sim")(group)


commands = command_group()


def main() -> None:
    os.environ.pop("NUMBA_DISABLE_JIT", None)  # there is no game without it
    # When NumPy or SciPy is imported, its idle threads would spin on the cores that workers need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")  # they sleep after 2**20 cycles
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    try:
        commands(prog_name="omi-sim")
    finally:
        gc.freeze()  # or Python would collect all of scipy on its way out
