"""The contract of pattern miners."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from gxdb.dataset import Bools, Floats, Ints
from gxdb.miners.core.miner import Miner
from gxdb.miners.core.samples import Training


class Item(NamedTuple):
    """A feature at a level, such as high, or else a class."""

    feature: int | None
    """An index into the remaining features, or None for a class."""
    level: str


@dataclass(frozen=True, eq=False)
class Patterns:
    """Association rules or, without consequents, itemsets and biclusters. As arrays, for there can be millions."""

    items: Sequence[Item]
    holds: Bools
    """Items x training samples. A pattern's samples are those that hold all of its items."""
    members: Ints
    """Indices into `items`, for one pattern after another."""
    sizes: Ints
    """How many of the members each pattern has."""
    support: Floats
    is_consequent: Bools | None = None
    """For each member."""
    confidence: Floats | None = None
    lift: Floats | None = None
    p: Floats | None = None
    adjusted_p: Floats | None = None


def starts_of(sizes: Ints) -> Ints:
    """Where each pattern begins among the members."""
    return np.cumsum(sizes) - sizes


class PatternMiner(Miner):
    """Finds combinations of levels that recur in the training samples."""

    kind: ClassVar[str] = "pattern"
    slow: ClassVar[bool] = True

    def mine(self, train: Training) -> Patterns:
        raise NotImplementedError
