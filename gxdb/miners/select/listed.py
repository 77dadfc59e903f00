"""Selecting by a stored gene list."""

import numpy as np

from gxdb.dataset import Ints
from gxdb.miners.core.gene_list import ListMiner
from gxdb.miners.select.base import Candidates, Selector


class ListSelector(ListMiner, Selector):
    """Select the features of a stored gene list, in its order. No ranking is needed."""

    name = "list"

    @property
    def needs_ranking(self) -> bool:
        return False

    def select(self, candidates: Candidates) -> Ints:
        entries = self.entries(candidates.features, candidates.note)
        listed = np.flatnonzero(entries >= 0)
        return listed[np.argsort(entries[listed], kind="stable")]
