"""One package or module for each command of omi-sim."""
