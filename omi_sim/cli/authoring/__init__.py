"""The commands that help an author with one bot."""
