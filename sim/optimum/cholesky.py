"""Cholesky's method on a lower triangle, skipping each row's leading zeros.

A swarm's matrix is banded when neighbours have near indices, as on a grid. At eight UAVs, a call to
LAPACK would cost more than the arithmetic.
"""

import math

from sim.arrays import Floats
from sim.optimum.compiled import Indices, kernel


@kernel
def factorise(matrix: Floats, first: Indices) -> None:
    """Replace a positive definite matrix, whose row i starts at column `first[i]`, by its factor.

    The diagonal holds the reciprocals of the factor's.
    """
    for i in range(len(first)):
        for j in range(first[i], i + 1):
            rest = matrix[i, j]
            for k in range(max(first[i], first[j]), j):
                rest -= matrix[i, k] * matrix[j, k]
            # The floor is for a pivot that rounding has wiped out.
            matrix[i, j] = rest * matrix[j, j] if j < i else 1 / math.sqrt(max(rest, 1e-15 * matrix[i, i]))


@kernel
def solve(factor: Floats, first: Indices, vector: Floats) -> None:
    """Replace `vector` by the solution of the factorised system."""
    for i in range(len(first)):
        rest = vector[i]
        for k in range(first[i], i):
            rest -= factor[i, k] * vector[k]
        vector[i] = rest * factor[i, i]
    for i in range(len(first) - 1, -1, -1):
        vector[i] *= factor[i, i]
        for k in range(first[i], i):
            vector[k] -= factor[i, k] * vector[i]
