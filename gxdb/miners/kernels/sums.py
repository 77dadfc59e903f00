"""Sums over groups of features."""

from gxdb.dataset import Floats, Ints
from gxdb.miners.kernels import kernel


@kernel
def add_by_group(terms: Floats, groups: Ints, out: Floats) -> None:
    """Add each column of `terms` to its group's row of `out`."""
    for row in range(terms.shape[0]):
        for feature in range(terms.shape[1]):
            out[groups[feature], row] += terms[row, feature]
