"""Cutting a gene's sorted values where the classes' entropy falls most.

Entropies are sums from a table of n log2(n) in whole units, so that they add up exactly, in any order.
"""

import math
from functools import cache
from typing import Any

import numpy as np

from gxdb.dataset import Bools, Floats, Ints
from gxdb.miners.kernels import kernel

UNIT = 2.0**36
TIE = 256
"""Entropies this close, in units, differ only by the table's rounding."""

index: Any = np.uint64
"""An unsigned index spares numba the test for counting from the end."""


@cache
def entropy_table(samples: int) -> Ints:
    counts = np.arange(samples + 2)
    return np.rint(counts * np.log2(np.maximum(counts, 1)) * UNIT).astype(np.int64)


@kernel
def _line_up(order: Ints, last: Bools, present: int, classes: Ints, line: Ints) -> int:
    """Put one gene's training samples in `line`, by rising value: their classes, rows, and numbers of their values."""
    size, level = index(0), 0
    for place in range(present):
        # Every sample is written, and the next overwrites one that is left out. A branch would be mispredicted.
        code = classes[order[place]]
        line[0, size], line[1, size], line[2, size] = code, order[place], level
        size += index(code >= 0)
        level += last[place]
    return int(size)


@kernel
def _count(line: Ints, low: int, high: int, counts: Ints) -> None:
    codes = line[0, low:high]
    for code in range(len(counts)):
        count = 0
        for place in range(len(codes)):
            count += codes[place] == code
        counts[code] = count


@kernel
def _best_cut(line: Ints, low: int, high: int, totals: Ints, left: Ints, table: Ints) -> tuple[int, int]:
    """The place before which to cut (0 for none), and the number of candidates."""
    codes, levels, inside = line[0, low:high], line[2, low:high], 0
    for code in range(len(totals)):
        left[code] = 0
        inside += table[totals[code]]
    best, least, cases = 0, 2**62, 0
    for place in range(1, len(codes)):
        code = codes[index(place - 1)]
        if len(totals) == 2:  # then the counts fit in registers, which doubles the speed
            cases += code
            inside = table[index(cases)] + table[index(totals[1] - cases)]
            inside += table[index(place - cases)] + table[index(totals[0] - place + cases)]
        else:
            left[index(code)] += 1
            below, above = left[index(code)], totals[index(code)] - left[index(code)]
            inside += table[index(below)] - table[index(below - 1)] + table[index(above)] - table[index(above + 1)]
        entropy = table[index(place)] + table[index(len(codes) - place)] - inside
        is_better = (levels[index(place)] != levels[index(place - 1)]) & (entropy < least - TIE)
        best, least = low + place if is_better else best, entropy if is_better else least
    candidates = 0
    for place in range(len(codes) - 1):
        candidates += levels[index(place + 1)] != levels[place]
    return best, candidates


@kernel
def two_intervals(
    values: Floats, order: Ints, last: Bools, present: Ints, classes: Ints, table: Ints, features: Ints, out: Floats
) -> None:
    """Fill `out` (5 x features) with each one's best cut, its high controls and cases, and all controls and cases."""
    line, totals, left = np.empty((3, len(classes) + 1), np.int32), np.empty(2, np.int64), np.empty(2, np.int64)
    for column in range(len(features)):
        feature = features[column]
        size = _line_up(order[feature], last[feature], present[feature], classes, line)
        _count(line, 0, size, totals)
        place, _ = _best_cut(line, 0, size, totals, left, table)
        _count(line, place, size, left)
        cut = np.nan
        if place:
            below, above = values[line[1, place - 1], feature], values[line[1, place], feature]
            cut = (below + above) / 2 if (below + above) / 2 > below else above
        out[0, column], out[1, column], out[2, column] = cut, left[0], left[1]
        out[3, column], out[4, column] = totals[0], totals[1]


