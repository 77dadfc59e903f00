"""Wilcoxon's rank-sum and signed-rank tests."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Literal

import numpy as np

from gxdb import parallel
from gxdb.dataset import Bools, Floats
from gxdb.miners.core import subjects
from gxdb.miners.core.batch import Batch
from gxdb.miners.core.matrix import CHUNK
from gxdb.miners.core.ordering import midranks
from gxdb.miners.rank.pairing import TwoClassTest
from gxdb.miners.rank.ranking import Ranking

EXACT_CLASS_SIZE = 8
EXACT_PAIRS = 50


class Wilcoxon(TwoClassTest):
    """Wilcoxon's rank-sum test, or the signed-rank test for subjects found in both classes.

    The score is z, corrected for ties. Without ties, p is exact when a class has at most 8 subjects or there are
    at most 50 pairs. Otherwise it comes from the normal curve, with a continuity correction for rank sums.
    """

    name = "wilcoxon"

    score: Literal["z", "confidence"] = "z"
    """`confidence` is MineGene's score: 1 - p, with the sign of z. Genes are ordered by |z| either way."""

    def rank_batch(self, batch: Batch) -> list[Ranking]:
        rankings = super().rank_batch(batch)
        if self.score == "z":
            return rankings
        p_values = [np.asarray(each.p_values()) for each in rankings]
        return [
            Ranking(np.sign(each.score) * (1 - p), p, strength=np.abs(each.score))
            for each, p in zip(rankings, p_values, strict=True)
        ]

    def unpaired(self, batch: Batch) -> list[Ranking]:
        from gxdb.miners.kernels.ranks import LANES

        return [
            ranking for lanes in parallel.spans(len(batch), LANES) for ranking in _rank_sum_tests(batch.take(lanes))
        ]

    def permuted_values(self, values: Floats, paired: bool) -> Floats | None:
        return None if paired else midranks(values.T)[0].T

    def paired(self, batch: Batch) -> list[Ranking]:
        differences = subjects.differences(batch)
        return differences.each(lambda resample: _signed_rank_test(differences.training(resample, self).values.T))


def _rank_sum_tests(batch: Batch) -> Iterator[Ranking]:
    from gxdb.miners.kernels import ranks as kernels

    ordered = batch.matrix.sorted
    width, samples = ordered.order.shape
    members = np.zeros((2, samples, kernels.LANES), dtype=np.int32 if samples < 2**16 else np.int64)
    members[:, :, : len(batch)] = [batch.classes.T == 1, batch.classes.T == 0]
    case, control = members
    sums = np.empty((len(batch), 4, width))
    parallel.each(
        lambda span: kernels.rank_sums(
            ordered.order, ordered.last, ordered.present, case, control, span.start, span.stop, sums
        ),
        parallel.spans(width, 2 * CHUNK // samples),
    )
    for resample, (cases, controls) in enumerate(members.sum(axis=1).T[: len(batch)]):
        columns = batch.columns(resample)
        u, missing_cases, missing_controls, ties = sums[resample] if columns is None else sums[resample][:, columns]
        yield _rank_sum_test(u, cases - missing_cases, controls - missing_controls, ties)


def _rank_sum_test(u: Floats, cases: Floats, controls: Floats, ties: Floats) -> Ranking:
    n, pairs = cases + controls, cases * controls
    excess = u - pairs / 2
    sd = np.sqrt(pairs / 12 * (n + 1 - ties / (n * (n - 1))))

    def p() -> Floats:
        exact = (ties == 0) & (np.minimum(cases, controls) <= EXACT_CLASS_SIZE) & (pairs > 0)
        normal = np.where(sd > 0, np.maximum(np.abs(excess) - 0.5, 0) / sd, np.nan)
        return _two_sided(normal, exact, np.minimum(u, pairs - u), _rank_sum_null, cases, controls)

    return Ranking(excess / sd, p)


def _signed_rank_test(differences: Floats) -> Ranking:
    """`differences` is features x pairs. Pairs that do not differ are left out."""
    ranks, ties = midranks(np.where(differences == 0, np.nan, np.abs(differences)))
    n = np.isfinite(ranks).sum(axis=1) * 1.0
    positive, total = np.where(differences > 0, ranks, 0).sum(axis=1), n * (n + 1) / 2
    z = (positive - total / 2) / np.sqrt(total * (2 * n + 1) / 12 - ties / 48)
    exact = (ties == 0) & (n <= EXACT_PAIRS) & (n > 0)
    return Ranking(z, lambda: _two_sided(z, exact, np.minimum(positive, total - positive), _signed_rank_null, n))


def _two_sided(z: Floats, exact: Bools, lower: Floats, null: Callable[..., Floats], *sizes: Floats) -> Floats:
    """Twice the lower tail: of the null distribution for these sizes where `exact`, and else of the normal."""
    from scipy.special import ndtr

    tail = ndtr(-np.abs(z))
    columns = np.flatnonzero(exact)
    designs, design_of = np.unique(np.array(sizes, dtype=int)[:, columns], axis=1, return_inverse=True)
    for index, design in enumerate(designs.T.tolist()):
        chosen = columns[design_of.ravel() == index]
        tail[chosen] = null(*design)[lower[chosen].astype(int)]
    return np.minimum(2 * tail, 1)


@cache
def _rank_sum_null(cases: int, controls: int) -> Floats:
    """P(U <= u). The counts are the coefficients of a Gaussian binomial, built up one factor at a time."""
    small, large = sorted((cases, controls))
    counts = np.zeros(small * large + 1, dtype=object)  # whole numbers, which the subtractions leave exact
    counts[0] = 1
    for i in range(1, small + 1):
        counts[large + i :] = counts[large + i :] - counts[: -(large + i)]
        for start in range(i):
            counts[start::i] = np.cumsum(counts[start::i])
    return (np.cumsum(counts) / counts.sum()).astype(float)


@cache
def _signed_rank_null(pairs: int) -> Floats:
    """P(W <= w), where each of the ranks counts towards W with probability one half."""
    chances = np.ones(1)
    for rank in range(1, pairs + 1):
        chances = (np.pad(chances, (0, rank)) + np.pad(chances, (rank, 0))) / 2
    return np.cumsum(chances)
