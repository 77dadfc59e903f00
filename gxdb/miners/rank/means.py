"""Rankers that compare two classes' centres with their spread."""

from dataclasses import replace

import numpy as np

from gxdb.dataset import Floats
from gxdb.miners.core import subjects
from gxdb.miners.core.batch import Batch
from gxdb.miners.core.moments import Moments
from gxdb.miners.rank.base import TwoClassRanker
from gxdb.miners.rank.centres import Centred
from gxdb.miners.rank.effects import pooled_difference
from gxdb.miners.rank.pairing import TwoClassTest
from gxdb.miners.rank.ranking import Ranking, Scores


class SignalToNoise(Centred, TwoClassRanker):
    """Difference of the class means over the sum of their standard deviations (Golub 1999).

    The formula is recalled: MineGene's description has lost it. The deviations use n - 1.
    """

    name = "snr"

    def contrast(self, case: Moments, control: Moments) -> Scores:
        return (case.mean - control.mean) / (case.sd + control.sd)


class TTest(Centred, TwoClassTest):
    """Student's t, with two-sided p-values. Subjects found in both classes are paired.

    With another centre than the mean it is no longer a t statistic: it pairs nothing, and only --permutations gives
    it p-values.
    """

    name = "t"

    welch: bool = False
    """Give each class its own variance instead of pooling them, which is GEDA's simple t."""

    def rank_batch(self, batch: Batch) -> list[Ranking]:
        if self.centre == "mean":
            return super().rank_batch(batch)
        return [replace(ranking, p=None, effect=None) for ranking in self.unpaired(batch)]

    def unpaired(self, batch: Batch) -> list[Ranking]:
        return [self._contrast(case, control, batch.scale) for control, case in self.moments_batch(batch)]

    def paired(self, batch: Batch) -> list[Ranking]:
        differences = subjects.differences(batch).moments()
        return [t_ranking(each.mean, np.sqrt(each.var / each.n), each.n - 1, batch.scale) for (each,) in differences]

    def permuted_values(self, values: Floats, paired: bool) -> Floats | None:
        return values if self.centre == "mean" and (paired or not self.welch) else None

    def _contrast(self, case: Moments, control: Moments, scale: str) -> Ranking:
        if not self.welch:
            return t_ranking(*pooled_difference(case, control), case.n + control.n - 2, scale)
        a, b = case.var / case.n, control.var / control.n
        df = (a + b) ** 2 / (a**2 / (case.n - 1) + b**2 / (control.n - 1))
        return t_ranking(case.mean - control.mean, np.sqrt(a + b), df, scale)


def t_ranking(difference: Floats, error: Floats, df: Floats, scale: str) -> Ranking:
    t = difference / error

    def p() -> Floats:
        from scipy.special import stdtr

        # With no variance at all there is no test, however far apart the means are.
        return np.where(error > 0, 2 * stdtr(df, -np.abs(t)), np.nan)

    return Ranking(t, p).with_effect(difference, error, scale)
