"""The contract of rankers."""

from typing import ClassVar

from gxdb.dataset import Floats
from gxdb.miners.core.batch import Batch
from gxdb.miners.core.miner import Miner, checked
from gxdb.miners.core.moments import Moments
from gxdb.miners.core.samples import Training
from gxdb.miners.rank.ranking import Ranking, Scores


class Ranker(Miner):
    """Scores every feature from the training samples. Replicates of a subject arrive as their mean."""

    kind: ClassVar[str] = "rank"
    uses_classes: ClassVar[bool] = True
    two_class: ClassVar[bool] = False
    """The ranker compares class 1, the case, with class 0. More classes are run one against the rest."""
    averages_replicates: ClassVar[bool] = True
    """False for a ranker that a mean would confuse. It must then weigh `train.subjects` itself."""

    def rank(self, train: Training) -> Scores | Ranking:
        raise NotImplementedError

    @property
    def batched(self) -> bool:
        return type(self).rank_batch is not Ranker.rank_batch

    def rank_batch(self, batch: Batch) -> list[Ranking]:
        def rank(resample: int) -> Ranking:
            train = batch.training(resample, self)
            return self._as_ranking(self.rank(train), train.width)

        return batch.each(rank)

    def with_permutations(self, count: int) -> "Ranker | None":
        """For a ranker that permutes by itself: a copy that does so this often, and gives p-values."""
        return None

    def permuted_values(self, values: Floats, paired: bool) -> Floats | None:
        """Values on which this ranker orders genes as a t test would, if there are any. They make permuting quick."""
        return None

    def _as_ranking(self, outcome: Scores | Ranking, width: int) -> Ranking:
        if isinstance(outcome, Ranking):
            checked(self, outcome.score, (width,))
            return outcome
        return Ranking(checked(self, outcome, (width,)))


class TwoClassRanker(Ranker):
    """A ranker that needs only the two classes' moments, which come for all folds at once."""

    two_class: ClassVar[bool] = True
    takes_missing: ClassVar[bool] = True

    @property
    def reads_values(self) -> bool:
        return False

    def contrast(self, case: Moments, control: Moments) -> Scores | Ranking:
        """Score one resample's remaining features."""
        raise NotImplementedError

    def moments_batch(self, batch: Batch) -> list[list[Moments]]:
        return batch.moments()

    def rank_batch(self, batch: Batch) -> list[Ranking]:
        moments = self.moments_batch(batch)
        return [self._as_ranking(self.contrast(case, control), len(case.mean)) for control, case in moments]
