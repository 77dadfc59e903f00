"""A depth-first search of itemsets, on bitsets of the samples that hold them.

An itemset has a level: its support or, given a table, a number that depends on its support and its cases. The search
keeps the best levels, and raises its threshold as it finds more than are wanted, so its output is always bounded.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from gxdb.dataset import Bools, Floats, Ints
from gxdb.miners.kernels import kernel

FREQUENT, CLOSED, MAXIMAL = range(3)
THRESHOLD, TIES, SEARCHED, JOINS_LEFT = range(4)
"""Places in the search's `state`."""


def _popcount(context: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


popcount: Any = intrinsic(_popcount)


@kernel
def _level(sets: Ints, row: int, cases: Ints, table: Ints) -> tuple[int, int]:
    """An itemset's level, and the highest that any larger one could have."""
    support, hits = 0, 0
    for word in range(len(sets)):
        support, hits = support + popcount(sets[word, row]), hits + popcount(sets[word, row] & cases[word])
    return (table[hits, support - hits], table[hits, 0]) if table.size else (support, support)


@kernel
def _partners(sets: Ints, row: int, first: int, top: int, needed: int, supports: Ints, partners: Ints) -> int:
    """List the sets of a stretch that share enough samples with one set, and how many. They run along vector lanes."""
    for other in range(top - first):
        supports[other] = 0
    for word in range(len(sets)):
        own, others = sets[word, row], sets[word, first:top]
        for other in range(len(others)):
            supports[other] += popcount(own & others[other])
    count = 0
    for other in range(top - first):
        if supports[other] >= needed:
            partners[count], supports[count] = first + other, supports[other]
            count += 1
    return count


@kernel
def _descendants(candidates: int, depth: int) -> float:
    """How many sets of up to `depth` more items the candidates could make."""
    total, ways = 0.0, 1.0
    for more in range(min(depth, candidates)):
        ways *= (candidates - more) / (more + 1)
        total += ways
    return total


@kernel
def search(
    items: Ints,
    samples: Ints,
    cases: Ints,
    table: Ints,
    kind: int,
    least: int,
    size: int,
    wanted: int,
    counting: bool,
    state: Floats,
    stop: Bools,
    found: Ints,
    lengths: Ints,
    members: Ints,
    ends: Ints,
) -> int:
    """Go through the itemsets held by at least `least` of the `samples`, with at most `size` items unless closed.

    `items` is words x items. When counting, `found` and `lengths` get the itemsets and their items at each level, the
    threshold rises to the highest level that, with those above it, holds `wanted`, and itemsets are written while there
    is room. Otherwise it writes those above the threshold, and the first few on it.
    Returns how many it wrote, or -1 if it was stopped or ran out of joins.
    """
    (words, width), threshold, kept, written, used = items.shape, int(state[THRESHOLD]), 0, 0, 0
    # For each depth, a stretch of `sets`: the items that can extend its itemset, each with the samples that hold both.
    sets, names = np.empty((words, 2 * width + 2), np.uint64), np.empty(2 * width + 2, np.int64)
    frames, path = np.zeros((width + 2, 5), np.int64), np.empty(width + 1, np.int64)
    start, end, following, length, parent_level = 0, 1, 2, 3, 4
    own_levels, supports, partners = np.empty(width, np.int64), np.empty(width, np.int64), np.empty(width, np.int64)
    for item in range(width):
        names[item + 1], own_levels[item] = item, _level(items, item, cases, table)[0]
        for word in range(words):
            sets[word, item + 1] = items[word, item]
    # The search starts from a made-up item that every sample holds.
    for word in range(words):
        sets[word, 0] = samples[word]
    names[0], frames[0, end], frames[0, parent_level], depth = -1, width + 1, -1, 0
    while depth >= 0:
        row, top = frames[depth, following], frames[depth, end]
        if row == (top if depth else 1):
            depth -= 1
            continue
        frames[depth, following] += 1
        count = frames[depth, length] + (depth > 0)
        path[max(count - 1, 0)] = names[row]
        level, bound = _level(sets, row, cases, table)
        state[SEARCHED] += depth > 0
        if bound < threshold and depth:
            state[SEARCHED] += _descendants(top - row - 1, size - count)
            continue

        first, last, is_repeat, first_later = row + 1 if kind == FREQUENT else frames[depth, start], top, False, top
        if count < size or kind != FREQUENT:
            state[JOINS_LEFT] -= (top - first) * words
            if stop[0] or state[JOINS_LEFT] < 0:
                return -1
            if 2 * top - frames[depth, start] > len(names):
                sets, names = np.ascontiguousarray(np.concatenate((sets, sets), axis=1)), np.concatenate((names, names))
            needed = least if table.size else max(least, threshold if counting or kind != MAXIMAL else 0)
            for partner in range(_partners(sets, row, first, top, needed, supports, partners)):
                other, support = partners[partner], supports[partner]
                if kind != FREQUENT and support == level:  # it belongs to the closure
                    if other < row:  # so the same closed set is reached through that item
                        is_repeat = True
                        break
                    path[count] = names[other]
                    count += other > row
                else:
                    for word in range(words):
                        sets[word, last] = sets[word, row] & sets[word, other]
                    names[last] = names[other]
                    last += 1
                    first_later += other < row
        if is_repeat:
            continue

        # With a table, an itemset must do better than the one that it extends and than its last item alone.
        is_new = not table.size or depth < 2 or level > max(frames[depth, parent_level], own_levels[names[row]])
        if count and level >= threshold and is_new:
            is_result = kind != MAXIMAL or last == top
            if is_result and written < len(ends) and used + count <= len(members):
                for place in range(count):
                    members[used + place] = path[place]
                ends[written], used, written = used + count, used + count, written + 1
            if counting:
                found[level], lengths[level], kept = found[level] + 1, lengths[level] + count, kept + 1
                # Once a level fills the quota, only higher ones matter.
                while kept >= wanted:
                    state[THRESHOLD], kept, threshold = threshold, kept - found[threshold], threshold + 1
            elif is_result and level == threshold:
                state[TIES] -= 1
                if state[TIES] == 0:
                    threshold, state[TIES] = threshold + 1, np.inf  # there may be no end of further ties
        if last > first_later:
            depth += 1
            frames[depth, start], frames[depth, end], frames[depth, following] = top, last, first_later
            frames[depth, length], frames[depth, parent_level] = count, level
    return written
