"""The plain data that every layer shares."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gxdb.errors import GxdbError

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Texts = NDArray[np.object_]

Labels = dict[str, dict[str, str]]
"""Label name -> sample name -> value. A sample without a value has no entry."""

SCALES = ("log2", "linear", "counts")
HONOURED_LABELS = ("class", "subject", "batch", "split")
SPLITS = ("train", "test", "exclude")

MAX_FEATURES = 5_000_000
MAX_SAMPLES = 200_000
MAX_NAME_LENGTH = 500
MAX_LABEL_LENGTH = 100_000

_UNSTORABLE = re.compile("[\\x00\\ud800-\\udfff]")


def in_order(names: Iterable[str]) -> list[str]:
    """The one order of samples and classes. It is never left to SQL, whose collations differ."""
    return sorted(names, key=lambda name: (name.casefold(), name))


def same_name(name: str, choices: Collection[str]) -> str | None:
    """The choice of that name or, failing that, the only one that differs from it in letter case."""
    if name in choices:
        return name
    alike = [choice for choice in choices if choice.casefold() == name.casefold()]
    return alike[0] if len(alike) == 1 else None


def require_storable(what: str, texts: Collection[str], limit: int = MAX_NAME_LENGTH) -> None:
    """Refuse text that one of the engines could not store, before either is asked to."""
    if texts and (longest := max(map(len, texts))) > limit:
        start = next(text for text in texts if len(text) == longest)[:30]
        raise GxdbError(f"The {what} that starts {start!r} is over the limit of {limit:,} characters. Shorten it.")
    if _UNSTORABLE.search("".join(texts)):
        faulty = next(text for text in texts if _UNSTORABLE.search(text))
        raise GxdbError(f"The {what} {faulty!r} holds a character that is not text. Remove it.")
    if "" in texts:
        raise GxdbError(f"An empty {what} can't be stored. Give it one.")


@dataclass(frozen=True, eq=False)
class Features:
    """The names and genes of a matrix's features. Names may repeat."""

    names: Sequence[str]
    genes: Sequence[str | None]
    derived: bool = False
    """Made by a step of one run, as SVD components are, and not measured."""

    def __len__(self) -> int:
        return len(self.names)


@dataclass(frozen=True, eq=False)
class FeatureSet:
    """Some of a matrix's features, by position."""

    source: Features
    positions: Ints

    @classmethod
    def whole(cls, source: Features) -> Self:
        return cls(source, np.arange(len(source)))

    def __len__(self) -> int:
        return len(self.positions)

    def take(self, indices: Ints | None) -> "FeatureSet":
        return self if indices is None else FeatureSet(self.source, self.positions[indices])

    @property
    def names(self) -> list[str]:
        names = self.source.names
        return [names[position] for position in self.positions.tolist()]

    @property
    def genes(self) -> list[str | None]:
        genes = self.source.genes
        return [genes[position] for position in self.positions.tolist()]


@dataclass(frozen=True, eq=False)
class GeneList:
    """Genes in order, with or without scores: a published signature, an outside ranking, or a run's selection."""

    names: Sequence[str]
    """Of features or of genes."""
    genes: Sequence[str]
    """What each entry stands for in an experiment that has no feature of its name."""
    scores: Floats
    """NaN where there is none."""
    is_ordered: bool = False
    """It came from a run, so its order is its ranking, whatever the scores."""


@dataclass(frozen=True, eq=False)
class Dataset:
    """An experiment in memory. `values` is samples x features, with NaN where a value is missing."""

    values: Floats
    features: Features
    samples: list[str]
    scale: str
    labels: Labels = field(default_factory=dict)
    markers: Ints | None = None
    """For simulated data, the positions of the features that truly differ."""


def averaged_by(values: Floats, groups: Ints) -> Floats:
    """The mean of the columns of each group from 0, leaving out missing values and the group -1."""
    order = np.argsort(groups, kind="stable")[np.count_nonzero(groups < 0) :]
    values, starts = values[:, order], np.flatnonzero(np.diff(groups[order], prepend=-1))
    if len(starts) == len(order):
        return values
    present = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return np.add.reduceat(np.where(present, values, 0), starts, axis=1) / np.add.reduceat(present, starts, axis=1)
