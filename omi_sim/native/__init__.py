"""All that touches numba: kernels, intrinsics, calls by address and the compile cache."""
