"""Runs a plugin's files, isolated from those of every other plugin."""
