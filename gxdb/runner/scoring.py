"""Gathers the fits of a run into predictions, metrics and selection frequencies."""

from collections.abc import Sequence

import numpy as np

from gxdb.dataset import FeatureSet, Floats, Ints
from gxdb.miners import Calls
from gxdb.runner.fit import Fit
from gxdb.runner.folds import Folds
from gxdb.runner.intervals import Estimate
from gxdb.runner.metrics import Metric, Scored, adjusted_rand, classification_metrics
from gxdb.runner.result import Predictions, Result


def add_final_calls(result: Result, rows: Ints, calls: Calls) -> None:
    for stage in ("test", "new"):
        chosen = result.roles.role[rows] == stage
        if chosen.any():
            _add(result, Predictions(stage, rows[chosen], Calls(calls.predicted[chosen], calls.scores[chosen])))


def add_validation(result: Result, folds: Folds, fits: list[Fit], selections: Sequence[FeatureSet | None]) -> None:
    training = np.flatnonzero(result.roles.role == "train")
    if empty := sum(fit.features is not None and not len(fit.features) for fit in fits):
        result.notes.append(
            f"{empty} of {len(fits)} folds selected no feature; any calls that they owed count as wrong."
        )
    if result.selection is not None:
        result.fold_shares = _fold_shares(result.selection, selections)
    if result.recipe.ends_in == "predict":
        fold_of, held_out = np.nonzero(folds.held_out)
        calls = Calls.joined([fit.calls for fit in fits if fit.calls])
        _add(result, Predictions("validation", training[held_out], calls, fold_of))
    elif result.recipe.clusters_samples:
        classes = result.roles.cohort.classes[training]
        agreement = np.array(
            [
                adjusted_rand(fit.clustering.clusters, classes[~held_out]) if fit.clustering else 0
                for fit, held_out in zip(fits, folds.held_out, strict=True)
            ]
        )
        for name, value in (("adjusted_rand", agreement.mean()), ("recovery", np.mean(agreement == 1))):
            result.metrics.append(("validation", Metric(name, None, Estimate(float(value)))))


def _add(result: Result, predictions: Predictions) -> None:
    result.predictions.append(predictions)
    cohort, rows, calls = result.roles.cohort, predictions.rows, predictions.calls
    codes = {name: code for code, name in enumerate(cohort.class_names)}
    actual = np.array([codes.get(name, -1) for name in result.roles.actual])[rows]
    known = actual >= 0
    if known.any():
        folds = np.zeros(len(rows), dtype=int) if predictions.folds is None else predictions.folds
        known_calls = Calls(calls.predicted[known], calls.scores[known])
        scored = Scored(known_calls, actual[known], cohort.subjects[rows][known], folds[known])
        metrics = classification_metrics(scored, cohort.class_names, cohort.case)
        result.metrics += [(predictions.stage, metric) for metric in metrics]


def _fold_shares(final: FeatureSet, selections: Sequence[FeatureSet | None]) -> tuple[FeatureSet, Floats]:
    source = final.source
    # Every fold derives features of its own. They count as the final fit's where the name is the same.
    position_of = {name: position for position, name in enumerate(source.names)} if source.derived else {}
    counts = np.zeros(len(source))
    for chosen in selections:
        if chosen is not None and chosen.source is source:
            counts[chosen.positions] += 1
        elif chosen is not None:
            counts[[position_of[name] for name in chosen.names if name in position_of]] += 1
    positions = np.flatnonzero(counts)
    return FeatureSet(source, positions), counts[positions] / len(selections)
