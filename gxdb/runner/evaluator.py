"""Scores a wrapper's candidate sets with the rest of the recipe, on one resample's training samples."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from gxdb import parallel
from gxdb.dataset import Floats, Ints
from gxdb.miners import Calls, KFold, Miner, Predictor, WrapperSelector
from gxdb.miners.core.batch import Batch
from gxdb.miners.core.cohort import LEFT_OUT
from gxdb.runner.folds import draw_folds, subjects_per_class

INNER_FOLDS = 5

Predict = Callable[[Batch, Sequence[Ints], Sequence[tuple[int, Miner]]], list[Calls]]


class InnerEvaluator:
    def __init__(
        self, wrapper: WrapperSelector, outer: Batch, later: Sequence[tuple[int, Miner]], predict: Predict
    ) -> None:
        self.train = outer.training(0, wrapper)
        batch = outer.take_samples(np.flatnonzero(outer.classes[0] != LEFT_OUT))
        cohort = replace(batch.cohort, classes=batch.classes[0])
        self._steps = [(number, step) for number, step in later if step.kind in ("transform", "predict")]
        self._predict = predict
        predictor = self._steps[-1][1]
        assert isinstance(predictor, Predictor)
        self._targets: Sequence[Ints]
        if wrapper.by == "training" or (wrapper.by == "auto" and not predictor.fits_anything):
            classes, self._targets = batch.classes, [np.arange(len(cohort))]
        else:
            k = min(INNER_FOLDS, int(subjects_per_class(cohort).max()))
            folds = draw_folds(KFold(k=k, repeats=1), cohort, self.train.rng)
            classes, self._targets = folds.classes(cohort), folds.rows()
        seeds = [(*batch.seeds[0], inner) for inner in range(len(classes))]
        self._batch = Batch(batch.matrix, cohort, classes, seeds)
        self._actual = cohort.classes[np.concatenate(self._targets)]

    def accuracies(self, sets: Sequence[Ints]) -> Floats:
        return np.array(parallel.each(self._accuracy, sets))

    def _accuracy(self, indices: Ints) -> float:
        if not len(indices):
            return 0
        batch = replace(self._batch, matrix=self._batch.matrix.take(columns=np.sort(indices)))
        calls = Calls.joined(self._predict(batch, self._targets, self._steps))
        return float(np.mean(calls.predicted == self._actual))
