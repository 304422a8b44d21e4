"""Holds all code that uses numba: kernels, intrinsics, calls by address and the compile cache."""
