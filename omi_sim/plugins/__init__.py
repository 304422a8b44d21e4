"""Finds, loads, pickles and compiles plugins: bots, scoring plugins and metrics."""
