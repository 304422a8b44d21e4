"""Results as DataFrames, JSON, CSV files and terminal tables."""
