"""Makes a bot of an `exec:COMMAND` source. `programs.py` is what asks it for moves."""

import os
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path, PurePath

from omi_sim.errors import InputError, without_controls
from omi_sim.plugins.inspection import file_hash
from omi_sim.plugins.naming import MAX_LABEL_LENGTH, PROGRAM_PREFIX
from omi_sim.plugins.plugin import Plugin

_FOR_A_SHELL = ("|", "||", "&&", ";", "<", ">", ">>", "2>", "2>&1")


def _words_of(command: str) -> list[str]:
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if os.name == "nt":  # where a backslash is part of a path
        lexer.escape = ""
    try:
        words = [os.path.expanduser(word) for word in lexer]  # noqa: PTH111 (they are not all paths)
    except ValueError as error:
        raise InputError(f"cannot split the command {command!r}: {str(error).lower()}") from None
    if not words:
        raise InputError(f'{PROGRAM_PREFIX} needs a command, as in "{PROGRAM_PREFIX}node bot.js"')
    for word in words:
        if word in _FOR_A_SHELL and f" {word} " in f"{command} ":
            message = f"the command runs without a shell, so {word} cannot work. Use a script"
            raise InputError(message)
    return words


def _executable(word: str) -> str:
    """Returns what to run for a command's first word. It also looks beside omi-sim itself."""
    if shutil.which(word):
        return word
    if beside := shutil.which(word, path=sysconfig.get_path("scripts")):
        return beside
    if os.path.isfile(word):  # noqa: PTH113 (Path raises on a long name)
        is_executable = os.access(word, os.X_OK)
        how = f"./{word}" if is_executable else f"INTERPRETER {word}, or make it executable"
        raise InputError(f"{word} cannot be run as it is. Write {PROGRAM_PREFIX}{how}")
    raise InputError(f"cannot find the program {word!r}")


def _own_file(words: list[str]) -> Path | None:
    """Returns the bot's own executable or script, as far as the command shows which that is."""
    files = [Path(word).absolute() for word in words if os.path.isfile(word)]  # noqa: PTH113
    if len(files) > 1 and files[0] == Path(words[0]).absolute():
        is_installed = files[0].is_relative_to(sys.prefix)
        if is_installed or not files[0].is_relative_to(Path.cwd()):
            return files[1]  # the first is an interpreter
    return files[0] if files else None


def program_bot(source: str) -> Plugin:
    """Returns the bot for a SOURCE that starts with `exec:`. This does not run it."""
    if os.name == "nt" and sys.version_info < (3, 12):
        raise InputError("on Windows, programs can play only from Python 3.12 on")
    words = _words_of(source.removeprefix(PROGRAM_PREFIX))
    short = (PurePath(word).name if os.path.exists(word) else word for word in words)  # noqa: PTH110
    name = without_controls(" ".join(short))[: MAX_LABEL_LENGTH - 4].strip()
    own = _own_file(words)
    return Plugin(
        label=name,
        name=name,
        compiled=False,
        parameters={},
        argument=source,
        file=str(Path.cwd()),
        sources={},
        from_file=False,
        data_files={str(own): digest} if own and (digest := file_hash(own)) else {},
        batch=True,
        calls=True,
        command=(_executable(words[0]), *words[1:]),
    )
