"""Filtering by a stored gene list."""

from gxdb.dataset import Bools
from gxdb.miners.core.batch import Batch
from gxdb.miners.core.gene_list import ListMiner
from gxdb.miners.filter.base import Filter


class ListFilter(ListMiner, Filter):
    """Keep only the features of a stored gene list."""

    name = "in-list"

    @property
    def reads_values(self) -> bool:
        return False

    def keep_batch(self, batch: Batch) -> list[Bools]:
        return [entries >= 0 for entries in self.all_entries(batch)]
