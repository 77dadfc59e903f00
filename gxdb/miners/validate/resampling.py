"""Leave-one-out, k-fold and holdout validation."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
from pydantic import Field, field_validator

from gxdb.errors import GxdbError
from gxdb.miners.validate.base import Design, Fold, Validator

MAX_REPEATS = 10_000


class LeaveOneOut(Validator):
    """Hold out each subject in turn. It gives no AUC, since pooling the folds' scores would bias it."""

    name = "loocv"

    def split(self, design: Design, rng: np.random.Generator) -> Iterator[Fold]:
        for subject in range(design.subject_count):
            yield Fold(1, subject + 1, np.array([subject]))


class KFold(Validator):
    """Repeated stratified k-fold validation: each class's subjects are shuffled and dealt to the folds."""

    name = "kfold"

    k: int = Field(10, ge=2)
    """The number of folds."""
    repeats: int = Field(5, ge=1, le=MAX_REPEATS)
    """How many times the subjects are dealt."""

    def split(self, design: Design, rng: np.random.Generator) -> Iterator[Fold]:
        if self.k > design.subject_count:
            raise GxdbError(
                f"{self} needs {self.k} training subjects, and there are {design.subject_count}. Lower k, or use loocv."
            )
        for repeat in range(self.repeats):
            deck = np.concatenate([rng.permutation(stratum) for stratum in design.strata])
            for fold in range(self.k):
                yield Fold(repeat + 1, fold + 1, deck[fold :: self.k])


class Holdout(Validator):
    """Repeated stratified random splits into training and held-out subjects.

    Several shares, as in train=0.3+0.5+0.8, are what MineGene calls K-fold validation. They give a learning curve, and
    the run's metrics are those of the largest share.
    """

    name = "holdout"

    train: tuple[Annotated[float, Field(gt=0, lt=1)], ...] = Field((0.7,), min_length=1)
    """The share of each class's subjects to train on, between 0 and 1."""
    repeats: int = Field(50, ge=1, le=MAX_REPEATS)
    """The number of splits at each share."""

    @field_validator("train", mode="before")
    @classmethod
    def _one_or_more(cls, shares: object) -> object:
        return [shares] if isinstance(shares, int | float) else shares

    def split(self, design: Design, rng: np.random.Generator) -> Iterator[Fold]:
        for repeat in range(self.repeats):
            # One shuffle for all shares, so that the training sets are nested and the curve is smoother.
            shuffled = [rng.permutation(stratum) for stratum in design.strata]
            for fold, share in enumerate(sorted(set(self.train)), 1):
                held_out = np.concatenate([each[int(share * len(each) + 0.5) :] for each in shuffled])
                yield Fold(repeat + 1, fold, held_out, share)


class CountedHoldout(Validator):
    """Repeated random splits with a given number of training subjects, as in GA/KNN's application 4.

    Each class gives its share, rounded down, and subjects drawn at random make up the rest.
    """

    name = "holdout-count"

    train: int = Field(ge=4)
    """How many subjects to train on."""
    repeats: int = Field(20, ge=1, le=MAX_REPEATS)
    """The number of splits."""

    def split(self, design: Design, rng: np.random.Generator) -> Iterator[Fold]:
        tested = max(design.subject_count - self.train, 0)
        for repeat in range(self.repeats):
            spare = [rng.permutation(each)[len(each) * self.train // design.subject_count :] for each in design.strata]
            yield Fold(repeat + 1, 1, rng.permutation(np.concatenate(spare))[:tested])


class OnlyTestSet(Validator):
    """Make no folds, and validate on the test samples alone. It is refused if there are none."""

    name = "test"
