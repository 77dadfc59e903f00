"""Counting permutations that reach the observed statistics."""

from gxdb.dataset import Floats, Ints
from gxdb.miners.kernels import kernel


@kernel
def count_extremes(null: Floats, observed: Floats, largest: Floats, own: Ints, any_weaker: Ints) -> None:
    """Go through `null` (features x permutations) from the weakest feature up, by absolute value.

    `own` counts the permutations in which a feature reaches its observed value, and `any_weaker` those in which it or
    any weaker feature does. `largest` carries each permutation's running maximum from one call to the next.
    """
    for feature in range(null.shape[0]):
        row, level, hits, family_hits = null[feature], observed[feature], 0, 0
        for permutation in range(len(row)):
            size = abs(row[permutation])
            most = size if size > largest[permutation] else largest[permutation]
            largest[permutation] = most
            hits += size >= level
            family_hits += most >= level
        own[feature] += hits
        any_weaker[feature] += family_hits
