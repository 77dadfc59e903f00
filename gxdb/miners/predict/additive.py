"""Predictors that decide from a sum over the features."""

import numpy as np

from gxdb import parallel
from gxdb.dataset import Floats, Ints
from gxdb.miners.core.miner import State
from gxdb.miners.core.samples import Samples
from gxdb.miners.predict.base import Calls, Predictor


class AdditivePredictor(Predictor):
    """Each feature is fitted on its own and adds its terms. A wrapper can then score any set without refitting."""

    def terms(self, state: State, samples: Samples) -> Floats:
        """Samples x terms x features."""
        raise NotImplementedError

    def decide(self, state: State, sums: Floats, features: Ints | int) -> Calls:
        """Calls from rows of summed terms, each over this many features."""
        raise NotImplementedError

    def predict(self, state: State, samples: Samples) -> Calls:
        spans = parallel.spans(len(samples), 100_000 // samples.width)  # bounds the memory that the terms take
        sums = np.concatenate([self.terms(state, samples.part(span)).sum(axis=2) for span in spans])
        return self.decide(state, sums, samples.width)
