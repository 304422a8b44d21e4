"""Batch bots: asking one, and the games that go on side by side to fill its batches."""
