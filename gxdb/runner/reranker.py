"""Ranks again on parts of one resample's training samples, for the selectors that resample."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from gxdb import parallel
from gxdb.miners import Candidates, Miner, Ranker, Validator
from gxdb.miners.core.batch import BATCH_SIZE, Batch
from gxdb.miners.core.cohort import LEFT_OUT
from gxdb.runner import contrasts
from gxdb.runner.folds import draw_folds

Outcome = TypeVar("Outcome")


class InnerReranker:
    def __init__(self, selector: Miner, outer: Batch, ranker: Ranker) -> None:
        self.train = outer.training(0, selector)
        self._outer, self._ranker = outer, ranker

    def rerank(self, validator: Validator, use: Callable[[Candidates], Outcome]) -> list[Outcome]:
        outer, rows = self._outer, np.flatnonzero(self._outer.classes[0] != LEFT_OUT)
        folds = draw_folds(validator, outer.cohort.take(rows), self.train.rng)
        classes = np.repeat(outer.classes, len(folds), axis=0)
        classes[:, rows] = np.where(folds.held_out, LEFT_OUT, classes[:, rows])
        inner = Batch(outer.matrix, outer.cohort, classes, [(*outer.seeds[0], fold) for fold in range(len(folds))])

        def some(span: slice) -> list[Outcome]:
            batch = inner.take(span)
            by_case = [rankings for _, rankings in contrasts.rank(self._ranker, batch, batch, tests_hold=False)]
            return [
                use(Candidates(outer.matrix.features, each, None, lambda _: None))
                for each in zip(*by_case, strict=True)
            ]

        return [
            outcome for outcomes in parallel.each(some, parallel.spans(len(folds), BATCH_SIZE)) for outcome in outcomes
        ]
