"""A ranking that was made elsewhere."""

from typing import Literal

import numpy as np

from gxdb.errors import GxdbError, counted, listing
from gxdb.miners.core.batch import Batch
from gxdb.miners.core.gene_list import ListMiner
from gxdb.miners.rank.base import Ranker
from gxdb.miners.rank.ranking import Ranking


class StoredRanking(ListMiner, Ranker):
    """Rank by a stored list's scores, or by its order. It is refused if the list lacks a feature that remains."""

    name = "stored-ranking"
    uses_classes = False

    best: Literal["auto", "magnitude", "largest", "smallest", "first"] = "auto"
    """Which entries are best. `auto` is the largest absolute score for a file with scores, and else the first."""

    @property
    def reads_values(self) -> bool:
        return False

    def rank_batch(self, batch: Batch) -> list[Ranking]:
        listed = self.gene_list
        has_scores = not np.isnan(listed.scores).all()
        best = self.best if self.best != "auto" else "magnitude" if has_scores and not listed.is_ordered else "first"
        if best != "first" and not has_scores:
            raise GxdbError(f"{self} needs scores, and the list {self.named!r} has none. Leave best out.")
        strength = {"magnitude": np.abs(listed.scores), "largest": listed.scores, "smallest": -listed.scores}.get(
            best, -np.arange(len(listed.names), dtype=float)
        )
        rankings = []
        for resample, entries in enumerate(self.all_entries(batch, report=False)):
            if (entries < 0).any():
                lacking = batch.features(resample).take(np.flatnonzero(entries < 0)).names
                raise GxdbError(
                    f"The ranking {self.named!r} lacks {counted(len(lacking), 'feature')}: {listing(lacking, 4)}. "
                    f"Complete it, or put in-list:named={self.parameters()['named']} before {self.name}."
                )
            rankings.append(Ranking(listed.scores[entries], strength=strength[entries]))
        return rankings
