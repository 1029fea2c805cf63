"""The kernels that Numba compiles. Starting Numba takes most of a second, so import these late."""
