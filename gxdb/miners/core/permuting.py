"""Rearranging the classes, and p-values from the rearrangements."""

import math
from collections.abc import Iterable, Iterator
from itertools import combinations, permutations, product
from typing import NamedTuple

import numpy as np

from gxdb.dataset import Floats, Ints
from gxdb.errors import GxdbError
from gxdb.miners.core.cohort import LEFT_OUT, Cohort

MAX_CELLS = 500_000_000
"""Permutations x samples."""


class Arrangements(NamedTuple):
    classes: Ints
    """Arrangements x samples."""
    exhaustive: bool
    """They are all that there are, the true one among them."""


def arrangements(cohort: Cohort, count: int, rng: np.random.Generator) -> Arrangements:
    """Subjects of one class trade classes whole, and a subject found in several has its classes shuffled."""
    if count * len(cohort) > MAX_CELLS:
        raise GxdbError(
            f"{count:,} permutations of {len(cohort):,} samples are over the limit. "
            f"Use at most {MAX_CELLS // len(cohort):,}."
        )
    singles = [unit for subject in cohort.by_subject if len(subject) == 1 for unit in subject.items()]
    # Within a family, units (a class with its rows) trade classes freely.
    families = [
        family for family in [singles, *(list(each.items()) for each in cohort.by_subject if len(each) > 1)] if family
    ]
    codes = [np.array([code for code, _ in family], dtype=np.int16) for family in families]
    ways = math.prod(math.factorial(len(each)) // math.prod(map(math.factorial, np.bincount(each))) for each in codes)
    if ways <= count:
        units = np.array([np.concatenate(choice) for choice in product(*map(_distinct_orders, codes))], dtype=np.int16)
    else:
        units = np.concatenate([rng.permuted(np.tile(each, (count, 1)), axis=1) for each in codes], axis=1)
    classes = np.full((len(units), len(cohort)), LEFT_OUT, dtype=np.int16)
    for unit, (_, rows) in enumerate(unit for family in families for unit in family):
        classes[:, rows] = units[:, unit, None]
    return Arrangements(classes, ways <= count)


def _distinct_orders(codes: Ints) -> Iterator[Ints]:
    if len(set(codes)) == len(codes):
        yield from map(np.array, permutations(codes))
        return
    is_first = codes == codes.min()
    others = list(_distinct_orders(codes[~is_first]))
    for places in combinations(range(len(codes)), int(is_first.sum())):
        for rest in others:
            order = np.full(len(codes), codes.min())
            order[np.delete(np.arange(len(codes)), places)] = rest
            yield order


class Tally:
    """Each feature's own p-value, and Westfall and Young's step-down maxT."""

    def __init__(self, observed: Floats) -> None:
        defined = np.flatnonzero(~np.isnan(observed))
        self.order = defined[np.argsort(observed[defined], kind="stable")]
        """The features that can be tested, the weakest first."""
        self._width = len(observed)
        self.restate(observed[self.order])

    def restate(self, observed: Floats) -> None:
        """Give the observed values, in `order`, as another statistic that orders the features alike."""
        self._levels = observed * (1 - 1e-9) - 1e-12  # so that rounding error does not break a tie

    def count(self, blocks: Iterable[Floats], largest: Floats | None = None) -> Ints:
        """The counts for some permutations, from successive blocks of features (in `order`) x permutations."""
        from gxdb.miners.kernels.tallies import count_extremes

        counts, start = np.zeros((2, len(self.order)), dtype=np.int64), 0
        for block in blocks:
            largest = np.zeros(block.shape[1]) if largest is None else largest
            span = slice(start, start := start + len(block))
            count_extremes(block, self._levels[span], largest, counts[0, span], counts[1, span])
        return counts

    def count_rows(self, null: Iterable[Floats], outside: Floats | None = None) -> Ints:
        """The same from one row of strengths for each permutation, and its strongest feature beyond the observed."""
        return self.count(
            [np.array([row[self.order] for row in null]).T.copy()], None if outside is None else np.fmax(outside, 0)
        )

    def p_values(self, counts: Ints, drawn: Arrangements) -> tuple[Floats, Floats]:
        """Random permutations are joined by the true one, so no p-value is zero."""
        shares = (counts + (not drawn.exhaustive)) / (len(drawn.classes) + (not drawn.exhaustive))
        own, family = np.full((2, self._width), np.nan)
        own[self.order], family[self.order[::-1]] = shares[0], np.maximum.accumulate(shares[1, ::-1])
        return own, family
