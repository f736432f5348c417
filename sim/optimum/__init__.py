"""Exact solvers and their proven bounds, compiled with numba: the split, the time shares and the modes."""
