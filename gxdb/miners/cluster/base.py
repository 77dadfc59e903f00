"""The contract of clusterers."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from gxdb.dataset import Floats, Ints
from gxdb.miners.core.miner import Miner
from gxdb.miners.core.samples import Training


@dataclass(frozen=True, eq=False)
class Clustering:
    """Flat clusters, and the tree that they were cut from if there is one."""

    clusters: Ints
    """Each member's cluster. The run renumbers them from 1, in the order of their first members."""
    tree: Floats | None = None
    """Merges in the form of scipy's linkage matrix: two nodes, a height and a size in each row."""


class Clusterer(Miner):
    """Groups the training samples or their features. Under validation it is refitted in every fold."""

    kind: ClassVar[str] = "cluster"
    slow: ClassVar[bool] = True

    of: Literal["samples", "genes"] = "samples"
    """What is clustered."""

    def cluster(self, train: Training) -> Clustering:
        raise NotImplementedError
