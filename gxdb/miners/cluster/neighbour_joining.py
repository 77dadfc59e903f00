"""Neighbour joining (Saitou and Nei 1987)."""

import numpy as np

from gxdb import parallel
from gxdb.dataset import Floats, Ints
from gxdb.miners.cluster.base import Clustering


def neighbour_joining(distances: Floats, count: int) -> Clustering:
    """The tree has no root of its own, so its last branch is halved to make one. A node's height is its longest path
    down to a leaf."""
    from scipy.spatial.distance import squareform

    matrix = squareform(distances)
    leaves = len(matrix)
    nodes, heights, sizes = list(range(leaves)), [0.0] * leaves, [1] * leaves
    tree, branches = np.empty((leaves - 1, 4)), np.empty((leaves - 1, 2))
    for row, left in enumerate(range(leaves, 1, -1)):
        parallel.checkpoint()
        live = matrix[:left, :left]
        away = live.sum(axis=1) / max(left - 2, 1)
        criterion = live - away
        np.fill_diagonal(criterion, np.inf)
        partners = criterion.argmin(axis=1)
        best = int((criterion[np.arange(left), partners] - away).round(10).argmin())
        i, j = sorted((best, int(partners[best])))
        branches[row] = (live[i, j] + (away[i] - away[j]) * np.array([1, -1])) / 2
        heights.append(max(heights[nodes[i]] + branches[row, 0], heights[nodes[j]] + branches[row, 1]))
        sizes.append(sizes[nodes[i]] + sizes[nodes[j]])
        tree[row] = nodes[i], nodes[j], heights[-1], sizes[-1]
        live[i] = live[:, i] = (live[i] + live[j] - live[i, j]) / 2
        live[j] = live[:, j] = live[-1].copy()  # the last one takes the freed place
        live[i, i] = live[j, j] = 0
        nodes[i], nodes[j] = leaves + row, nodes[left - 1]
    return Clustering(_cut_longest(tree[:, :2].astype(int), branches, np.array(sizes), count), tree, branches)


def _cut_longest(children: Ints, branches: Floats, sizes: Ints, count: int) -> Ints:
    """Cut the longest branches, preferring inner ones: a leaf's own branch is long for its noise alone."""
    leaves, lengths = len(children) + 1, np.full(len(sizes), -np.inf)
    lengths[children] = branches
    lengths[children[-1]] = branches[-1].sum(), -np.inf
    is_inner = (sizes > 1) & (sizes < leaves - 1) & np.isfinite(lengths)
    clusters, cut = np.zeros(len(sizes), dtype=int), set[int]()
    for node in np.lexsort((-lengths, ~is_inner)).tolist():
        if len(set(clusters[:leaves])) >= count:
            break
        cut.add(node)
        for row in range(leaves - 2, -1, -1):
            for child in children[row]:
                clusters[child] = child + 1 if child in cut else clusters[leaves + row]
    return clusters[:leaves]
