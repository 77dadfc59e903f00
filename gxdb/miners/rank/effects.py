"""Fold changes, which accompany every ranking of a case against a control."""

import numpy as np

from gxdb.dataset import Floats
from gxdb.miners.core import subjects
from gxdb.miners.core.batch import Batch
from gxdb.miners.core.matrix import LINEAR_SCALES, LOG2_UNITS


def log2_fold_changes(batch: Batch) -> list[Floats]:
    """Class 1 against class 0, for each resample, on a matrix whose scale is linear or logarithmic."""
    batch = subjects.averaged(batch)
    if batch.matrix.scale in LINEAR_SCALES:
        return [
            np.where((case.mean > 0) & (control.mean > 0), np.log2(case.mean / control.mean), np.nan)
            for control, case in batch.moments()
        ]
    unit = LOG2_UNITS[batch.matrix.scale]
    if not batch.cohort.is_paired:
        return [(case.mean - control.mean) * unit for control, case in batch.moments()]
    # Weighted as the paired tests weigh the two groups, so that the effect describes what was tested.
    effects = []
    within, between = subjects.differences(batch).moments(), subjects.unpaired(batch).moments()
    for (pairs,), (control, case) in zip(within, between, strict=True):
        a, b = pairs.n / 2, case.n * control.n / np.maximum(case.n + control.n, 1)
        effects.append(unit * np.nansum([a * pairs.mean, b * (case.mean - control.mean)], axis=0) / (a + b))
    return effects
