"""Runs: plans, seating, tallies, workers and the run folder."""
