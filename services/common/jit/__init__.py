"""Compiling numba kernels, and the data structures that they share."""
