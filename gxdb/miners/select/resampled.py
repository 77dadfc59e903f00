"""GEDA's selectors, which rank again on parts of the training samples."""

from collections.abc import Callable
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from gxdb import parallel
from gxdb.dataset import Bools, Floats, Ints
from gxdb.miners.cluster.distances import DistanceOptions, condensed
from gxdb.miners.cluster.trees import cut_tree, link, same_partition
from gxdb.miners.core.curve import Curve
from gxdb.miners.core.ordering import count_reaching, rounded
from gxdb.miners.select.base import Candidates, Reranker, ResamplingSelector, Selection
from gxdb.miners.validate.resampling import Holdout, LeaveOneOut


class Recurrence(ResamplingSelector):
    count: int | None = Field(None, ge=1)
    """In how many of the leave-one-out lists a gene must be. 1 gives their union, and the default, all of them, their
    intersection."""
    share: float | None = Field(None, gt=0, le=1)
    """The same as a share of the lists, which suits folds of any size."""

    def recurring(self, candidates: Candidates, reranker: Reranker, choose: Callable[[Candidates], Ints]) -> Bools:
        lists = reranker.rerank(LeaveOneOut(), choose)
        if self.count and self.count > len(lists):
            candidates.note(f"{self.name} made only {len(lists)} lists, and kept the genes that are in all.")
        needed = min(self.count or count_reaching(self.share or 1, len(lists)), len(lists))
        return np.bincount(np.concatenate(lists), minlength=len(candidates)) >= needed


class Jackknife(Recurrence):
    """Rank again with each subject left out, make a gene list each time, and keep the genes that recur."""

    name = "jackknife"

    t: float | None = Field(None, ge=0)
    """Each list holds the genes that pass this threshold."""
    n: int | None = Field(None, ge=1)
    """Or else, the best n genes."""

    @model_validator(mode="after")
    def _has_one_rule(self) -> Self:
        if (self.t is None) == (self.n is None) or (self.count and self.share):
            raise ValueError("Give either t or n, and at most one of count and share")
        return self

    def search(self, candidates: Candidates, reranker: Reranker) -> Ints:
        def choose(each: Candidates) -> Ints:
            return each.best(self.n) if self.t is None else each.exceeding(self.t)

        return candidates.ranked(self.recurring(candidates, reranker, choose))


class MDSS(DistanceOptions, Recurrence):
    """The maximum difference subset: the most top genes on which the samples cluster into exactly their classes.

    Clustering is by average linkage. The weakest of those genes sets a threshold, and the jackknife at that threshold
    gives the selection. If no number of genes separates the classes, nothing is selected and a note says so. To
    classify new samples as MDSS does, end the recipe with `nesting`.
    """

    name = "mdss"

    max: int = Field(100, ge=1)
    """How many top genes to start from."""

    def search(self, candidates: Candidates, reranker: Reranker) -> Ints:
        train, best = reranker.train, candidates.best(self.max)
        values = train.values[:, best]
        for size in range(len(best), 0, -1):
            parallel.checkpoint()
            if _separates(condensed(values[:, :size], self.metric), train.classes):
                break
        else:
            candidates.note(
                f"mdss failed: the samples do not cluster into their classes on the top 1 to {len(best)} genes."
            )
            return best[:0]
        threshold = float(
            np.fmax.reduce([rounded(np.abs(each.score[best[:size]])) for each in candidates.rankings]).min()
        )
        candidates.note(
            f"mdss separates the classes on the top {size} genes, which sets the threshold {threshold:.4g}."
        )
        return candidates.ranked(
            self.recurring(candidates, reranker, lambda each: each.exceeding(threshold * (1 - 1e-9)))
        )


class RCFV(ResamplingSelector):
    """Choose a threshold by GEDA's reiterative cross-fold validation, and keep the genes that pass it.

    A threshold's predictive utility is the share of random splits in which the genes that pass it on the training part
    make all samples cluster into exactly their classes, by average linkage of Euclidean distances. The smallest
    threshold with the highest utility wins. The curve `rcfv` holds the utilities, and `rcfv_area` the chosen threshold
    with the area under that curve from zero to zero.
    """

    name = "rcfv"
    takes_missing = False

    train: float = Field(0.7, gt=0, lt=1)
    """The share of each class's subjects that genes are chosen on."""
    repeats: int = Field(30, ge=1, le=10_000)
    """The number of splits."""
    steps: int = Field(25, ge=3, le=1000)
    """The number of thresholds, evenly spaced from 0 to the largest score of any split."""

    def search(self, candidates: Candidates, reranker: Reranker) -> Selection:
        def sizes(each: Candidates) -> Floats:
            return np.nan_to_num(np.fmax.reduce([np.abs(ranking.score) for ranking in each.rankings]), posinf=np.inf)

        train, scores = reranker.train, reranker.rerank(Holdout(train=(self.train,), repeats=self.repeats), sizes)
        thresholds = np.linspace(
            0, max(np.max(each, where=np.isfinite(each), initial=0) for each in scores), self.steps
        )
        genes = train.values.T.copy()

        def recoveries(score: Floats) -> list[bool]:
            # From the strictest threshold down, each gene adds its squared differences once.
            squares, found = np.zeros(len(train) * (len(train) - 1) // 2), []
            for low, high in zip(thresholds[::-1], [np.inf, *thresholds[:0:-1]], strict=True):
                joining = genes[(score > low) & (score <= high)]
                squares += condensed(joining.T, "euclidean") ** 2 if len(joining) else 0
                found.append(bool(squares.any()) and _separates(np.sqrt(squares), train.classes))
            return found[::-1]

        utility = np.mean(parallel.each(recoveries, scores), axis=0)
        threshold, area = float(thresholds[utility.argmax()]), float(np.trapezoid(utility, thresholds))
        curves = [
            Curve("rcfv", thresholds, utility),
            Curve("rcfv_area", [threshold if utility.any() else np.nan], [area]),
        ]
        if not utility.any():
            candidates.note("rcfv failed: at no threshold did any split make the samples cluster into their classes.")
            return Selection(np.empty(0, dtype=int), curves)
        candidates.note(
            f"rcfv chose the threshold {threshold:.4g}, with a utility of {utility.max():.3g} and an area of "
            f"{area:.4g}."
        )
        return Selection(candidates.exceeding(threshold), curves)


def _separates(distances: Floats, classes: Ints) -> bool:
    return same_partition(cut_tree(link(distances, "average"), len(np.unique(classes))), classes)
