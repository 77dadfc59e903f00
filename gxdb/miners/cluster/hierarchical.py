"""Agglomerative clustering."""

from collections.abc import Iterator
from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from gxdb.dataset import Floats, Ints
from gxdb.errors import GxdbError
from gxdb.miners.cluster.base import Clustering, CountedClusterer, require_memory
from gxdb.miners.cluster.distances import DistanceOptions, condensed, unit_vectors
from gxdb.miners.cluster.mean_vectors import average_linkage
from gxdb.miners.cluster.neighbour_joining import neighbour_joining
from gxdb.miners.cluster.trees import cut_tree, link
from gxdb.miners.core.batch import Batch
from gxdb.miners.core.samples import Training

MANY_PROFILES = 1500
"""From here on, going without the matrix of distances is faster."""
MAX_JOINED = 5000
MAX_PAIR_TERMS = 25_000_000


class Hierarchical(DistanceOptions, CountedClusterer):
    """Build a tree by joining the nearest clusters again and again, and cut it into k flat clusters.

    Average linkage under pearson, spearman or cosine needs little memory if no value is missing. Anything else holds
    all distances, and is refused beforehand if they do not fit. Neighbour joining is cut at its longest inner branches.
    """

    name = "hierarchical"
    takes_missing = True

    linkage: Literal["average", "weighted", "centroid", "single", "complete", "neighbour-joining"] = "average"
    """`average` is UPGMA and `weighted` WPGMA. `centroid` needs Euclidean distances."""

    @model_validator(mode="after")
    def _centroids_are_euclidean(self) -> Self:
        if self.linkage == "centroid" and self.distance != "euclidean":
            raise ValueError("Centroid linkage needs distance=euclidean")
        return self

    def cluster(self, train: Training) -> Clustering:
        profiles, count = self.profiles(train), self.count(train)
        if (
            self.linkage == "average"
            and len(profiles) >= MANY_PROFILES
            and (units := unit_vectors(profiles, self.metric)) is not None
        ):
            tree = average_linkage(units)
            return Clustering(cut_tree(tree, count), tree)
        if self.linkage == "neighbour-joining" and len(profiles) > MAX_JOINED:
            raise GxdbError(
                f"Neighbour joining takes cubic time, and is limited to {MAX_JOINED:,} {self.of}. "
                "Filter first, as with variance:n=2000."
            )
        # scipy works on a copy of the distances.
        require_memory(
            self,
            8 * len(profiles) ** 2,
            len(profiles),
            "or use linkage=average,distance=pearson on values without gaps",
        )
        return self._from_distances(condensed(profiles, self.metric), count)

    def bootstrap_batch(self, batch: Batch, weights: Ints) -> Iterator[Clustering] | None:
        """A replicate's sums over genes are weighted sums of each gene's terms, and so one matrix product."""
        values, name = batch.matrix.values, self.metric.name
        first, second = np.triu_indices(len(values), 1)
        if (
            name not in ("euclidean", "pearson")
            or not batch.matrix.complete
            or len(first) * values.shape[1] > MAX_PAIR_TERMS
        ):
            return None
        if name == "euclidean":
            distances = np.sqrt(weights @ batch.matrix.shared("gaps", lambda: (values[first] - values[second]) ** 2).T)
        else:
            centred = values - values.mean(axis=1, keepdims=True)
            products = weights @ batch.matrix.shared("products", lambda: centred[first] * centred[second]).T
            means = weights @ centred.T / values.shape[1]
            spreads = np.sqrt(weights @ (centred**2).T - values.shape[1] * means**2)
            covariances = products - values.shape[1] * means[:, first] * means[:, second]
            distances = np.maximum(
                1 - np.nan_to_num(covariances / (spreads[:, first] * spreads[:, second]), posinf=0, neginf=0), 0
            )
        count = self.count(batch.training(0, self))
        return (self._from_distances(row, count) for row in distances)

    def _from_distances(self, distances: Floats, count: int) -> Clustering:
        if self.linkage == "neighbour-joining":
            return neighbour_joining(distances, count)
        tree = link(distances, self.linkage)
        return Clustering(cut_tree(tree, count), tree)
