"""Turns tallies into estimates, intervals and verdicts."""
