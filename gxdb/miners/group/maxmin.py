"""MineGene's grouping."""

import numpy as np

from gxdb.dataset import Ints
from gxdb.miners.group.base import Grouper
from gxdb.miners.rank.ranking import Ranking


class MaxMin(Grouper):
    """Start a new group wherever the gap to the next score exceeds the mean gap, for each sign separately.

    The mean gap is (largest - smallest) / (n - 1) over the n genes of that sign; this formula is recalled. Genes that
    score 0 join no group. Without a grouper, every gene is a group of its own.
    """

    name = "maxmin"

    def group(self, ranking: Ranking) -> Ints:
        groups = np.zeros(len(ranking.score), dtype=int)
        for sign in (1, -1):
            members = np.flatnonzero(sign * ranking.score > 0)
            if not len(members):
                continue
            # Infinite scores stand together, apart from all others, and do not count towards the mean gap.
            levels, level_of = np.unique(-np.abs(ranking.score[members]), return_inverse=True)
            finite = levels[np.isfinite(levels)]
            mean_gap = np.ptp(finite) / max(np.isfinite(ranking.score[members]).sum() - 1, 1) if len(finite) else 0
            groups[members] = sign * np.cumsum([1, *(np.diff(levels) > mean_gap * (1 + 1e-9))])[level_of]
        return groups
