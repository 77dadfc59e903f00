"""Cutting a gene's sorted values where the classes' entropy falls most.

Entropies are sums from a table of n log2(n) in whole units, so that they add up exactly, in any order.
"""

import math
from functools import cache

import numpy as np

from gxdb.dataset import Bools, Floats, Ints
from gxdb.miners.kernels import kernel

UNIT = 2.0**36
TIE = 256
"""Entropies this close, in units, differ only by the table's rounding."""


@cache
def entropy_table(samples: int) -> Ints:
    counts = np.arange(samples + 2)
    return np.rint(counts * np.log2(np.maximum(counts, 1)) * UNIT).astype(np.int64)


@kernel
def _line_up(order: Ints, last: Bools, present: int, classes: Ints, line: Ints, totals: Ints) -> int:
    """Put one gene's training samples in `line`, by rising value: their classes, rows, and numbers of their values."""
    size, level = 0, 0
    for code in range(len(totals)):
        totals[code] = 0
    for place in range(present):
        code = classes[order[place]]
        if code >= 0:
            line[0, size], line[1, size], line[2, size] = code, order[place], level
            totals[code] += 1
            size += 1
        level += last[place]
    return size


@kernel
def _best_cut(line: Ints, low: int, high: int, totals: Ints, left: Ints, table: Ints) -> tuple[int, int, int]:
    """The place before which to cut (0 for none), the entropy left in units, and the number of candidates."""
    inside = 0
    for code in range(len(totals)):
        left[code] = 0
        inside += table[totals[code]]
    best, least, candidates = 0, 2**62, 0
    for place in range(low + 1, high):
        code = line[0, place - 1]
        below = left[code]
        above = totals[code] - below
        left[code] = below + 1
        inside += table[below + 1] - table[below] + table[above - 1] - table[above]
        entropy = table[place - low] + table[high - place] - inside
        is_candidate = line[2, place] != line[2, place - 1]
        candidates += is_candidate
        if is_candidate & (entropy < least - TIE):
            best, least = place, entropy
    return best, least, candidates


@kernel
def two_intervals(
    values: Floats, order: Ints, last: Bools, present: Ints, classes: Ints, table: Ints, features: Ints, out: Floats
) -> None:
    """Fill `out` (5 x features) with each one's best cut, its high controls and cases, and all controls and cases."""
    line, totals, left = np.empty((3, len(classes)), np.int64), np.empty(2, np.int64), np.empty(2, np.int64)
    for index in range(len(features)):
        feature = features[index]
        size = _line_up(order[feature], last[feature], present[feature], classes, line, totals)
        place, _, _ = _best_cut(line, 0, size, totals, left, table)
        cut, high_cases = np.nan, 0
        if place:
            below, above = values[line[1, place - 1], feature], values[line[1, place], feature]
            cut = (below + above) / 2 if (below + above) / 2 > below else above
        for higher in range(place, size):
            high_cases += line[0, higher]
        out[0, index], out[1, index], out[2, index] = cut, size - place - high_cases, high_cases
        out[3, index], out[4, index] = totals[0], totals[1]


@kernel
def information_gains(
    order: Ints, last: Bools, present: Ints, classes: Ints, sizes: Ints, table: Ints, features: Ints, out: Floats
) -> None:
    """Fill `out` with the gain in bits of each feature's intervals, cut for as long as the MDL test allows."""
    line, pending = np.empty((3, len(classes)), np.int64), np.empty((len(classes) + 1, 2), np.int64)
    counts = np.empty((4, len(sizes)), np.int64)
    seen, totals, left, right = counts[0], counts[1], counts[2], counts[3]
    for index in range(len(features)):
        feature = features[index]
        size = _line_up(order[feature], last[feature], present[feature], classes, line, seen)
        pending[0, 0], pending[0, 1] = 0, size
        depth, gain = 1, 0.0
        while depth:
            depth -= 1
            low, high = pending[depth, 0], pending[depth, 1]
            _count(line, low, high, totals)
            place, entropy, candidates = _best_cut(line, low, high, totals, left, table)
            if place and _is_worth_it(line, low, place, high, entropy, candidates, totals, left, right, table):
                pending[depth, 1], pending[depth + 1, 0], pending[depth + 1, 1] = place, place, high
                depth += 2
            elif high - low < size:
                gain += _interval_gain(totals, seen, sizes)
        out[index] = gain


@kernel
def _count(line: Ints, low: int, high: int, counts: Ints) -> None:
    for code in range(len(counts)):
        counts[code] = 0
    for place in range(low, high):
        counts[line[0, place]] += 1


@kernel
def _entropy(counts: Ints, table: Ints) -> tuple[float, int]:
    """In bits, with the number of classes that are present."""
    size, inside, present = 0, 0, 0
    for count in counts:
        size, inside, present = size + count, inside + table[count], present + (count > 0)
    return (table[size] - inside) / UNIT / size, present


@kernel
def _is_worth_it(
    line: Ints,
    low: int,
    place: int,
    high: int,
    entropy: int,
    candidates: int,
    totals: Ints,
    left: Ints,
    right: Ints,
    table: Ints,
) -> bool:
    """Fayyad and Irani's test, with the number of candidates in place of n - 1."""
    whole, classes = _entropy(totals, table)
    bits_saved = whole * (high - low) - entropy / UNIT
    if bits_saved < 1e-7:
        return False
    _count(line, low, place, left)
    for code in range(len(totals)):
        right[code] = totals[code] - left[code]
    (lower, lower_classes), (upper, upper_classes) = _entropy(left, table), _entropy(right, table)
    ways = classes * math.log2(3) + math.log2(1 - 2 / 3.0**classes)
    return bits_saved > math.log2(candidates) + ways - (classes * whole - lower_classes * lower - upper_classes * upper)


@kernel
def _interval_gain(counts: Ints, seen: Ints, sizes: Ints) -> float:
    """One interval's term of the mutual information. It gets its share of each class's missing values."""
    inside, present, everyone = 0, 0, 0
    for code in range(len(counts)):
        inside, present, everyone = inside + counts[code], present + seen[code], everyone + sizes[code]
    share, gain = inside / present, 0.0
    for code in range(len(counts)):
        weight = counts[code] + share * (sizes[code] - seen[code])
        if weight > 0:
            gain += weight / everyone * math.log2(weight / (share * sizes[code]))
    return gain
