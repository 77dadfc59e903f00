"""Fold changes, which accompany every ranking of a case against a control."""

import numpy as np

from gxdb.dataset import Floats
from gxdb.miners.core import subjects
from gxdb.miners.core.batch import Batch
from gxdb.miners.core.matrix import LINEAR_SCALES, LOG2_UNITS
from gxdb.miners.core.moments import Moments
from gxdb.miners.rank.ranking import Effect


def fold_changes(batch: Batch) -> list[Effect]:
    """Class 1 against class 0, for each resample, on a matrix whose scale is linear or logarithmic."""
    batch = subjects.averaged(batch)
    if batch.matrix.scale in LINEAR_SCALES:
        return [_ratio(case, control) for control, case in batch.moments()]
    unit = LOG2_UNITS[batch.matrix.scale]
    if not batch.cohort.is_paired:
        return [
            Effect(*(unit * part for part in pooled_difference(case, control))) for control, case in batch.moments()
        ]
    effects = []
    within, between = subjects.differences(batch).moments(), subjects.unpaired(batch).moments()
    for (pairs,), (control, case) in zip(within, between, strict=True):
        parts = np.array([(pairs.mean, np.sqrt(pairs.var / pairs.n)), pooled_difference(case, control)])
        # Weighted as the paired tests weigh the two groups, so that the effect describes what was tested.
        weights = np.array(np.broadcast_arrays(pairs.n / 2, case.n * control.n / (case.n + control.n)))
        weights = np.where(np.isnan(parts[:, 1]), 0, weights)
        estimates, errors = np.nan_to_num(parts.transpose(1, 0, 2)) * (unit * weights / weights.sum(axis=0))
        effects.append(Effect(estimates.sum(axis=0), np.hypot(*errors)))
    return effects


def pooled_difference(case: Moments, control: Moments) -> tuple[Floats, Floats]:
    """The difference of the means, and its standard error if the classes share one variance."""
    variance = (case.ss + control.ss) * ((1 / case.n + 1 / control.n) / (case.n + control.n - 2))
    return case.mean - control.mean, np.sqrt(variance)


def _ratio(case: Moments, control: Moments) -> Effect:
    """The error is by the delta method."""
    defined = np.where((case.mean > 0) & (control.mean > 0), 1, np.nan)
    error = np.sqrt(sum(each.var / each.n / each.mean**2 for each in (case, control))) / np.log(2)
    return Effect(defined * np.log2(case.mean / control.mean), defined * error)
