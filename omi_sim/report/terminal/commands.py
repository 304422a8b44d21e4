"""Commands for the user to paste."""

import os
import shlex
import subprocess
from pathlib import Path

from omi_sim.plugins.origins import short_path


def quoted(*words: object) -> str:
    """For this system's shell."""
    texts = [short_path(word) if isinstance(word, Path) else str(word) for word in words]
    return subprocess.list2cmdline(texts) if os.name == "nt" else shlex.join(texts)


def command_line(*words: object) -> str:
    """An omi-sim command."""
    return quoted("omi-sim", *words)
