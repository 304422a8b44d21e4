"""Writes the files that grow with a run, such as its transcripts."""
