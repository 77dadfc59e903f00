"""The contract of groupers."""

from typing import ClassVar

from gxdb.dataset import Ints
from gxdb.miners.core.miner import Miner
from gxdb.miners.rank.ranking import Ranking


class Grouper(Miner):
    """Joins features of similar rank, so that selectors take or drop them together."""

    kind: ClassVar[str] = "group"
    takes_missing: ClassVar[bool] = True

    @property
    def reads_values(self) -> bool:
        return False

    def group(self, ranking: Ranking) -> Ints:
        """Each feature's group: 1, 2, ... for positive scores and -1, -2, ... for negative ones, the strongest
        first. A feature of group 0 belongs to none."""
        raise NotImplementedError
