"""The contract of validators."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from gxdb.dataset import Ints, Texts
from gxdb.miners.core.miner import Miner


@dataclass(frozen=True, eq=False)
class Design:
    """The samples to be split. A validator never sees their values."""

    classes: Ints
    subjects: Ints
    """Each sample's subject, numbered from 0 without gaps."""
    labels: Mapping[str, Texts]

    @property
    def subject_count(self) -> int:
        return int(self.subjects.max()) + 1

    @cached_property
    def strata(self) -> list[Ints]:
        """The subjects, grouped by the classes that they are found in."""
        found_in = np.zeros((self.subject_count, self.classes.max() + 1), dtype=bool)
        found_in[self.subjects, self.classes] = True
        kinds, kind_of = np.unique(~found_in, axis=0, return_inverse=True)
        return [np.flatnonzero(kind_of.ravel() == kind) for kind in range(len(kinds))]


class Fold(NamedTuple):
    repeat: int
    fold: int
    held_out: Ints
    """Subjects, so that no validator can part one subject's samples. All others are trained on."""
    share: float | None = None
    """The training share, where folds differ in it. They then make a learning curve."""


class Validator(Miner):
    """Draws the folds. The runner checks them, refits every step in each, and scores the result."""

    kind: ClassVar[str] = "validate"
    uses_classes: ClassVar[bool] = True

    def split(self, design: Design, rng: np.random.Generator) -> Iterable[Fold]:
        """The folds, with repeats and folds numbered from 1."""
        raise NotImplementedError
