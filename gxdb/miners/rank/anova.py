"""The analysis of variance, for any number of classes."""

from collections.abc import Sequence

import numpy as np

from gxdb.dataset import Floats
from gxdb.miners.core import subjects
from gxdb.miners.core.batch import Batch
from gxdb.miners.core.linear_model import Anova, adjusted, one_way
from gxdb.miners.rank.base import Ranker
from gxdb.miners.rank.pairing import SMALLEST_P
from gxdb.miners.rank.ranking import Ranking


class FTest(Ranker):
    """The one-way ANOVA F over all classes, with p-values.

    Subjects found in several classes are blocks. If the subjects differ in the classes that they are found in,
    their means are compared as well, and the score is the two tests' joint chi-square per degree of freedom.
    """

    name = "f"
    takes_missing = True

    @property
    def reads_values(self) -> bool:
        return False

    def rank_batch(self, batch: Batch) -> list[Ranking]:
        if not batch.cohort.is_paired:
            return [_joint([one_way(moments)]) for moments in batch.moments()]
        batch.notes.append("f treats each subject that is found in several classes as a block.")
        blocked = batch.each(lambda resample: self._blocked(batch, resample))
        between = map(one_way, subjects.subject_means(batch).moments())
        return [_joint(tests) for tests in zip(blocked, between, strict=True)]

    def permuted_values(self, values: Floats, paired: bool) -> Floats | None:
        return values

    def _blocked(self, batch: Batch, resample: int) -> Anova:
        train = batch.training(resample, self)
        return adjusted(train.values, train.classes, train.subjects)


class BetweenOverWithin(Ranker):
    """BSS/WSS: the sum of squares between the classes over that within them (Dudoit 2002). The formula is recalled."""

    name = "bss-wss"
    takes_missing = True

    @property
    def reads_values(self) -> bool:
        return False

    def rank_batch(self, batch: Batch) -> list[Ranking]:
        return [
            Ranking(np.where(each.df_between > 0, each.between / each.within, np.nan))
            for each in map(one_way, batch.moments())
        ]


def _joint(tests: Sequence[Anova]) -> Ranking:
    """One ranking from independent tests: each p-value becomes a chi-square, and these add up."""
    from scipy.special import chdtrc, chdtri

    possible = [test for test in tests if ((test.df_between > 0) & (test.df_within > 0)).any()] or tests[:1]
    if len(possible) == 1:
        return Ranking(possible[0].f, possible[0].p)
    parts = [chdtri(test.df_between, np.maximum(test.p(), SMALLEST_P)) for test in possible]
    chi_square = np.nansum(parts, axis=0)
    df = np.sum([test.df_between * ~np.isnan(part) for test, part in zip(possible, parts, strict=True)], axis=0)
    return Ranking(chi_square / df, lambda: np.where(df > 0, chdtrc(df, chi_square), np.nan))
