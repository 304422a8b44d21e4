"""Defines the rules, the text formats and what a seat sees. All of it is quick to import."""
