"""Turning values into levels."""

from typing import Literal

import numpy as np
from pydantic import Field

from gxdb.dataset import Floats
from gxdb.miners.core.levels import MAX_LEVEL
from gxdb.miners.core.miner import State
from gxdb.miners.core.samples import Samples, Training
from gxdb.miners.transform.base import Transform


class Discretize(Transform):
    """Replace each value by the number of its interval, from 0, with each gene's intervals set on the training samples.

    A value on a boundary goes up, one beyond the training range joins the nearest interval, and a constant gene is 0.
    """

    name = "discretize"
    takes_missing = True

    levels: int = Field(2, ge=2, le=MAX_LEVEL)
    """The number of intervals."""
    by: Literal["width", "frequency"] = "width"
    """Intervals of equal width, or with equal numbers of training samples."""

    def fit(self, train: Training) -> State:
        values, shares = train.values, np.arange(1, self.levels)[:, None] / self.levels
        lowest, highest = np.fmin.reduce(values), np.fmax.reduce(values)
        if self.by == "width":
            cuts = lowest + shares * (highest - lowest)
        else:
            # numpy's nanquantile loops over the genes in Python.
            ordered, places = np.sort(values, axis=0), shares * np.maximum(np.isfinite(values).sum(axis=0) - 1, 0)
            below, above = (
                np.take_along_axis(ordered, side(places).astype(int), axis=0) for side in (np.floor, np.ceil)
            )
            cuts = below + (places % 1) * (above - below)
        # A cut at the lowest value would leave the interval below it empty.
        return {"cuts": np.where(highest > lowest, np.maximum(cuts, np.nextafter(lowest, np.inf)), np.inf)}

    def apply(self, state: State, samples: Samples) -> Floats:
        levels = samples.values * 0  # keeps the missing values
        for cuts in state["cuts"]:
            levels += samples.values >= cuts
        return levels
