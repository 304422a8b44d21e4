"""Defines the errors that users see. Each carries the command line's exit status."""

import difflib
import re
from collections.abc import Callable, Iterable

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


class OmiError(Exception):
    """This is the base of all errors whose message is complete without a traceback."""

    exit_status = 1


class InputError(OmiError, ValueError):
    """An argument or a file cannot be understood."""

    exit_status = 2


class BotError(OmiError):
    """A bot failed to load, to compile or to play. `game` is None outside the numbered games."""

    source = ""  # its file, if that failed to load
    command = ""  # a command line that shows the fault again, if that is known

    def __init__(
        self, message: str, bot: str = "", game: int | None = None, advice: str = ""
    ) -> None:
        super().__init__(f"{message}\n{advice}" if advice else message)
        self.reason = message
        self.bot = bot
        self.game = game


class RefereeError(OmiError):
    """A transcript holds an illegal play or a wrong result."""


class OmiWarning(UserWarning):
    """This warning tells the user of a problem that does not stop the work."""


def one_line(show: Callable[[object], str], value: object) -> str:
    """Returns `show(value)` on one line, or a placeholder if the user's object makes it raise."""
    try:
        return " ".join(show(value).split())
    except BaseException:  # SystemExit too
        return f"(a {type(value).__name__} that cannot be printed)"


def without_controls(text: str, kept: str = "") -> str:
    """Writes out control characters, with which a user's text could command the terminal."""
    return _CONTROLS.sub(lambda x: x[0] if x[0] in kept else f"\\u{ord(x[0]):04x}", text)


def unknown_name(kind: str, name: str, known: Iterable[str]) -> InputError:
    """Returns the error for a misspelt name. It suggests the nearest valid name."""
    choices = list(known)
    message = f"unknown {kind} {name!r}."
    if nearest := difflib.get_close_matches(name.lower(), choices, n=1, cutoff=0.5):
        message += f" Did you mean {nearest[0]!r}?"
    return InputError(f"{message} Choose from: {', '.join(choices) or '(none)'}")
