"""Itemsets, biclusters and association rules."""

import math
from itertools import combinations
from typing import Literal, NoReturn, Self

import numpy as np
from pydantic import Field, model_validator

from gxdb.dataset import Bools, Ints
from gxdb.errors import GxdbError
from gxdb.miners.core.ordering import count_reaching
from gxdb.miners.core.samples import Training
from gxdb.miners.pattern.base import PatternMiner, Patterns, starts_of
from gxdb.miners.pattern.search import Found, Search
from gxdb.miners.pattern.transactions import Discretising, bitsets, items_of, supports

MAX_SPLITS = 20_000_000
MAX_RULE_SIZE = 12
ITEMSETS_BEHIND_RULES = 2_000_000
MAX_CLOSED = 1_000_000


class Frequent(Discretising, PatternMiner):
    support: float = Field(0.25, gt=0, le=1)
    """The smallest share of the samples that must hold a pattern."""
    classes: bool = False
    """Make each sample's class an item too."""
    max: int = Field(100_000, ge=1, le=5_000_000)
    """The most patterns to store. A setting that gives more is refused, with a support that works."""

    @property
    def sees_classes(self) -> bool:
        return self.classes

    def transactions(self, train: Training) -> tuple[Bools, int]:
        """Items x samples, and the fewest samples that reach the support."""
        holds = self.holds(train.values, self.limits(train.values))
        if self.classes:
            holds = np.concatenate([holds, train.classes == np.arange(len(train.class_names))[:, None]])
        return holds, count_reaching(self.support, len(train))

    def patterns(self, train: Training, holds: Bools, found: Found, order: Ints) -> Patterns:
        members, sizes = in_order(found.members, found.sizes, order)
        return Patterns(
            items_of(train.width, train.class_names), holds, members, sizes, found.counts[order] / len(train)
        )

    def refuse(self, train: Training, holds: Bools, works: int, other_ways: str) -> NoReturn:
        """`works` is a number of samples at which there are few enough."""
        support = math.floor(1e6 * works / len(train)) / 1e6
        advice = (
            f"support={support:g} works; or"
            if works <= holds.sum(axis=1).max()
            else "No support gives any but too many, so"
        )
        raise GxdbError(
            f"{self.name} would find more than its limit of {self.max:,} patterns. "
            f"{advice} {other_ways}, or filter the genes first."
        )


class Itemsets(Frequent):
    """Sets of gene levels that occur together in enough samples, the most frequent first."""

    name = "itemsets"

    which: Literal["frequent", "closed", "maximal"] = "frequent"
    """All of them; those that lose a sample with any further item; or those that no further item leaves frequent."""
    size: int | None = Field(None, ge=1)
    """The most items in a frequent itemset."""
    top: int | None = Field(None, ge=1)
    """Keep this many of the most frequent, however many there are. The search raises the support by itself."""

    @model_validator(mode="after")
    def _limits_fit(self) -> Self:
        if (
            (self.size and self.which != "frequent")
            or (self.top and self.which == "maximal")
            or (self.top or 0) > self.max
        ):
            raise ValueError("Use size only with frequent itemsets, and top, at most max, not with maximal ones")
        return self

    def mine(self, train: Training) -> Patterns:
        holds, least = self.transactions(train)
        search = Search(holds, least, self.top or self.max + 1, self.size, self.which)
        if search.is_full and not self.top:
            self.refuse(
                train, holds, search.threshold + 1, "set top or size" if self.which == "frequent" else "use biclusters"
            )
        found = search.itemsets()
        return self.patterns(train, holds, found, np.argsort(-found.counts, kind="stable"))


