"""Exact solvers and proven bounds for each tier, most of them compiled with numba. docs/optimum.md explains them."""
