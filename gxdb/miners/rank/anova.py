"""The analysis of variance, for any number of classes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from gxdb.dataset import Floats
from gxdb.miners.core import subjects
from gxdb.miners.core.batch import Batch
from gxdb.miners.core.moments import Moments, merged
from gxdb.miners.rank.base import Ranker
from gxdb.miners.rank.pairing import SMALLEST_P
from gxdb.miners.rank.ranking import Ranking


@dataclass(frozen=True, eq=False)
class Anova:
    """Sums of squares between and within the classes, with their degrees of freedom."""

    between: Floats
    within: Floats
    df_between: Floats
    df_within: Floats

    @property
    def f(self) -> Floats:
        defined = (self.df_between > 0) & (self.df_within > 0)
        return self.between / self.within * np.where(defined, self.df_within / self.df_between, np.nan)

    def p(self) -> Floats:
        from scipy.special import fdtrc

        return np.where(self.within > 0, fdtrc(self.df_between, self.df_within, self.f), np.nan)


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
        blocked = batch.each(lambda resample: _blocked(batch, resample))
        between = map(one_way, subjects.subject_means(batch).moments())
        return [_joint(tests) for tests in zip(blocked, between, strict=True)]


def one_way(classes: Sequence[Moments]) -> Anova:
    whole, between = merged(classes)
    within, present = (
        reduce(np.add, [each.ss for each in classes]),
        reduce(np.add, [(each.n > 0) * 1.0 for each in classes]),
    )
    return Anova(between, within, present - 1, whole.n - present)


def _blocked(batch: Batch, resample: int) -> Anova:
    """The classes' effect within subjects, from the normal equations with the subjects' effects swept out."""
    class_count, width = len(batch.cohort.class_names), len(batch.features(resample))
    patterns = 1 if batch.matrix.complete else width  # of missing values
    information, df = np.zeros((patterns, class_count, class_count)), np.zeros(patterns)
    totals, squares = np.zeros((width, class_count)), np.zeros(width)
    for subject in batch.cohort.by_subject:
        rows = np.concatenate(list(subject.values()))
        codes = batch.classes[resample, rows]
        if len(rows) < 2 or codes[0] < 0:
            continue
        values = batch.matrix.cut(rows, batch.columns(resample))
        seen = ~np.isnan(values[:, :patterns])
        count = np.maximum(seen.sum(axis=0), 1)
        values = values - np.fmin.reduce(values)
        centred = np.nan_to_num(values - np.nansum(values, axis=0) / count)
        totals[:, codes] += centred.T
        squares += (centred**2).sum(axis=0)
        df += count - 1
        information[:, codes, codes] += seen.T
        information[:, codes[:, None], codes] -= seen.T[:, :, None] * (seen / count).T[:, None, :]
    weights, axes = np.linalg.eigh(information)
    estimable = weights > 1e-9
    between = ((totals[:, None, :] @ axes)[:, 0] ** 2 / np.where(estimable, weights, np.inf)).sum(axis=1)
    within = np.where(squares - between > 1e-13 * squares, squares - between, 0)
    rank = estimable.sum(axis=1) * 1.0
    return Anova(between, within, rank, df - rank)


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
