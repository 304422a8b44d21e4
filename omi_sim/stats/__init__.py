"""Statistics: tallies in, numbers out."""
