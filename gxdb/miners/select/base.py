"""The contract of selectors."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, Protocol

import numpy as np

from gxdb.dataset import FeatureSet, Floats, Ints
from gxdb.miners.core.curve import Curve
from gxdb.miners.core.miner import Miner
from gxdb.miners.core.samples import Training
from gxdb.miners.rank.ranking import Ranking


@dataclass(frozen=True, eq=False)
class Candidates:
    """The features that remain in one resample, as the last ranker saw them."""

    features: FeatureSet
    rankings: Sequence[Ranking]
    """One, or one for each class where a two-class ranker ran against the rest."""
    groups: Sequence[Ints] | None
    """The groups of each ranking, if a grouper ran."""
    note: Callable[[str], None]

    def __len__(self) -> int:
        return len(self.features)

    def best(self, count: int | None = None) -> Ints:
        """The best features first. Several rankings take turns, so that every class has its share."""
        return in_turns([ranking.order(count) for ranking in self.rankings])[:count]


@dataclass(frozen=True, eq=False)
class Selection:
    """Chosen features, and the path that led to them."""

    indices: Ints
    curves: Sequence[Curve] = ()


class Evaluator(Protocol):
    """Scores sets of features with the recipe's own predictor, on one resample's training samples alone."""

    train: Training

    def accuracies(self, sets: Sequence[Ints]) -> Floats:
        """The accuracy on each set of indices into the candidates. An empty set scores zero."""
        ...


class Selector(Miner):
    """Chooses features from a ranking."""

    kind: ClassVar[str] = "select"
    takes_missing: ClassVar[bool] = True
    needs_ranking: ClassVar[bool] = True

    @property
    def reads_values(self) -> bool:
        return isinstance(self, WrapperSelector)

    def select(self, candidates: Candidates) -> Ints | Selection:
        """Indices into the candidates, the most important first."""
        raise NotImplementedError


class WrapperSelector(Selector):
    """Chooses features by trying them out with the recipe's predictor."""

    uses_classes: ClassVar[bool] = True
    slow: ClassVar[bool] = True

    by: Literal["auto", "training", "validation"] = "auto"
    """How a set is scored: by accuracy on the training samples, or by an inner 5-fold validation. `auto` uses
    training accuracy only with predictors that cannot fit everything."""

    def search(self, candidates: Candidates, evaluator: Evaluator) -> Ints | Selection:
        raise NotImplementedError


def in_turns(lists: Sequence[Ints]) -> Ints:
    """The first of each list, then the second of each, and so on, without repeats."""
    if len(lists) == 1:
        return lists[0]
    turn = np.concatenate([np.arange(len(each)) for each in lists])
    merged = np.concatenate(lists)[np.argsort(turn, kind="stable")]
    return merged[np.sort(np.unique(merged, return_index=True)[1])]
