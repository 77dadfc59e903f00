"""Distances between samples."""

import numba
import numpy as np

from gxdb.dataset import Floats, Ints
from gxdb.miners.kernels import kernel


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


@kernel
def votes_of_nearest(distances: Floats, classes: Ints, k: int, votes: Ints) -> None:
    """Add to `votes` (queries x classes) one for each of the k nearest. Equal distances go to the earlier sample."""
    nearest, voter = np.empty(k), np.zeros(k, np.int64)
    for query in range(distances.shape[0]):
        for sample in range(distances.shape[1]):
            distance = distances[query, sample]
            if sample < k or distance < nearest[k - 1]:
                place = min(sample, k - 1)
                while place and distance < nearest[place - 1]:
                    nearest[place], voter[place] = nearest[place - 1], voter[place - 1]
                    place -= 1
                nearest[place], voter[place] = distance, classes[sample]
        for code in voter:
            votes[query, code] += 1
