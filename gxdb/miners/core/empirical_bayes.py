"""Shrinking the genes' variances towards what all genes suggest (Smyth 2004)."""

from typing import NamedTuple

import numpy as np

from gxdb.dataset import Floats


class Shrunken(NamedTuple):
    variance: Floats
    df: Floats
    prior_df: float
    prior_variance: Floats


def shrink(ss: Floats, df: Floats, levels: Floats | None = None) -> Shrunken:
    """Fit a scaled F distribution to the variances by the moments of their logs. With the genes' mean `levels`, the
    prior variance follows a spline through them."""
    from scipy.special import digamma, polygamma

    df = np.broadcast_to(df, ss.shape)
    usable = df > 0
    variances = ss[usable] / df[usable]
    if len(variances) < 2:
        return Shrunken(ss / df, df, 0, np.full(len(ss), np.nan))
    variances = np.maximum(variances, 1e-5 * (np.median(variances) or 1))  # zero has no logarithm
    halves, which = np.unique(df[usable] / 2, return_inverse=True)
    logs = np.log(variances) - (digamma(halves) - np.log(halves))[which]
    basis = np.ones((len(ss), 1)) if levels is None else _natural_spline(levels, levels[usable])
    weights, _, rank, _ = np.linalg.lstsq(basis[usable], logs)
    expected = basis @ weights
    excess = np.sum((logs - expected[usable]) ** 2) / (len(logs) - rank) - polygamma(1, halves)[which].mean()
    if excess > 0:
        prior_df = 2 * _inverse_trigamma(excess)
        prior = np.exp(expected + digamma(prior_df / 2) - np.log(prior_df / 2))
        variance = (np.where(usable, ss, 0) + prior_df * prior) / (np.maximum(df, 0) + prior_df)
    else:  # the variances differ no more than chance would make them
        prior_df = np.inf
        variance = prior = np.exp(expected) if rank > 1 else np.full(len(ss), variances.mean())
    return Shrunken(variance, np.minimum(df + prior_df, df[usable].sum()), prior_df, prior)


def _inverse_trigamma(target: float) -> float:
    """Newton's method on the reciprocal, which is nearly straight."""
    from scipy.special import polygamma

    x = 0.5 + 1 / target
    for _ in range(60):
        value = polygamma(1, x)
        step = float(value * (1 - value / target) / polygamma(2, x))
        x += step
        if abs(step) < 1e-12 * x:
            break
    return x


def _natural_spline(x: Floats, fitted_on: Floats) -> Floats:
    """A basis of up to four columns, with knots at equally spaced quantiles."""
    size = min(1 + sum(len(fitted_on) >= needed for needed in (3, 6, 30)), len(np.unique(fitted_on)))
    knots = np.unique(np.quantile(fitted_on, np.linspace(0, 1, size)))
    if len(knots) < 2:
        return np.ones((len(x), 1))
    x, knots = ((each - knots[0]) / np.ptp(knots) for each in (x, knots))
    cubes = np.maximum(x[:, None] - knots, 0) ** 3
    slopes = (cubes[:, :-1] - cubes[:, -1:]) / (1 - knots[:-1])
    return np.column_stack([np.ones(len(x)), x, slopes[:, :-1] - slopes[:, -1:]])
