"""Bots: finding, loading, shipping, compiling and blaming them."""
