"""Counts what happens in each block of games, and keeps exact sums of those counts."""
