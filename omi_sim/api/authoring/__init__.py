"""The functions that help an author with one bot."""
