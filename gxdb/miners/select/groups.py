"""MineGene's selectors, which take positive and negative groups of genes."""

from collections.abc import Iterator
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from gxdb.dataset import Floats, Ints
from gxdb.miners.core.curve import Curve
from gxdb.miners.select.base import Candidates, Evaluator, Selection, Selector, WrapperSelector

LOOK_AHEAD = 48
"""Where sets are cheap to score, this many steps are guessed and scored in one call."""
MOVES = np.array([[1, 0], [0, 1], [1, 1]])


class TopSigned(Selector):
    """Keep the best genes, or groups, of each sign: so many of each, a share of each, or a total in their own ratio."""

    name = "top-signed"

    positive: int | None = Field(None, ge=0)
    """How many with positive scores."""
    negative: int | None = Field(None, ge=0)
    """How many with negative scores."""
    positive_share: float | None = Field(None, ge=0, le=1)
    """The share of those with positive scores."""
    negative_share: float | None = Field(None, ge=0, le=1)
    """The share of those with negative scores."""
    n: int | None = Field(None, ge=1)
    """The locked ratio: this many in all, divided as positive and negative scores are among all candidates."""
    share: float | None = Field(None, gt=0, le=1)
    """The locked ratio: this share of each sign."""
    of: Literal["genes", "groups"] = "genes"
    """What is counted."""

    @model_validator(mode="after")
    def _says_how_many(self) -> Self:
        locked = [self.n, self.share]
        sides = [self.positive, self.positive_share, *locked], [self.negative, self.negative_share, *locked]
        if any(sum(value is not None for value in side) != 1 for side in sides):
            raise ValueError("Give one amount for each sign, as in positive=20,negative=10, or else n or share alone")
        return self

    def select(self, candidates: Candidates) -> Ints:
        groups = candidates.signed_groups(grouped=self.of == "groups")
        positives, negatives = groups.max(initial=0), -groups.min(initial=0)
        if self.n:
            up = _nearest(self.n * positives / max(positives + negatives, 1))
            down = self.n - up
        else:
            up = self.positive or _nearest(positives * (self.share or self.positive_share or 0))
            down = self.negative or _nearest(negatives * (self.share or self.negative_share or 0))
        if up > positives or down > negatives:
            candidates.note(f"{self} found only {positives:,} positive and {negatives:,} negative {self.of}.")
        return candidates.ranked((groups != 0) & (groups <= up) & (groups >= -down))


class GroupWalk(WrapperSelector):
    """A greedy walk over the sets made of the strongest i positive and j negative groups."""

    direction: ClassVar[int]

    def search(self, candidates: Candidates, evaluator: Evaluator) -> Selection:
        groups = candidates.signed_groups()
        grid = _Grid(groups, evaluator)
        if not grid.corner.any():
            return Selection(np.empty(0, dtype=int))
        places, accuracies = map(np.concatenate, zip(*self._walk(grid), strict=True))
        up, down = places[grid.merits(places, accuracies).argmax()]
        chosen = candidates.ranked((groups != 0) & (groups <= up) & (groups >= -down))
        return Selection(chosen, [Curve("path", grid.sizes(places), accuracies)])

    def _walk(self, grid: "_Grid") -> Iterator[tuple[Ints, Floats]]:
        """Stretches of the path, with their accuracies.

        It guesses that the last move repeats, scores all three moves along that line, and goes as far as it was right.
        """
        moves = self.direction * MOVES
        guess = moves[-1] if self.direction < 0 else moves[0]  # ties go to fewer genes
        here = 0 * grid.corner if self.direction > 0 else grid.corner
        if here.any():
            yield here[None], grid.accuracies(here[None])
        ahead = np.arange(LOOK_AHEAD if grid.is_cheap else 1)
        while True:
            options = here + ahead[:, None, None] * guess + moves
            possible = ((options >= 0) & (options <= grid.corner)).all(axis=2) & options.any(axis=2)
            if not possible[0].any():
                return
            accuracies, merits = np.full((2, *possible.shape), -np.inf)
            accuracies[possible] = grid.accuracies(options[possible])
            merits[possible] = grid.merits(options[possible], accuracies[possible])
            best = merits.argmax(axis=1)
            goes_on = (moves[best[:-1]] == guess).all(axis=1) & possible[1:].any(axis=1)
            steps = ahead[: np.append(goes_on, False).argmin() + 1]
            yield options[steps, best[steps]], accuracies[steps, best[steps]]
            here, guess = options[steps[-1], best[steps[-1]]], moves[best[steps[-1]]]


