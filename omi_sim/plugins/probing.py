"""Guards against a file that hangs or ends its process while it is being loaded."""

import contextlib
import json
import subprocess
import sys
import threading
from collections.abc import Iterator
from pathlib import Path

from omi_sim.errors import BotError
from omi_sim.plugins.origins import PACKAGE_FOLDER, library_first_path, short_path

LOAD_SECONDS = 30
_NOTICE_SECONDS = 10
# It ends itself at the deadline, so it cannot outlive a parent that is killed.
_PROBE = """
import contextlib, faulthandler, json, pathlib, sys
faulthandler.dump_traceback_later(float(sys.argv[3]), exit=True)
sys.path[:] = json.loads(sys.argv[1])
from omi_sim.plugins.loading import load_file
with contextlib.suppress(Exception):
    load_file(pathlib.Path(sys.argv[2]))
print("survived")
"""


def probe(file: Path) -> None:
    """Loads the file in a process of its own first. Exceptions are left for the real load."""
    path = json.dumps([*library_first_path(), str(PACKAGE_FOLDER.parent)])
    command = [sys.executable, "-P", "-c", _PROBE, path, str(file), str(LOAD_SECONDS)]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    if b"survived" not in done.stdout:
        timed_out = b"Timeout (" in done.stderr
        how = f"took more than {LOAD_SECONDS} s" if timed_out else "ended its process"
        raise BotError(f"{short_path(file)} failed to load: it {how}", file.stem)


@contextlib.contextmanager
def named_if_slow(file: Path) -> Iterator[None]:
    """A model may take long to load, so this only says which file it is."""
    message = f"Still running the top level of {short_path(file)}..."
    timer = threading.Timer(_NOTICE_SECONDS, print, [message], {"file": sys.stderr})
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
