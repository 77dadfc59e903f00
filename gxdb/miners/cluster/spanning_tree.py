"""MineGene's graph-theoretic clustering."""

import heapq
from typing import Literal

import numpy as np
from pydantic import Field

from gxdb import parallel
from gxdb.dataset import Bools, Floats, Ints
from gxdb.miners.cluster.base import Clusterer, Clustering, require_memory
from gxdb.miners.cluster.distances import DistanceOptions, Metric, condensed
from gxdb.miners.cluster.trees import as_linkage
from gxdb.miners.core.levels import MAX_LEVEL, level_indicators
from gxdb.miners.core.samples import Training


class GTCMST(DistanceOptions, Clusterer):
    """GTC-MST: build the minimum spanning tree, and cut the edge whose two sides have the best category utility.

    The parts are cut again for as long as their best utility exceeds that of the cut that made them. Utility is
    measured on levels of equal width. The method is recalled, and its stopping rule is the least certain part. In the
    stored tree, a height counts the cuts still to come, and the members of a final cluster join at height 0.
    """

    name = "gtc-mst"
    takes_missing = True

    of: Literal["samples", "genes"] = "genes"
    """What is clustered. Either way, each gene is cut into levels over the samples."""
    k: int | None = Field(None, ge=2)
    """Make this many clusters, the best cuts first, in place of the stopping rule."""
    min_size: int = Field(1, ge=1)
    """The fewest members that a cut may leave on either side."""
    levels: int = Field(3, ge=2, le=MAX_LEVEL)
    """The number of levels."""

    def cluster(self, train: Training) -> Clustering:
        profiles = self.profiles(train)
        require_memory(self, 4 * len(profiles) ** 2, len(profiles), "or use kmeans")
        order, ends = _depth_first(_spanning_tree(profiles, self.metric))
        indicators = level_indicators(profiles, self.levels, by_row=self.of == "genes")[order]
        # A part is a set of places in the depth-first order, in which every subtree is one stretch.
        parts, cuts = [np.arange(len(order))], list[int]()
        queue = self._offers(0, parts[0], ends, indicators, -np.inf)
        while queue and len(cuts) + 1 != self.k:
            parallel.checkpoint()
            utility, index, start, stop = heapq.heappop(queue)
            cuts.append(index)
            for side in (parts[index][start:stop], np.delete(parts[index], slice(start, stop))):
                for offer in self._offers(len(parts), side, ends, indicators, -np.inf if self.k else -utility):
                    heapq.heappush(queue, offer)
                parts.append(side)
        return _as_clustering([order[part] for part in parts], cuts)

    def _offers(
        self, index: int, part: Ints, ends: Ints, indicators: Bools, to_beat: float
    ) -> list[tuple[float, int, int, int]]:
        """The part's best cut, if it has one worth making."""
        starts, stops, size = np.arange(1, len(part)), np.searchsorted(part, ends[part[1:]]), len(part)
        allowed = np.minimum(stops - starts, size - (stops - starts)) >= self.min_size
        if not allowed.any():
            return []
        starts, stops = starts[allowed], stops[allowed]
        running = np.cumsum(indicators[part], axis=0, dtype=np.int32)
        inside, total, count = running[stops - 1] - running[starts - 1], running[-1] * 1.0, stops - starts
        squares, overlap = np.einsum("ij,ij->i", inside, inside, dtype=float), inside @ total
        utilities = (
            (squares / count + (total @ total - 2 * overlap + squares) / (size - count) - total @ total / size)
            / (2 * size)
        ).round(10)
        best = utilities.argmax()
        return [(-utilities[best], index, starts[best], stops[best])] if utilities[best] > to_beat else []


def _spanning_tree(profiles: Floats, metric: Metric) -> Ints:
    """Each profile's parent, by Prim's method from profile 0."""
    count, distances = len(profiles), condensed(profiles, metric)
    outside, parents, nearest = np.arange(1, count), np.zeros(count, dtype=int), distances[: count - 1].copy()
    row_starts = np.arange(count) * (2 * count - np.arange(count) - 3) // 2 - 1
    while len(outside):
        place = nearest.argmin()
        joined, outside, nearest = outside[place], np.delete(outside, place), np.delete(nearest, place)
        found = distances[np.concatenate([row_starts[outside[:place]] + joined, row_starts[joined] + outside[place:]])]
        parents[outside[found < nearest]] = joined
        np.minimum(nearest, found, out=nearest)
    return parents


def _depth_first(parents: Ints) -> tuple[Ints, Ints]:
    """The profiles in depth-first order, and for each place the place at which its subtree ends."""
    children: list[list[int]] = [[] for _ in parents]
    for child, parent in enumerate(parents[1:].tolist(), 1):
        children[parent].append(child)
    order, todo, sizes = [], [0], np.ones(len(parents), dtype=int)
    while todo:
        order.append(todo.pop())
        todo += children[order[-1]]
    for node in order[:0:-1]:
        sizes[parents[node]] += sizes[node]
    return np.array(order), np.arange(len(order)) + sizes[order]


def _as_clustering(parts: list[Ints], cuts: list[int]) -> Clustering:
    """Cut number i made the parts 2i + 1 and 2i + 2."""
    leaves, merges, heights = len(parts[0]), list[tuple[int, int]](), list[float]()
    clusters, node_of = np.empty(leaves, dtype=int), dict[int, int]()

    def join(left: int, right: int, height: float) -> int:
        merges.append((left, right))
        heights.append(height)
        return leaves + len(merges) - 1

    for index in sorted(set(range(len(parts))) - set(cuts)):
        clusters[parts[index]], node_of[index] = index, parts[index][0]
        for member in parts[index][1:]:
            node_of[index] = join(node_of[index], member, 0)
    for number, index in reversed(list(enumerate(cuts))):
        node_of[index] = join(node_of[2 * number + 1], node_of[2 * number + 2], len(cuts) - number)
    return Clustering(clusters, as_linkage(np.array(merges), np.array(heights, dtype=float)))
