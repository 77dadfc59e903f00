"""The contract of clusterers."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, Literal

from pydantic import Field

from gxdb.dataset import Floats, Ints
from gxdb.errors import GxdbError
from gxdb.miners.core.batch import Batch
from gxdb.miners.core.miner import Miner
from gxdb.miners.core.samples import Training


@dataclass(frozen=True, eq=False)
class Clustering:
    """Flat clusters, and the tree that they were cut from if there is one."""

    clusters: Ints
    """Each member's cluster. The run renumbers them from 1, in the order of their first members."""
    tree: Floats | None = None
    """Merges in the form of scipy's linkage matrix: two nodes, a height and a size in each row."""
    branches: Floats | None = None
    """Each merge's two branch lengths, where they are not the differences of the heights."""


class Clusterer(Miner):
    """Groups samples or their features.

    In a fold, the steps before it learn from the training samples, and it then clusters those together with the
    held-out ones, as GEDA does. It is never given a held-out sample's class: in `train.classes` that is -1.
    """

    kind: ClassVar[str] = "cluster"
    slow: ClassVar[bool] = True

    of: Literal["samples", "genes"] = "samples"
    """What is clustered."""

    def cluster(self, train: Training) -> Clustering:
        raise NotImplementedError

    def profiles(self, train: Training) -> Floats:
        """One row for each member."""
        profiles = train.values if self.of == "samples" else train.values.T
        if len(profiles) < 2:
            raise GxdbError(f"{self.name} needs at least two {self.of} to cluster. Loosen the steps before it.")
        return profiles

    def bootstrap_batch(self, batch: Batch, weights: Ints) -> Iterator[Clustering] | None:
        """The clusterings when each gene counts as often as a row of `weights` says, if there is a quick way."""
        return None


class CountedClusterer(Clusterer):
    k: int | None = Field(None, ge=1)
    """The number of flat clusters: by default 2, or for samples the number of classes if the run uses any."""

    def count(self, train: Training) -> int:
        members = len(train) if self.of == "samples" else train.width
        if self.k and self.k > members:
            raise GxdbError(f"{self.name} can't make {self.k:,} clusters of {members:,} {self.of}. Lower k.")
        return self.k or max(len(train.class_names) if self.of == "samples" else 0, 2)


def require_memory(miner: Clusterer, needed: int, members: int, other_way: str) -> None:
    if needed < 2**28:
        return
    import psutil

    if needed > (free := psutil.virtual_memory().available):
        raise GxdbError(
            f"{miner.name} needs {needed / 1e9:,.1f} GB for {members:,} {miner.of}, and {free / 1e9:,.1f} GB is free. "
            f"Filter first, as with variance:n=5000, {other_way}."
        )
