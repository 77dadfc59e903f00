"""ROC curves, drawn within folds and then averaged, so that the area under one is the run's AUC."""

import numpy as np

from gxdb.dataset import Bools, Floats, Ints
from gxdb.miners import Curve


def mean_roc(positive: Bools, scores: Floats, folds: Ints) -> Curve:
    """True against false positive rate. Every fold holds both sides, and folds come one after another."""
    bounds = np.flatnonzero(np.diff(folds)) + 1
    curves = [_roc(*fold) for fold in zip(np.split(positive, bounds), np.split(scores, bounds), strict=True)]
    grid = np.unique(np.concatenate([x for x, _ in curves]))
    # A curve can rise straight up, so each place has a height on arriving and another on leaving.
    arriving = np.mean([np.interp(-grid, -x[::-1], y[::-1]) for x, y in curves], axis=0)
    leaving = np.mean([np.interp(grid, x, y) for x, y in curves], axis=0)
    points = np.column_stack([np.repeat(grid, 2), np.column_stack([arriving, leaving]).ravel()])
    x, y = points[np.any(np.diff(points.round(12), axis=0, prepend=-1) != 0, axis=1)].T
    return Curve("roc", x, y)


def _roc(positive: Bools, scores: Floats) -> tuple[Floats, Floats]:
    order = np.argsort(-scores)
    ends = np.append(scores[order][1:] != scores[order][:-1], True)
    false, true = (np.append(0, np.cumsum(side[order])[ends]) for side in (~positive, positive))
    return false / false[-1], true / true[-1]
