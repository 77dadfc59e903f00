"""Distances between samples."""

import numba

from gxdb.dataset import Floats


@numba.njit(nogil=True, cache=True, fastmath={"reassoc", "contract"})  # reassoc lets the sum become a vector
def squared_distances(queries: Floats, references: Floats, out: Floats) -> None:
    """Sums of squared differences, which unlike dot products keep equal distances equal."""
    for reference in range(references.shape[0]):
        for query in range(queries.shape[0]):
            total = 0.0
            for feature in range(references.shape[1]):
                gap = queries[query, feature] - references[reference, feature]
                total += gap * gap
            out[query, reference] = total
