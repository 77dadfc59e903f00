"""Rankers that cut each gene into intervals."""

import numpy as np

from gxdb import parallel
from gxdb.miners.core.batch import Batch
from gxdb.miners.core.cohort import LEFT_OUT
from gxdb.miners.core.levels import two_intervals
from gxdb.miners.core.matrix import CHUNK
from gxdb.miners.rank.base import Ranker
from gxdb.miners.rank.ranking import Ranking


class Entropy(Ranker):
    """MineGene's entropy rank: cut each gene once, where information gain is highest, and see how the classes divide.

    The score is H_case L_control - H_control L_case, from the counts of high and low samples. With missing values it
    is scaled up to the whole classes. A value on the cut is high, the lowest of equal cuts wins, and a constant gene
    scores 0. Cuts are stored as the detail `cut`. The cutting follows the source; the score's formula is recalled.
    """

    name = "entropy"
    two_class = True
    takes_missing = True

    def rank_batch(self, batch: Batch) -> list[Ranking]:
        def rank(resample: int) -> Ranking:
            classes = batch.classes[resample]
            cut, advantage = two_intervals(batch.matrix, classes, batch.columns(resample))
            pairs = np.count_nonzero(classes == 0) * np.count_nonzero(classes == 1)
            return Ranking((advantage * pairs).round(9), details={"cut": cut})

        return batch.each(rank)


class InfoGain(Ranker):
    """Information gain in bits, after cutting each gene for as long as Fayyad and Irani's MDL test allows.

    A gene with no accepted cut scores 0. Each class's missing values are shared among the intervals by their size.
    It is checked against Weka's InfoGainAttributeEval.
    """

    name = "info-gain"
    takes_missing = True

    def rank_batch(self, batch: Batch) -> list[Ranking]:
        from gxdb.miners.kernels import cuts

        ordered, table = batch.matrix.sorted, cuts.entropy_table(len(batch.cohort))

        def rank(resample: int) -> Ranking:
            classes, features = batch.for_kernel(resample)
            sizes = np.bincount(classes[classes != LEFT_OUT])
            gains, promising = np.zeros(len(features)), np.arange(len(features))
            if len(sizes) == 2 and sizes.prod() < 10 * len(features):  # or else its table costs more than it saves
                promising = promising[
                    cuts.may_be_cut(ordered.order, ordered.distinct, ordered.present, classes, sizes, table, features)
                ]
            found = np.empty(len(promising))
            parallel.each(
                lambda span: cuts.information_gains(
                    ordered.order,
                    ordered.last,
                    ordered.present,
                    classes,
                    sizes,
                    table,
                    features[promising[span]],
                    found[span],
                ),
                parallel.spans(len(promising), 2 * CHUNK // len(classes)),
            )
            gains[promising] = found
            return Ranking(gains)

        return batch.each(rank)
