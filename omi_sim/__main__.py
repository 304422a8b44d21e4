"""`python -m omi_sim`."""

import sys

# Python puts the current folder first on the path, where a bot called random.py would be imported
# in place of the library's module.
if not sys.flags.safe_path:
    sys.path.append(sys.path.pop(0))

from omi_sim.cli import main

main()
