"""A miner in a package of its own, which the tests install."""

import numpy as np

from gxdb.miners import Moments, Scores, TwoClassRanker


class MeanGap(TwoClassRanker):
    """The difference of the class means, in units of its median size over all genes."""

    name = "mean-gap"

    floor: float = 0
    """Added to the divisor."""

    def contrast(self, case: Moments, control: Moments) -> Scores:
        gap = case.mean - control.mean
        return gap / (np.nanmedian(np.abs(gap)) + self.floor)
