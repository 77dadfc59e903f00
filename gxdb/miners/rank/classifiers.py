"""Rankers that ask a classifier."""

import numpy as np

from gxdb import parallel
from gxdb.dataset import Floats
from gxdb.miners.core.matrix import CHUNK
from gxdb.miners.core.samples import Training
from gxdb.miners.predict.forest import ForestOptions
from gxdb.miners.rank.base import Ranker
from gxdb.miners.rank.ranking import Scores


class OneGene(Ranker):
    """The leave-one-out accuracy of a classifier on that gene alone, which calls the class with the nearest mean.

    A sample whose value is missing, or equally near two classes, counts as wrong.
    """

    name = "one-gene"
    takes_missing = True

    def rank(self, train: Training) -> Scores:
        moments, values = train.class_moments(), train.values

        def accuracy(span: slice) -> Floats:
            right = np.zeros(span.stop - span.start)
            for code, own in enumerate(moments):
                members, n = values[train.classes == code, span], np.broadcast_to(own.n, own.mean.shape)[span]
                # Leaving a sample out moves its class's mean away from it by this factor.
                distance = np.abs(members - own.mean[span]) * (n / (n - 1) * (1 + 1e-9))
                is_right = ~np.isnan(distance)
                for other in moments:
                    if other is not own:
                        is_right &= ~(np.abs(members - other.mean[span]) <= distance)
                right += is_right.sum(axis=0)
            return right / len(train)

        return np.concatenate(parallel.each(accuracy, parallel.spans(train.width, CHUNK // len(train))))


class ForestImportance(ForestOptions, Ranker):
    """A gene's share of the decrease in Gini impurity in a random forest, averaged over the trees."""

    name = "forest-importance"

    def rank(self, train: Training) -> Scores:
        total = sum(tree.compute_feature_importances() for tree in self.grow(train))
        return total / np.sum(total)
