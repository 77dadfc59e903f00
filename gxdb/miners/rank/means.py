"""Rankers that compare two class means."""

import numpy as np

from gxdb.dataset import Floats
from gxdb.miners.core.batch import Batch
from gxdb.miners.core.moments import Moments
from gxdb.miners.rank.base import TwoClassRanker
from gxdb.miners.rank.pairing import TwoClassTest
from gxdb.miners.rank.ranking import Ranking, Scores


class SignalToNoise(TwoClassRanker):
    """Difference of the class means over the sum of their standard deviations (Golub 1999).

    The formula is recalled: MineGene's description has lost it. The deviations use n - 1.
    """

    name = "snr"

    def contrast(self, case: Moments, control: Moments) -> Scores:
        return (case.mean - control.mean) / (case.sd + control.sd)


class TTest(TwoClassTest):
    """Student's t, with two-sided p-values. Subjects found in both classes are paired."""

    name = "t"

    welch: bool = False
    """Give each class its own variance instead of pooling them."""

    @property
    def reads_values(self) -> bool:
        return False

    def unpaired(self, batch: Batch) -> list[Ranking]:
        return [self._contrast(case, control) for control, case in batch.moments()]

    def paired(self, differences: Batch) -> list[Ranking]:
        return [t_ranking(each.mean, np.sqrt(each.var / each.n), each.n - 1) for (each,) in differences.moments()]

    def _contrast(self, case: Moments, control: Moments) -> Ranking:
        if self.welch:
            a, b = case.var / case.n, control.var / control.n
            variance, df = a + b, (a + b) ** 2 / (a**2 / (case.n - 1) + b**2 / (control.n - 1))
        else:
            df = case.n + control.n - 2
            variance = (case.ss + control.ss) * ((1 / case.n + 1 / control.n) / df)
        return t_ranking(case.mean - control.mean, np.sqrt(variance), df)


def t_ranking(difference: Floats, error: Floats, df: Floats) -> Ranking:
    t = difference / error

    def p() -> Floats:
        from scipy.special import stdtr

        # With no variance at all there is no test, however far apart the means are.
        return np.where(error > 0, 2 * stdtr(df, -np.abs(t)), np.nan)

    return Ranking(t, p)
