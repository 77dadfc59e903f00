"""The contract of pattern miners."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from gxdb.miners.core.miner import Miner
from gxdb.miners.core.samples import Training


class Item(NamedTuple):
    """A feature at a level, such as high, or else a class."""

    feature: int | None
    """An index into the remaining features, or None for a class."""
    level: str


@dataclass(frozen=True, eq=False)
class Pattern:
    """An association rule or, without a consequent, an itemset or bicluster."""

    antecedent: Sequence[Item]
    samples: Sequence[int]
    """The training samples that hold all of its items. Their share is its support."""
    consequent: Sequence[Item] = ()
    confidence: float | None = None
    lift: float | None = None
    p: float | None = None


class PatternMiner(Miner):
    """Finds combinations of levels that recur in the training samples."""

    kind: ClassVar[str] = "pattern"
    slow: ClassVar[bool] = True

    def mine(self, train: Training) -> Sequence[Pattern]:
        raise NotImplementedError
