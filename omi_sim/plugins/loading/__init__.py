"""Runs a plugin's files, apart from every other plugin's."""
