"""Compiles kernels with Numba, and caches the machine code."""
