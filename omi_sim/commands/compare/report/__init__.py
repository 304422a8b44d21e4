"""Builds the result of a comparison: its tables, sentences and charts."""
