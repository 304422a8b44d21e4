"""Runs child processes that cannot outlive their parent."""
