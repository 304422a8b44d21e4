"""Which omi-sim this is."""

import functools
import hashlib
from pathlib import Path

__version__ = "0.1.0"


@functools.cache
def source_digest() -> str:
    """Changes with any edit to the package, and is the same for a checkout and its wheel."""
    package = Path(__file__).parent
    digest = hashlib.sha256()
    for name in sorted(path.relative_to(package).as_posix() for path in package.rglob("*.py")):
        if not name.startswith("bundled/"):
            digest.update((package / name).read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()
