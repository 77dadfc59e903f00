"""How good the calls were."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gxdb.dataset import Bools, Floats, Ints
from gxdb.miners import NO_CALL, Calls
from gxdb.runner.intervals import (
    Estimate,
    auc_interval,
    mean_of_dependent,
    mean_of_independent,
    proportion,
)


class Metric(NamedTuple):
    name: str
    class_name: str | None
    estimate: Estimate


@dataclass(frozen=True, eq=False)
class Scored:
    """Calls on samples whose class is known. Every array has one entry for each call."""

    calls: Calls
    actual: Ints
    subjects: Ints
    folds: Ints
    """Equal for calls that came from one fit."""


def classification_metrics(scored: Scored, class_names: tuple[str, ...], case: int | None) -> Iterator[Metric]:
    """No call is wrong throughout: it is neither a true positive nor a true negative."""
    actual, predicted, subjects = scored.actual, scored.calls.predicted, scored.subjects
    right, called = predicted == actual, predicted != NO_CALL
    present = np.unique(actual).tolist()

    def among(rows: Bools, hits: Bools) -> Estimate:
        return proportion(hits[rows], subjects[rows])

    sensitivity = {code: among(actual == code, right) for code in present}
    specificity = {code: among(actual != code, called & (predicted != code)) for code in present}
    # F is 2J / (1 + J), where J is the share of hits among samples that are in the class or are called so.
    overlap = {code: among((actual == code) | (predicted == code), right) for code in present}
    f_measure = {code: Estimate(*(2 * j / (1 + j) for j in shares)) for code, shares in overlap.items()}

    yield Metric("accuracy", None, proportion(right, subjects))
    yield Metric("balanced_accuracy", None, mean_of_independent(list(sensitivity.values())))
    aucs = [
        auc
        for code in ([case] if len(class_names) == 2 else present)
        if code is not None and (auc := _auc(scored, code))
    ]
    if aucs:
        yield Metric("auc", None, mean_of_dependent(aucs))
    yield Metric("macro_f_measure", None, mean_of_dependent(list(f_measure.values())))
    yield Metric("no_call_rate", None, proportion(~called, subjects))
    for name, by_class in (("sensitivity", sensitivity), ("specificity", specificity), ("f_measure", f_measure)):
        for code, estimate in by_class.items():
            yield Metric(name, class_names[code], estimate)


def _auc(scored: Scored, code: int) -> Estimate | None:
    """One class against the rest, within each fold that holds both, averaged. Scores of different fits never meet."""
    positive, folds = scored.actual == code, scored.folds
    cases, controls = np.bincount(folds, positive), np.bincount(folds, ~positive)
    mixed = (cases > 0) & (controls > 0)
    fold_and_subject = folds * (scored.subjects.max() + 1) + scored.subjects
    # Leaving one subject out gives no AUC, even where that subject has both classes.
    if not mixed.any() or len(np.unique(fold_and_subject)) == len(np.unique(folds)):
        return None
    scores = scored.calls.scores[:, code]
    # A sample that got no score ranks on the wrong side of all others.
    ranks = _ranks_within(folds, np.where(np.isnan(scores), np.where(positive, -np.inf, np.inf), scores))
    wins = np.bincount(folds, ranks * positive) - cases * (cases + 1) / 2
    auc = float(np.mean(wins[mixed] / (cases * controls)[mixed]))

    sides = [side & mixed[folds] for side in (positive, ~positive)]
    per_fold = [len(np.unique(fold_and_subject[side])) / mixed.sum() for side in sides]
    disjoint_folds = min(
        len(np.unique(scored.subjects[side])) / size for side, size in zip(sides, per_fold, strict=True)
    )
    return auc_interval(auc, per_fold[0], per_fold[1], disjoint_folds)


def _ranks_within(groups: Ints, scores: Floats) -> Floats:
    """Mid-ranks from 1 inside each group."""
    levels = np.unique(scores, return_inverse=True)[1]
    keys = groups * len(scores) + levels
    ordered = np.sort(keys)
    below, through = np.searchsorted(ordered, keys), np.searchsorted(ordered, keys, side="right")
    return (below + through + 1) / 2 - np.searchsorted(ordered, groups * len(scores))


def adjusted_rand(clusters: Ints, classes: Ints) -> float:
    """Agreement of two partitions: 1 when they are the same, and about 0 by chance."""

    def pairs(*columns: Ints) -> float:
        sizes = np.unique(columns, axis=1, return_counts=True)[1]
        return float(sizes @ (sizes - 1)) / 2

    first, second = pairs(clusters), pairs(classes)
    expected = first * second / (len(classes) * (len(classes) - 1) / 2)
    best = (first + second) / 2
    return 1 if best == expected else (pairs(clusters, classes) - expected) / (best - expected)