class EliminateGroups(GroupWalk):
    """MineGene's group elimination: from all groups, drop the weakest positive one, the weakest negative one or both.

    Each step takes the move with the best accuracy, to the end, and the best set seen is kept. Ties go to fewer genes.
    """

    name = "eliminate-groups"
    direction = -1


class AddGroups(GroupWalk):
    """MineGene's group addition: from nothing, add the strongest positive group, the strongest negative one or both.

    Each step takes the move with the best accuracy, to the end, and the best set seen is kept. Ties go to fewer genes.
    """

    name = "add-groups"
    direction = 1


class BillySelection(WrapperSelector):
    """MineGene's Billy selection: go through the groups once, strongest first, and keep those that raise accuracy."""

    name = "billy"

    def search(self, candidates: Candidates, evaluator: Evaluator) -> Selection:
        signed = candidates.signed_groups()
        members = candidates.ranked(signed != 0)
        _, firsts, group_of = np.unique(signed[members], return_index=True, return_inverse=True)
        groups = np.full(len(candidates), -1)
        groups[members] = np.argsort(np.argsort(firsts))[group_of]
        sets = evaluator.sets(groups)
        taken, accuracies, current, following = list[int](), [0.0], 0 * sets.vectors[:1], 0
        while following < len(sets.vectors) and accuracies[-1] < 1:
            trials = current + sets.vectors[following : following + (4 * LOOK_AHEAD if sets.are_cheap else 1)]
            scores = sets.accuracies(trials)
            better = np.flatnonzero(scores > accuracies[-1])[:1]
            if len(better):
                taken.append(following + int(better[0]))
                accuracies.append(scores[better[0]])
                current = trials[better]
            following += int(better[0]) + 1 if len(better) else len(trials)
        sizes = np.bincount(groups[members])[taken].cumsum()
        return Selection(candidates.ranked(np.isin(groups, taken)), [Curve("path", sizes, accuracies[1:])])


class _Grid:
    """The sets by their places: rows of the numbers of positive and of negative groups."""

    def __init__(self, groups: Ints, evaluator: Evaluator) -> None:
        positives, negatives = int(groups.max(initial=0)), -int(groups.min(initial=0))
        self.corner = np.array([positives, negatives])
        numbered = np.where(groups < 0, positives - groups, groups) - 1
        self._sets = evaluator.sets(numbered)
        self.is_cheap = self._sets.are_cheap
        self._up, self._down = map(_running_totals, np.split(self._sets.vectors, [positives]))
        sizes = np.bincount(numbered[numbered >= 0], minlength=positives + negatives)
        self._up_sizes, self._down_sizes = map(_running_totals, np.split(sizes, [positives]))

    def accuracies(self, places: Ints) -> Floats:
        return self._sets.accuracies(self._up[places[:, 0]] + self._down[places[:, 1]])

    def sizes(self, places: Ints) -> Ints:
        return self._up_sizes[places[:, 0]] + self._down_sizes[places[:, 1]]

    def merits(self, places: Ints, accuracies: Floats) -> Floats:
        """Accuracy first, and then fewness of genes. Within gxdb's limits, no size outweighs one sample."""
        return accuracies - self.sizes(places) * 1e-13


def _running_totals(rows: NDArray[Any]) -> NDArray[Any]:
    """From the total of no rows to that of all."""
    totals = np.zeros((len(rows) + 1, *rows.shape[1:]), dtype=rows.dtype)
    np.cumsum(rows, axis=0, out=totals[1:])
    return totals


def _nearest(amount: float) -> int:
    return int(amount + 0.5 + 1e-9)
