"""Class means and sums of squares for a batch of resamples."""

import numpy as np

from gxdb.dataset import Floats, Ints
from gxdb.miners.kernels import kernel

BLOCK = 256
"""Features at a time: the sums stay in the first cache, and the block in the second for the next resample."""


@kernel
def class_moments(
    values: Floats, classes: Ints, complete: bool, start: int, stop: int, n: Floats, mean: Floats, ss: Floats
) -> None:
    """Fill `n`, `mean` and `ss` (classes x resamples x features) for the features from `start` to `stop`.

    Sums are taken around the class's first training value. That loses no digits, gives a constant gene a sum of
    squares of exactly zero, and never reads a held-out value, so a batch equals single fits to the last bit.
    """
    pivot, count, total, squares = np.empty(BLOCK), np.empty(BLOCK), np.empty(BLOCK), np.empty(BLOCK)
    for low in range(start, stop, BLOCK):
        width = min(BLOCK, stop - low)
        for code in range(mean.shape[0]):
            for resample in range(classes.shape[0]):
                for j in range(width):
                    pivot[j], count[j], total[j], squares[j] = np.nan, 0.0, 0.0, 0.0
                members = 0
                for sample in range(classes.shape[1]):
                    if classes[resample, sample] != code:
                        continue
                    row = values[sample, low : low + width]
                    members += 1
                    if not complete:
                        for j in range(width):
                            value, present = row[j], row[j] == row[j]
                            centre = pivot[j] if pivot[j] == pivot[j] else value
                            step = value - centre if present else 0.0
                            pivot[j] = centre
                            count[j] += present
                            total[j] += step
                            squares[j] += step * step
                    elif members == 1:
                        for j in range(width):
                            pivot[j] = row[j]
                    else:
                        for j in range(width):
                            step = row[j] - pivot[j]
                            total[j] += step
                            squares[j] += step * step
                if complete:
                    n[code, resample, 0] = members
                    for j in range(width):
                        count[j] = members
                else:
                    counts = n[code, resample, low : low + width]
                    for j in range(width):
                        counts[j] = count[j]
                means, sums = mean[code, resample, low : low + width], ss[code, resample, low : low + width]
                for j in range(width):
                    shift = total[j] / count[j]
                    means[j] = pivot[j] + shift
                    spread = squares[j] - total[j] * shift
                    sums[j] = spread if spread > 0 else 0.0
