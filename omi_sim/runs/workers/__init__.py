"""Where tasks run: worker processes on this machine, or on a Dask cluster."""
