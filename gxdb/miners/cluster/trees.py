"""Trees as scipy's linkage matrices: leaves are the nodes 0 to n - 1, and row i joins two nodes into node n + i."""

from typing import Any

import numpy as np

from gxdb.dataset import Floats, Ints


def link(distances: Floats, method: Any) -> Floats:
    from scipy.cluster.hierarchy import linkage

    return linkage(distances, method)


def cut_tree(tree: Floats, count: int) -> Ints:
    """The clusters that remain when the last merges are undone."""
    leaves = len(tree) + 1
    top = list(range(2 * leaves - 1))
    children = tree[: max(leaves - count, 0), :2].astype(int).tolist()
    for row in range(len(children) - 1, -1, -1):
        left, right = children[row]
        top[left] = top[right] = top[leaves + row]
    return np.array(top[:leaves])


def leaves_of(tree: Floats, node: int) -> Ints:
    leaves, found, todo = len(tree) + 1, [], [node]
    while todo:
        if (node := todo.pop()) < leaves:
            found.append(node)
        else:
            todo += tree[node - leaves, :2].astype(int).tolist()
    return np.array(found)


def as_linkage(children: Ints, heights: Floats) -> Floats:
    """A linkage matrix from merges in any order that has children before their parents."""
    leaves = len(children) + 1
    levels, sizes = [0.0] * leaves, [1] * leaves
    for (left, right), height in zip(children.tolist(), heights.tolist(), strict=True):
        levels.append(max(height, levels[left], levels[right]))  # rounding must not put a parent below its child
        sizes.append(sizes[left] + sizes[right])
    order = np.argsort(levels[leaves:], kind="stable")
    renumbered = np.concatenate([np.arange(leaves), leaves + np.argsort(order)])
    return np.column_stack([np.sort(renumbered[children], axis=1), levels[leaves:], sizes[leaves:]])[order]


def same_partition(first: Ints, second: Ints) -> bool:
    a, b = first.tolist(), second.tolist()
    return len(set(a)) == len(set(b)) == len(set(zip(a, b, strict=True)))


def bipartitions(trees: Floats) -> Ints:
    """For trees x merges x 4: a key for the split of the leaves that each merge's branch makes, in any tree."""
    leaves, rows = trees.shape[1] + 1, np.arange(len(trees))[:, None]
    # A set's key is the wrapping sum of a random 64-bit number for each leaf.
    keys = np.zeros((len(trees), 2 * leaves - 1), dtype=np.uint64)
    keys[:, :leaves] = np.random.default_rng(0).integers(2**64, size=leaves, dtype=np.uint64)
    for merge, children in enumerate(trees[:, :, :2].astype(int).transpose(1, 0, 2)):
        keys[:, leaves + merge] = keys[rows, children].sum(axis=1)
    return np.minimum(keys, keys[:, -1:] - keys)[:, leaves:]