@kernel
def information_gains(
    order: Ints, last: Bools, present: Ints, classes: Ints, sizes: Ints, table: Ints, features: Ints, out: Floats
) -> None:
    """Fill `out` with the gain in bits of each feature's intervals, cut for as long as the MDL test allows."""
    line, pending = np.empty((3, len(classes) + 1), np.int32), np.empty((len(classes) + 1, 2), np.int64)
    counts = np.empty((4, len(sizes)), np.int64)
    seen, totals, left, right = counts[0], counts[1], counts[2], counts[3]
    for column in range(len(features)):
        feature = features[column]
        size = _line_up(order[feature], last[feature], present[feature], classes, line)
        _count(line, 0, size, seen)
        pending[0, 0], pending[0, 1] = 0, size
        depth, gain = 1, 0.0
        while depth:
            depth -= 1
            low, high = pending[depth, 0], pending[depth, 1]
            _count(line, low, high, totals)
            place, candidates = _best_cut(line, low, high, totals, left, table)
            _count(line, low, max(place, low), left)
            if place and _surplus(totals, left, right, table) > math.log2(candidates):
                pending[depth, 1], pending[depth + 1, 0], pending[depth + 1, 1] = place, place, high
                depth += 2
            elif high - low < size:
                gain += _interval_gain(totals, seen, sizes)
        out[column] = gain


@kernel
def _entropy(counts: Ints, table: Ints) -> tuple[float, int]:
    """In bits, with the number of classes that are present."""
    size, inside, present = 0, 0, 0
    for count in counts:
        size, inside, present = size + count, inside + table[count], present + (count > 0)
    return (table[size] - inside) / UNIT / size, present


@kernel
def _surplus(totals: Ints, left: Ints, right: Ints, table: Ints) -> float:
    """The bits that a cut saves beyond those that describe its classes. Fayyad and Irani accept it if this exceeds
    the bits that name its place: for them log2(n - 1), and here, as in Weka's evaluator, log2 of the candidates."""
    below, above = 0, 0
    for code in range(len(totals)):
        right[code] = totals[code] - left[code]
        below, above = below + left[code], above + right[code]
    if not below or not above:
        return -np.inf
    whole, classes = _entropy(totals, table)
    (lower, lower_classes), (upper, upper_classes) = _entropy(left, table), _entropy(right, table)
    saved = whole * (below + above) - lower * below - upper * above
    ways = classes * math.log2(3) + math.log2(1 - 2 / 3.0**classes)
    return saved - ways + classes * whole - lower_classes * lower - upper_classes * upper if saved > 1e-7 else -np.inf


@kernel
def may_be_cut(
    order: Ints, distinct: Ints, present: Ints, classes: Ints, sizes: Ints, table: Ints, features: Ints
) -> Bools:
    """A quick test for two classes, which most genes fail. What it passes may still have no cut.

    A cut's surplus depends only on the counts below it, so for genes without missing values it is looked up.
    """
    surplus, counts, stride = np.empty((sizes[0] + 1) * (sizes[1] + 1)), np.empty((2, 2), np.int64), sizes[1] + 1
    for cell in range(len(surplus)):
        counts[0, 0], counts[0, 1] = cell // stride, cell % stride
        surplus[cell] = _surplus(sizes, counts[0], counts[1], table)
    steps, passes = np.empty(len(classes), np.uint64), np.empty(len(features), np.bool_)
    for sample in range(len(classes)):
        steps[sample] = 0 if classes[sample] < 0 else 1 if classes[sample] else stride
    for column in range(len(features)):
        feature, cell, hits = features[column], index(0), 0
        fewest_candidates = distinct[feature] - 1 - (len(classes) - sizes[0] - sizes[1])
        needed = math.log2(max(fewest_candidates, 1))
        for place in range(len(classes)):
            cell += steps[order[feature, place]]
            hits += surplus[cell] > needed
        passes[column] = hits > 0 or present[feature] < len(classes)
    return passes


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
