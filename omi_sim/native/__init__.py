"""The numba plumbing: intrinsics, calls by address and the compile cache."""
