"""Selectors that go by p-values, false discovery rates and fold changes."""

from typing import Self

import numpy as np
from pydantic import Field, model_validator

from gxdb.dataset import Floats, Ints
from gxdb.errors import GxdbError
from gxdb.miners.rank.ranking import Ranking
from gxdb.miners.select.base import Candidates, Selector, in_turns


class Significant(Selector):
    """Keep the features that meet every limit given, in any of the rankings."""

    name = "significant"

    p: float | None = Field(None, gt=0, le=1)
    """The largest p-value."""
    q: float | None = Field(None, gt=0, le=1)
    """The largest false discovery rate."""
    maxt: float | None = Field(None, gt=0, le=1)
    """The largest family-wise p-value, from --permutations."""
    fold: float | None = Field(None, ge=1)
    """The smallest fold change, up or down: 2 is a log2_fc of 1."""

    @model_validator(mode="after")
    def _has_a_limit(self) -> Self:
        if not (self.p or self.q or self.maxt or self.fold):
            raise ValueError("Give at least one limit, as in significant:q=0.05,fold=2")
        return self

    def select(self, candidates: Candidates) -> Ints:
        return in_turns([self._passing(ranking.completed()) for ranking in candidates.rankings])

    def _passing(self, ranking: Ranking) -> Ints:
        def given(values: Floats | None, what: str, advice: str) -> Floats:
            if values is None:
                raise GxdbError(f"{self} needs {what}, and the ranking before it has none. {advice}.")
            return values

        passes = np.ones(len(ranking.score), dtype=bool)
        tests = "Use a test such as t, with no earlier step that chose by the classes, or add --permutations"
        if self.p:
            passes &= given(ranking.p_values(), "p-values", tests) <= self.p
        if self.q:
            passes &= given(ranking.q_values(), "q-values", tests) <= self.q
        if self.maxt:
            passes &= given(ranking.maxt, "family-wise p-values", "Add --permutations") <= self.maxt
        if self.fold:
            effect = ranking.effects()
            log2_fc = given(effect.log2_fc if effect else None, "fold changes", "Use a two-class ranker on genes")
            passes &= np.abs(log2_fc) >= np.log2(self.fold) - 1e-12
        chosen = np.flatnonzero(passes)
        return chosen[ranking.take(chosen).order()]


class BestTruePositives(Selector):
    """After `sam`: keep the genes called at the smallest delta with the highest share of true positives, 1 - FDR."""

    name = "best-tp"

    def select(self, candidates: Candidates) -> Ints:
        called = np.zeros(len(candidates), dtype=bool)
        for ranking in map(Ranking.completed, candidates.rankings):
            table = next((curve for curve in ranking.curves if curve.name == "sam_fdr"), None)
            if table is None:
                raise GxdbError(
                    "best-tp needs a delta table. Put sam before it, with no earlier step that chose by the classes."
                )
            fdr = np.nan_to_num(np.asarray(table.y), nan=np.inf)
            delta = np.asarray(table.x)[fdr.argmin()]
            candidates.note(
                f"best-tp chose a delta of {delta:.4g}, with an estimated {100 * max(1 - fdr.min(), 0):.3g}% true "
                "positives."
            )
            called |= ranking.details["delta"] >= delta
        return candidates.ranked(called)
