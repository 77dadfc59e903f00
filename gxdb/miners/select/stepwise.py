"""Forward selection and backward elimination, one gene at a time."""

from collections.abc import Iterator
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from gxdb.dataset import Ints
from gxdb.errors import GxdbError
from gxdb.miners.core.curve import Curve
from gxdb.miners.select.base import Candidates, Evaluator, FeatureSets, Selection, WrapperSelector

Path = Iterator[tuple[Ints, float]]
"""Sets of places in the pool of candidates, each with its accuracy."""


class Stepwise(WrapperSelector):
    grows: ClassVar[bool]

    tries: Literal["next", "all"] = "next"
    """At each step, try only the next gene along the ranking, or try every candidate and take the best. Ties go to the
    better-ranked gene, and `all` also works without a ranking."""
    stop: Literal["best", "drop"] = "best"
    """Go to the end and keep the best set seen (the smallest, on a tie), or keep the last set before accuracy falls."""
    max: int = Field(50, ge=1, le=10_000)
    """The largest set that is tried."""

    @property
    def needs_ranking(self) -> bool:
        return self.tries == "next"

    def search(self, candidates: Candidates, evaluator: Evaluator) -> Selection:
        pool = self._pool(candidates)
        groups = np.full(len(candidates), -1)
        groups[pool] = np.arange(len(pool))
        sets = evaluator.sets(groups)
        path: list[tuple[Ints, float]] = []
        chosen = None
        for members, accuracy in self._along_ranking(sets) if self.tries == "next" else self._greedy(sets):
            path.append((members, accuracy))
            if self.stop == "drop" and len(path) > 1 and accuracy < path[-2][1]:
                chosen = path[-2][0]
                break
        if chosen is None:
            chosen = path[-1][0] if self.stop == "drop" else max(path, key=lambda step: (step[1], -len(step[0])))[0]
        return Selection(pool[chosen], [Curve("path", [len(step[0]) for step in path], [step[1] for step in path])])

    def _pool(self, candidates: Candidates) -> Ints:
        limit = None if self.grows and self.tries == "all" else self.max
        if not self.grows and len(candidates) > self.max:
            if not candidates.rankings:
                raise GxdbError(f"{self} gets {len(candidates):,} features. Put a ranker before it, or raise max.")
            candidates.note(
                f"{self.name} starts from the best {self.max} of {len(candidates):,} features; max sets that."
            )
        return candidates.best(limit) if candidates.rankings else np.arange(len(candidates))

    def _along_ranking(self, sets: FeatureSets) -> Path:
        prefixes = np.cumsum(sets.vectors, axis=0, dtype=sets.vectors.dtype)
        sizes = np.arange(1, len(prefixes) + 1)[:: 1 if self.grows else -1]
        for some in [sizes] if sets.are_cheap or self.stop == "best" else sizes[:, None]:
            yield from zip(map(np.arange, some), sets.accuracies(prefixes[some - 1]).tolist(), strict=True)

    def _greedy(self, sets: FeatureSets) -> Path:
        vectors, options = sets.vectors, np.arange(len(sets.vectors))
        members = options[:0] if self.grows else options
        current = vectors[members].sum(axis=0, dtype=vectors.dtype)
        if not self.grows:
            yield members, float(sets.accuracies(current))
        while len(options) > (not self.grows) and not (self.grows and len(members) == self.max):
            trials = current + vectors[options] if self.grows else current - vectors[options]
            scores = sets.accuracies(trials)
            # Of equal options, the better-ranked gene joins and the worse-ranked one leaves.
            pick = int(np.flatnonzero(scores == scores.max())[0 if self.grows else -1])
            joined, options, current = np.append(members, options[pick]), np.delete(options, pick), trials[pick]
            members = joined if self.grows else options
            yield members, float(scores[pick])
            if self.grows and self.stop == "best" and scores[pick] == 1:
                return  # no larger set can be better


class Forward(Stepwise):
    """Forward selection: add one gene at a time, judged by the accuracy of the recipe's predictor."""

    name = "forward"
    grows = True


class Backward(Stepwise):
    """Backward elimination: drop one gene at a time, judged by the accuracy of the recipe's predictor.

    It starts from the best `max` genes of the ranking.
    """

    name = "backward"
    grows = False
