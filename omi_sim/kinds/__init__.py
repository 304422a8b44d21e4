"""The kinds of run: for each, one object that knows its rounds, its stop, result and command."""
