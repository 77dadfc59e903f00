"""Statistics of sorted values."""

import numpy as np

from gxdb.dataset import Bools, Floats, Ints
from gxdb.miners.kernels import kernel

LANES = 16
"""Resamples that advance together along a gene's sorted samples. A constant, so that the loops are vectors."""


@kernel
def midranks(values: Floats, order: Ints, ranks: Floats, ties: Floats) -> None:
    """Rank each row from 1, given its sorting order. Ties share their mean rank, and NaN stays NaN.

    `ties` receives each row's sum of t^3 - t over its groups of t equal values.
    """
    width = values.shape[1]
    for row in range(values.shape[0]):
        start, ties[row] = 0, 0.0
        while start < width:
            value, stop = values[row, order[row, start]], start + 1
            while stop < width and values[row, order[row, stop]] == value:
                stop += 1
            for place in range(start, stop):
                ranks[row, order[row, place]] = (start + stop + 1) / 2 if value == value else np.nan
            ties[row] += float(stop - start) ** 3 - (stop - start)
            start = stop


@kernel
def rank_sums(
    order: Ints, last: Bools, present: Ints, case: Floats, control: Floats, start: int, stop: int, out: Floats
) -> None:
    """Fill `out` (resamples x 4 x features) with Mann-Whitney's U, the two class sizes and the tie term.

    `case` and `control` (samples x lanes) are 1 where a resample counts the sample in that class.
    """
    sums = np.empty((6, LANES))
    u, cases, controls, ties, tied_cases, tied_controls = 0, 1, 2, 3, 4, 5
    for feature in range(start, stop):
        for row in range(6):
            for lane in range(LANES):
                sums[row, lane] = 0.0
        in_tie = False
        for place in range(present[feature]):
            sample = order[feature, place]
            if last[feature, place] and not in_tie:
                for lane in range(LANES):
                    sums[u, lane] += case[sample, lane] * sums[controls, lane]
                    sums[cases, lane] += case[sample, lane]
                    sums[controls, lane] += control[sample, lane]
                continue
            for lane in range(LANES):
                sums[tied_cases, lane] += case[sample, lane]
                sums[tied_controls, lane] += control[sample, lane]
            in_tie = not last[feature, place]
            if not in_tie:
                for lane in range(LANES):
                    a, b = sums[tied_cases, lane], sums[tied_controls, lane]
                    sums[u, lane] += a * (sums[controls, lane] + b / 2)
                    sums[cases, lane] += a
                    sums[controls, lane] += b
                    sums[ties, lane] += (a + b) * ((a + b) * (a + b) - 1)
                    sums[tied_cases, lane], sums[tied_controls, lane] = 0.0, 0.0
        for lane in range(out.shape[0]):
            for row in range(4):
                out[lane, row, feature] = sums[row, lane]
