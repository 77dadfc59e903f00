"""Class means and sums of squares for a batch of resamples.

Sums are taken around a class's first training value. That loses no digits, gives a constant gene a sum of squares of
exactly zero, and never reads a held-out value, so a batch equals single fits to the last bit.
"""

import numpy as np

from gxdb.dataset import Floats, Ints
from gxdb.miners.kernels import kernel

BLOCK = 512
"""Features at a time: the sums stay in the first cache, and the block in the next for the following resample."""


@kernel
def class_moments(
    values: Floats, classes: Ints, complete: bool, start: int, stop: int, n: Floats, mean: Floats, ss: Floats
) -> None:
    """Fill `n`, `mean` and `ss` (classes x resamples x features) for the features from `start` to `stop`."""
    sums, members = np.empty((4, BLOCK)), np.empty(classes.shape[1], np.int64)
    pivot, count, total, squares = sums[0], sums[1], sums[2], sums[3]
    for low in range(start, stop, BLOCK):
        high = min(low + BLOCK, stop)
        for code in range(mean.shape[0]):
            size = -1
            for resample in range(classes.shape[0]):
                before, size, changed = size, 0, False
                for sample in range(classes.shape[1]):
                    if classes[resample, sample] == code:
                        changed |= members[size] != sample
                        members[size] = sample
                        size += 1
                # Leaving one sample out changes one class only.
                if changed or size != before:
                    _add_up(values, members[:size], complete, low, high, pivot, count, total, squares)
                counts = n[code, resample, :1] if complete else n[code, resample, low:high]
                for j in range(len(counts)):
                    counts[j] = count[j]
                means, spreads = mean[code, resample, low:high], ss[code, resample, low:high]
                for j in range(high - low):
                    shift = total[j] / count[j]
                    means[j] = pivot[j] + shift
                    spread = squares[j] - total[j] * shift
                    spreads[j] = spread if spread > 0 else 0.0


@kernel
def _add_up(
    values: Floats,
    rows: Ints,
    complete: bool,
    low: int,
    high: int,
    pivot: Floats,
    count: Floats,
    total: Floats,
    squares: Floats,
) -> None:
    width = high - low
    for j in range(width):
        pivot[j], count[j], total[j], squares[j] = np.nan, len(rows), 0.0, 0.0
    for row in rows:
        first, unset = values[row, low:high], 0
        for j in range(width):
            pivot[j] = pivot[j] if pivot[j] == pivot[j] else first[j]
            unset += pivot[j] != pivot[j]
        if not unset:
            break
    # Four rows to a pass, as the loop is bound by its loads and stores. The pivots fill in for rows past the end.
    for start in range(0, len(rows), 4):
        left = len(rows) - start
        w = values[rows[start], low:high]
        x = values[rows[start + 1], low:high] if left > 1 else pivot
        y = values[rows[start + 2], low:high] if left > 2 else pivot
        z = values[rows[start + 3], low:high] if left > 3 else pivot
        if complete:
            for j in range(width):
                a, b, c, d = w[j] - pivot[j], x[j] - pivot[j], y[j] - pivot[j], z[j] - pivot[j]
                total[j] += (a + b) + (c + d)
                squares[j] += (a * a + b * b) + (c * c + d * d)
        else:
            for j in range(width):
                a, b, c, d = w[j] - pivot[j], x[j] - pivot[j], y[j] - pivot[j], z[j] - pivot[j]
                count[j] = max(count[j] - ((a != a) + (b != b) + (c != c) + (d != d)), 0.0)
                a, b, c, d = a if a == a else 0.0, b if b == b else 0.0, c if c == c else 0.0, d if d == d else 0.0
                total[j] += (a + b) + (c + d)
                squares[j] += (a * a + b * b) + (c * c + d * d)
