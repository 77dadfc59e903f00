"""What a ranker returns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from gxdb.dataset import Floats, Ints
from gxdb.miners.core.curve import Curve
from gxdb.miners.core.ordering import best_first

Scores = Floats
"""One signed number for each feature. NaN is undefined."""

Deferred = Floats | Callable[[], Floats | None] | None
"""Numbers, or a function that gives them. Most folds never ask for their p-values."""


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
    effect: Deferred = None
    """The log2 fold change, which the runner supplies."""

    def order(self, count: int | None = None) -> Ints:
        """The best features first."""
        return best_first(np.abs(self.score) if self.strength is None else self.strength, count)

    def p_values(self) -> Floats | None:
        return self.p() if callable(self.p) else self.p

    def log2_fold_changes(self) -> Floats | None:
        return self.effect() if callable(self.effect) else self.effect

    def take(self, indices: Ints) -> "Ranking":
        """The ranking of some of the features."""

        def cut(values: Floats | None) -> Floats | None:
            return None if values is None else values[indices]

        return Ranking(
            self.score[indices],
            lambda: cut(self.p_values()),
            cut(self.strength),
            {name: values[indices] for name, values in self.details.items()},
            self.curves,
            lambda: cut(self.log2_fold_changes()),
        )


def benjamini_hochberg(p: Floats) -> Floats:
    """False discovery rates. Features that were not tested do not count, and stay undefined."""
    tested = np.flatnonzero(~np.isnan(p))
    order = tested[np.argsort(p[tested])]
    q = np.full(len(p), np.nan)
    scaled = p[order] * len(order) / np.arange(1, len(order) + 1)
    q[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return q
