"""Loops that Numba compiles. Starting it takes most of a second, so import these late."""
