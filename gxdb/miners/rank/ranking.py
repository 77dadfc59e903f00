"""What a ranker returns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from gxdb.dataset import Floats, Ints
from gxdb.miners.core.curve import Curve
from gxdb.miners.core.matrix import LOG2_UNITS
from gxdb.miners.core.ordering import best_first, rounded

Scores = Floats
"""One signed number for each feature. NaN is undefined."""

Deferred = Floats | Callable[[], Floats | None] | None
"""Numbers, or a function that gives them. Most folds never ask for their p-values."""


class Effect(NamedTuple):
    log2_fc: Floats
    error: Floats
    """Its standard error."""


class Solutions(NamedTuple):
    """The sets of features that a search found."""

    members: Ints
    """Solutions x their features."""
    fitness: Ints | Floats


@dataclass(frozen=True, eq=False)
class Ranking:
    """Scores, and what goes with them."""

    score: Scores
    p: Deferred = None
    strength: Floats | None = None
    """What the features are ordered by, largest first. The default is the absolute score."""
    details: Mapping[str, Floats] = field(default_factory=dict)
    """Further numbers for each feature, such as a cut point."""
    curves: Sequence[Curve] = ()
    statistics: Mapping[str, float] = field(default_factory=dict)
    """Numbers about the ranking as a whole."""
    solutions: Solutions | None = None
    q: Deferred = None
    """The default is Benjamini and Hochberg's, from p."""
    maxt: Floats | None = None
    """p-values that hold the family-wise error."""
    effect: Callable[[], Effect | None] | None = None
    """The runner supplies it, unless the ranker's model gives a better one."""
    inclusive: bool = False
    """A score equal to a threshold passes it."""
    complete: "Callable[[], Ranking] | None" = None
    """Gives the same ranking with its costly parts, for those who need them."""

    @property
    def strengths(self) -> Floats:
        return np.abs(self.score) if self.strength is None else self.strength

    def order(self, count: int | None = None) -> Ints:
        """The best features first."""
        return best_first(self.strengths, count)

    def exceeding(self, threshold: float) -> Ints:
        """The features whose absolute score passes a threshold, the best first."""
        size = rounded(np.abs(self.score))
        passing = np.flatnonzero(size >= threshold if self.inclusive else size > threshold)
        return passing[best_first(self.strengths[passing])]

    def p_values(self) -> Floats | None:
        return self.p() if callable(self.p) else self.p

    def q_values(self, p: Floats | None = None) -> Floats | None:
        """Pass the p-values if they are at hand."""
        if self.q is not None:
            return self.q() if callable(self.q) else self.q
        p = self.p_values() if p is None else p
        return None if p is None else benjamini_hochberg(p)

    def effects(self) -> Effect | None:
        return self.effect() if self.effect else None

    def completed(self) -> "Ranking":
        return replace(self.complete(), effect=self.effect) if self.complete else self

    def with_effect(self, difference: Floats, error: Floats, scale: str) -> "Ranking":
        """The ranker's own estimate is a fold change only on a log scale."""
        unit = LOG2_UNITS.get(scale)
        return replace(self, effect=lambda: Effect(difference * unit, error * unit)) if unit else self

    def take(self, indices: Ints) -> "Ranking":
        """The ranking of some of the features. Their q-values stay those of the whole."""

        def cut(values: Floats | None) -> Floats | None:
            return None if values is None else values[indices]

        return Ranking(
            self.score[indices],
            p=lambda: cut(self.p_values()),
            strength=cut(self.strength),
            details={name: values[indices] for name, values in self.details.items()},
            curves=self.curves,
            q=lambda: cut(self.q_values()),
            maxt=cut(self.maxt),
            effect=lambda: (effect := self.effects()) and Effect(effect.log2_fc[indices], effect.error[indices]),
            inclusive=self.inclusive,
            complete=(lambda: self.completed().take(indices)) if self.complete else None,
        )


def benjamini_hochberg(p: Floats) -> Floats:
    """False discovery rates. Features that were not tested do not count, and stay undefined."""
    tested = np.flatnonzero(~np.isnan(p))
    order = tested[np.argsort(p[tested])]
    q = np.full(len(p), np.nan)
    scaled = p[order] * len(order) / np.arange(1, len(order) + 1)
    q[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return q
