"""Batches whose rows are subjects, so that a test counts subjects and not samples.

Folds keep a subject's samples together, so these rows are worked out once and serve every resample.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from gxdb.dataset import Floats
from gxdb.miners.core.batch import Batch
from gxdb.miners.core.cohort import LEFT_OUT
from gxdb.miners.core.matrix import Matrix


def averaged(batch: Batch) -> Batch:
    """One row for each subject and class: the mean of its replicates."""
    if not batch.cohort.has_repeats:
        return batch
    groups = [rows for subject in batch.cohort.by_subject for rows in subject.values()]
    if all(len(rows) == 1 for rows in groups):
        return batch
    return _merged(batch, "averaged", groups, _mean_of_present)


def differences(batch: Batch) -> Batch:
    """Case minus control for each subject found in both, as one class. The batch has been averaged."""
    pairs = [subject[1] + subject[0] for subject in batch.cohort.by_subject if len(subject) == 2]
    return _merged(batch, "differences", pairs, lambda pair: pair[0] - pair[1]).pooled()


def unpaired(batch: Batch) -> Batch:
    """The batch without the subjects that are found in several classes."""
    single = np.zeros(len(batch.cohort), dtype=bool)
    for subject in batch.cohort.by_subject:
        if len(subject) == 1:
            single[next(iter(subject.values()))] = True
    return replace(batch, classes=np.where(single, batch.classes, LEFT_OUT))


def subject_means(batch: Batch) -> Batch:
    """Each subject's mean over its classes. Subjects found in the same classes form one class."""
    subjects = batch.cohort.by_subject
    groups = [[row for rows in subject.values() for row in rows] for subject in subjects]
    merged = _merged(batch, "means", groups, lambda rows: rows.mean(axis=0))
    found_in = [tuple(sorted(subject)) for subject in subjects]
    kinds = sorted(set(found_in))
    codes = np.array([kinds.index(classes) for classes in found_in])
    cohort = replace(merged.cohort, classes=codes, class_names=tuple(map(str, kinds)), case=None)
    return replace(merged, cohort=cohort, classes=np.where(merged.classes == LEFT_OUT, LEFT_OUT, codes))


def _merged(batch: Batch, name: str, groups: Sequence[list[int]], merge: Callable[[Floats], Floats]) -> Batch:
    """A batch with one row for each group of rows, labelled as the group's first."""
    source = batch.matrix

    def compute() -> Matrix:
        values = np.empty((len(groups), len(source.features)))
        for index, rows in enumerate(groups):
            values[index] = merge(source.values[rows])
        return Matrix(values, source.features, source.scale)

    matrix = source.shared((name, *map(tuple, groups)), compute)
    firsts = np.array([rows[0] for rows in groups])
    return replace(batch, matrix=matrix, cohort=batch.cohort.take(firsts), classes=batch.classes[:, firsts])


def _mean_of_present(rows: Floats) -> Floats:
    # Around the smallest value, so that equal replicates average to exactly that value.
    lowest = np.fmin.reduce(rows)
    return lowest + np.nansum(rows - lowest, axis=0) / np.isfinite(rows).sum(axis=0)
