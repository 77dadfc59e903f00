"""Patterns that tell a class from the others."""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import numpy as np
from pydantic import Field

from gxdb import parallel
from gxdb.dataset import Bools, Floats, Ints, averaged_by
from gxdb.miners.core.ordering import count_reaching, rounded
from gxdb.miners.core.samples import Training
from gxdb.miners.pattern.base import PatternMiner, Patterns
from gxdb.miners.pattern.itemsets import in_order
from gxdb.miners.pattern.search import Search
from gxdb.miners.pattern.transactions import Discretising, bitsets, count_of, items_of


class Subjects(NamedTuple):
    """The transactions of a test: one for each subject and class, from the mean of its replicates."""

    of_sample: Ints
    classes: Ints
    limits: Floats
    holds: Bools


class ClassPatterns(NamedTuple):
    """One class's itemsets, the smallest p first."""

    members: Ints
    sizes: Ints
    hits: Ints
    counts: Ints
    p: Floats
    searched: float


class Contrasting(Discretising):
    uses_classes: ClassVar[bool] = True

    top: int = Field(20, ge=1, le=100_000)
    """How many patterns to find for each class."""
    size: int = Field(2, ge=1, le=6)
    """The most items in a pattern."""
    support: float = Field(0.1, gt=0, le=1)
    """The smallest share of all subjects that must hold a pattern."""

    def subjects(self, train: Training) -> Subjects:
        _, first, of_sample = np.unique(
            train.subjects * len(train.class_names) + train.classes, return_index=True, return_inverse=True
        )
        values = averaged_by(train.values.T, of_sample).T
        limits = self.limits(values)
        return Subjects(of_sample, train.classes[first], limits, self.holds(values, limits))

    def best_patterns(self, subjects: Subjects, cases: Sequence[int]) -> list[ClassPatterns]:
        least = count_reaching(self.support, len(subjects.classes))

        def find(case: int) -> ClassPatterns:
            is_case = subjects.classes == case
            p = fisher_table(int(is_case.sum()), int((~is_case).sum()))
            levels = np.unique(-rounded(p), return_inverse=True)[1].reshape(p.shape)
            search = Search(subjects.holds, least, self.top, self.size, cases=is_case, table=levels)
            found = search.itemsets()
            hits = count_of(found.covers & bitsets(is_case[None]))
            order = np.lexsort((found.sizes, -levels[hits, found.counts - hits]))
            hits, counts = hits[order], found.counts[order]
            return ClassPatterns(
                *in_order(found.members, found.sizes, order), hits, counts, p[hits, counts - hits], search.searched
            )

        return parallel.each(find, cases)


class Discriminative(Contrasting, PatternMiner):
    """Rules from gene levels to a class: for each class, the itemsets with the smallest one-sided Fisher p.

    A longer itemset counts only if it beats both the one that it extends and the item that it adds. Branches that
    can't reach the best p-values are pruned. `adjusted_p` is Bonferroni's, for every itemset of enough support in every
    class, searched or pruned, so it holds the family-wise error. Replicates of a subject are averaged.
    """

    name = "discriminative"

    def mine(self, train: Training) -> Patterns:
        subjects, codes = self.subjects(train), np.arange(len(train.class_names))
        found = self.best_patterns(subjects, codes.tolist())
        members, sizes, hits, counts, p = (np.concatenate([each[field] for each in found]) for field in range(5))
        cases = np.repeat(codes, [len(each.p) for each in found])
        members = np.insert(members, np.cumsum(sizes), len(subjects.holds) + cases)
        searched = sum(each.searched for each in found)
        train.note(f"discriminative corrects for {searched:,.0f} tests.")
        return Patterns(
            items_of(train.width, train.class_names),
            np.concatenate([subjects.holds[:, subjects.of_sample], train.classes == codes[:, None]]),
            members,
            sizes + 1,
            support=hits / len(subjects.classes),
            is_consequent=members >= len(subjects.holds),
            confidence=hits / counts,
            lift=hits / counts / (np.bincount(subjects.classes) / len(subjects.classes))[cases],
            p=p,
            adjusted_p=np.minimum(p * searched, 1),
        )


def fisher_table(cases: int, others: int) -> Floats:
    """By the cases and the others that hold a pattern: the chance of at least so many cases among so many holders."""
    from scipy.special import gammaln

    def log_ways(n: int, k: Ints) -> Floats:
        return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)

    hits, misses = np.ogrid[: cases + 1, : others + 1]
    p = np.exp(log_ways(cases, hits) + log_ways(others, misses) - log_ways(cases + others, hits + misses))
    for row in range(cases - 1, -1, -1):
        p[row, 1:] += p[row + 1, :-1]
    return np.minimum(p, 1)