class Biclusters(Frequent):
    """Blocks of genes and samples: closed itemsets with the samples that hold them, the largest blocks first.

    Up to a million closed itemsets are searched. A block must be complete, so noise splits a true one into several.
    """

    name = "biclusters"

    genes: int = Field(2, ge=1)
    """The fewest items in a block."""
    top: int = Field(100, ge=1)
    """How many blocks to store."""
    overlap: float = Field(0.5, ge=0, le=1)
    """A block is skipped if more than this share of its cells are in larger ones that were kept."""
    max: int = Field(MAX_CLOSED, ge=1, le=5_000_000)
    """The most closed itemsets to search. A setting that gives more is refused, with a support that works."""

    def mine(self, train: Training) -> Patterns:
        holds, least = self.transactions(train)
        search = Search(holds, least, self.max + 1, kind="closed")
        if search.is_full:
            self.refuse(train, holds, search.threshold + 1, "lower cut")
        found = search.itemsets()
        starts, taken, chosen = starts_of(found.sizes), np.zeros_like(bitsets(holds)), list[int]()
        areas = found.sizes * found.counts * (found.sizes >= self.genes)
        for block in np.argsort(-areas, kind="stable")[: np.count_nonzero(areas)]:
            members = found.members[starts[block] : starts[block] + found.sizes[block]]
            if np.bitwise_count(taken[members] & found.covers[block]).sum() <= self.overlap * areas[block]:
                taken[members] |= found.covers[block]
                chosen.append(block)
                if len(chosen) == self.top:
                    break
        return self.patterns(train, holds, found, np.array(chosen, dtype=int))


class Rules(Frequent):
    """Association rules: every split of a frequent itemset whose one part predicts the other, the surest first."""

    name = "rules"

    confidence: float = Field(0.9, gt=0, le=1)
    """The smallest share of the samples with a rule's antecedent that must have its consequent too."""
    size: int = Field(MAX_RULE_SIZE, ge=2, le=MAX_RULE_SIZE)
    """The most items in a rule, on both sides together."""

    def mine(self, train: Training) -> Patterns:
        holds, least = self.transactions(train)
        search = Search(holds, least, ITEMSETS_BEHIND_RULES, self.size)
        found = search.itemsets(with_threshold=not search.is_full)
        # The supports down to which the splits are few enough to try, and then the rules few enough to store.
        works = max(search.threshold + search.is_full, _lowest_within(found.counts, MAX_SPLITS, 2.0**found.sizes))
        rules = self._rules(bitsets(holds), found, works)
        members, is_consequent, sizes, counts, antecedents, consequents = map(np.concatenate, zip(*rules, strict=True))
        if (works := max(works, _lowest_within(counts, self.max))) > least:
            self.refuse(train, holds, works, "set size")
        confidence = counts / antecedents
        order = np.lexsort((sizes, -counts, -confidence.round(12)))
        places, _ = in_order(np.arange(len(members)), sizes, order)
        lift = confidence / consequents * len(train)
        items = items_of(train.width, train.class_names)
        return Patterns(
            items,
            holds,
            members[places],
            sizes[order],
            counts[order] / len(train),
            is_consequent[places] > 0,
            confidence[order],
            lift[order],
        )

    def _rules(self, bits: Ints, found: Found, least: int) -> list[tuple[Ints, ...]]:
        rules: list[tuple[Ints, ...]] = [tuple(np.zeros((6, 0), dtype=int))]
        starts = starts_of(found.sizes)
        for size in np.unique(found.sizes[found.counts >= least]).tolist():
            rows = np.flatnonzero((found.sizes == size) & (found.counts >= least))
            sets, counts = np.sort(found.members[starts[rows, None] + np.arange(size)], axis=1), found.counts[rows]
            for left in (list(each) for length in range(1, size) for each in combinations(range(size), length)):
                antecedents = supports(bits, sets[:, left])
                sure = np.flatnonzero(counts >= self.confidence * antecedents - 1e-9)
                right = ~np.isin(np.arange(size), left)
                sides = np.tile(right.astype(np.int8), len(sure))
                rules.append(
                    (
                        sets[sure].ravel(),
                        sides,
                        np.full(len(sure), size),
                        counts[sure],
                        antecedents[sure],
                        supports(bits, sets[sure][:, right]),
                    )
                )
        return rules


def in_order(members: Ints, sizes: Ints, order: Ints) -> tuple[Ints, Ints]:
    """The members and sizes of some of the patterns, in this order."""
    kept = sizes[order]
    return members[np.repeat(starts_of(sizes)[order] - starts_of(kept), kept) + np.arange(kept.sum())], kept


def _lowest_within(counts: Ints, limit: float, weights: np.ndarray | None = None) -> int:
    """The lowest support from which on the patterns, or their weights, add up to no more than the limit."""
    return int(np.count_nonzero(np.cumsum(np.bincount(counts, weights)[::-1]) > limit))
