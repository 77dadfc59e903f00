"""The mean, median or trimmed mean as a class's centre, as GEDA offers them."""

from dataclasses import replace
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from gxdb.miners.core.batch import Batch
from gxdb.miners.core.miner import Miner
from gxdb.miners.core.moments import Moments


class Centred(Miner):
    centre: Literal["mean", "median", "trimmed"] = "mean"
    """Each class's centre. Spreads stay those around the mean."""
    trim: float | None = Field(None, gt=0, lt=0.5)
    """The share of each tail that `trimmed` leaves out, by default 0.1."""

    @model_validator(mode="after")
    def _trims_only_if_trimmed(self) -> Self:
        if self.trim and self.centre != "trimmed":
            raise ValueError("A value of trim needs centre=trimmed")
        return self

    @property
    def reads_values(self) -> bool:
        return self.centre != "mean"

    def moments_batch(self, batch: Batch) -> list[list[Moments]]:
        """The batch's moments, with the centres in place of the means."""
        moments = batch.moments()
        if self.centre == "mean":
            return moments
        from gxdb.miners.kernels.order import trimmed_means

        ordered, trim = batch.matrix.sorted, 0.5 if self.centre == "median" else self.trim or 0.1

        def centred(resample: int) -> list[Moments]:
            classes, features = batch.for_kernel(resample)
            centres = np.empty((2, len(features)))
            trimmed_means(batch.matrix.values, ordered.order, ordered.present, classes, trim, features, centres)
            return [replace(each, mean=centre) for each, centre in zip(moments[resample], centres, strict=False)]

        return batch.each(centred)
