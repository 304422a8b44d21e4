"""A result's tables, as typed rows that become DataFrames, JSON and CSV."""
