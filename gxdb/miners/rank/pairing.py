"""Two-class tests on subjects that may be found in both classes."""

from typing import ClassVar

import numpy as np

from gxdb.dataset import Floats
from gxdb.errors import counted
from gxdb.miners.core import subjects
from gxdb.miners.core.batch import Batch
from gxdb.miners.rank.base import Ranker
from gxdb.miners.rank.ranking import Ranking

SMALLEST_P = 1e-300
"""Keeps a z-score finite where its p-value has underflowed."""


class TwoClassTest(Ranker):
    """A test with an unpaired and a paired form.

    Where some subjects are paired and others are not, the two groups are independent. Each is tested in its own
    form, and Stouffer's method joins the results, so that the p-value stays exact.
    """

    two_class: ClassVar[bool] = True
    takes_missing: ClassVar[bool] = True

    def unpaired(self, batch: Batch) -> list[Ranking]:
        raise NotImplementedError

    def paired(self, batch: Batch) -> list[Ranking]:
        """Test within the subjects that are found in both classes."""
        raise NotImplementedError

    def rank_batch(self, batch: Batch) -> list[Ranking]:
        if not batch.cohort.is_paired:
            return self.unpaired(batch)
        singles = subjects.unpaired(batch)
        pairs = np.count_nonzero((batch.classes == 1) & (singles.classes != 1), axis=1).tolist()
        controls, cases = (np.count_nonzero(singles.classes == code, axis=1).tolist() for code in (0, 1))
        batch.notes.append(self._describe(pairs[0], controls[0], cases[0]))
        paired = self.paired(batch)
        if not any(controls) or not any(cases):
            return paired
        rankings = []
        for within, between, n, a, b in zip(paired, self.unpaired(singles), pairs, controls, cases, strict=True):
            if n < 2 or not _testable(a, b):
                rankings.append(between if n < 2 and _testable(a, b) else within)
            else:
                # The weights are each group's precision, were the samples of a pair uncorrelated.
                rankings.append(_stouffer(within, between, np.sqrt([[n / 2], [a * b / (a + b)]])))
        return rankings

    def _describe(self, pairs: int, controls: int, cases: int) -> str:
        others = counted(controls + cases, "unpaired subject")
        if pairs < 2:
            return f"{self.name} leaves out the one subject found in both classes: a pair can't be tested alone."
        paired = f"{self.name} pairs the {pairs} subjects found in both classes"
        if _testable(controls, cases):
            return f"{paired} and tests the {others} separately; the score is the two tests' joint z."
        return f"{paired} and leaves out {others}, which can't be tested alone." if controls + cases else f"{paired}."


def _testable(controls: int, cases: int) -> bool:
    return min(controls, cases) > 0 and controls + cases > 2


def _stouffer(first: Ranking, second: Ranking, weights: Floats) -> Ranking:
    from scipy.special import ndtr, ndtri

    p = np.maximum(np.array([first.p_values(), second.p_values()]), SMALLEST_P)
    z = -np.sign([first.score, second.score]) * ndtri(p / 2)
    joint = np.nansum(weights * z, axis=0) / np.sqrt(np.sum(weights**2 * ~np.isnan(z), axis=0))
    return Ranking(joint, lambda: 2 * ndtr(-np.abs(joint)))
