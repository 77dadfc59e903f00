"""The contract of filters."""

from typing import ClassVar

import numpy as np

from gxdb.dataset import Bools
from gxdb.miners.core.batch import Batch
from gxdb.miners.core.miner import Miner, checked
from gxdb.miners.core.moments import Moments
from gxdb.miners.core.samples import Samples, Training


class Filter(Miner):
    """Drops features by what the training samples show."""

    kind: ClassVar[str] = "filter"

    def keep(self, train: Training) -> Bools:
        """Which features stay."""
        raise NotImplementedError

    def keep_batch(self, batch: Batch) -> list[Bools]:
        def keep(resample: int) -> Bools:
            train = batch.training(resample, self)
            return checked(self, self.keep(train), (train.width,), bool)

        return batch.each(keep)


class MomentFilter(Filter):
    """A filter that needs only each feature's count, mean and spread, which come for all folds at once."""

    takes_missing: ClassVar[bool] = True

    @property
    def reads_values(self) -> bool:
        return False

    def passes(self, moments: Moments, samples: int) -> Bools:
        """Which features stay, given their moments over this many training samples."""
        raise NotImplementedError

    def keep_batch(self, batch: Batch) -> list[Bools]:
        sizes = np.count_nonzero(batch.classes >= 0, axis=1).tolist()
        return [
            checked(self, self.passes(moments, size), moments.mean.shape, bool)
            for (moments,), size in zip(batch.pooled().moments(), sizes, strict=True)
        ]


class SampleFilter(Miner):
    """Drops samples, each judged on its own. It runs before the folds are drawn, and the run names them."""

    kind: ClassVar[str] = "filter"
    takes_missing: ClassVar[bool] = True

    def keep(self, sample: Samples) -> bool:
        """Whether this one sample stays."""
        raise NotImplementedError
