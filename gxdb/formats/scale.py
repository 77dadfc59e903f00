"""Telling a matrix's scale from its values."""

import numpy as np

from gxdb.dataset import Floats

LARGEST_LOG = 40
"""No instrument spans 2^40."""
RATIO_SKEW = 3
"""Logs are roughly symmetric, while ratios and intensities have a long right tail."""


def guess_scale(values: Floats) -> str:
    step = max(values.size // 200_000, 1) | 1  # odd, so that it does not keep landing on the same features
    some = values.ravel()[::step]
    some = some[np.isfinite(some)]
    if not len(some):
        return "linear"
    if some.min() == 0 and (some == np.rint(some)).all():
        return "counts"
    if np.abs(some).max() > LARGEST_LOG:
        return "linear"
    centred = some - some.mean()
    is_skewed = np.mean(centred**3) > RATIO_SKEW * np.mean(centred**2) ** 1.5
    return "linear" if some.min() > 0 and is_skewed else "log2"
