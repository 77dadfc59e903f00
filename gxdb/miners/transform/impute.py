"""Filling in missing values."""

import numpy as np

from gxdb.dataset import Floats
from gxdb.miners.core.miner import State
from gxdb.miners.core.samples import Samples, Training
from gxdb.miners.transform.base import Transform


class Impute(Transform):
    """Replace a missing value by its gene's mean over the training samples, whatever their class.

    A gene with no training value at all becomes a constant, so it ranks last and sways no prediction.
    """

    name = "impute"
    takes_missing = True

    def fit(self, train: Training) -> State:
        return {"mean": train.moments().mean}

    def apply(self, state: State, samples: Samples) -> Floats:
        values = np.where(np.isnan(samples.values), state["mean"], samples.values)
        values[:, np.isnan(state["mean"])] = 1  # any constant would do, and this one has a logarithm
        return values

    def scale_after(self, scale: str) -> str:
        return scale
