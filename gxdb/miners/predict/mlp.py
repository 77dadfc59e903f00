"""A small neural network. scikit-learn trains it, and its weights are kept as plain arrays."""

import warnings
from typing import Annotated

import numpy as np
from pydantic import Field

from gxdb.dataset import Floats
from gxdb.miners.core.miner import State
from gxdb.miners.core.samples import Samples, Training
from gxdb.miners.predict.base import Predictor, log_odds
from gxdb.miners.transform.standardise import ZScore


class MLP(Predictor):
    """A multilayer perceptron with tanh units, trained by L-BFGS on genes that it standardises itself.

    The score is a class's log odds against the others.
    """

    name = "mlp"
    slow = True

    hidden: tuple[Annotated[int, Field(ge=1, le=10_000)], ...] = Field((10,), min_length=1, max_length=8)
    """The size of each hidden layer, as in 20+10."""
    alpha: float = Field(0.1, ge=0)
    """The strength of the penalty on large weights."""
    iterations: int = Field(200, ge=1)
    """Training stops after this many, if it has not settled before."""

    def fit(self, train: Training) -> State:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.neural_network import MLPClassifier

        warnings.filterwarnings("ignore", category=ConvergenceWarning)  # it becomes a note
        scaling, seed = ZScore().fit(train), int(train.rng.integers(2**32))
        network = MLPClassifier(
            self.hidden, "tanh", solver="lbfgs", alpha=self.alpha, max_iter=self.iterations, random_state=seed
        )
        network.fit(ZScore().apply(scaling, train), train.classes)
        if network.n_iter_ >= self.iterations:
            train.note(f"mlp was still improving when it stopped at iterations={self.iterations}.")
        layers = zip(network.coefs_, network.intercepts_, strict=True)
        return {**scaling, **{f"layer{index}": np.vstack(layer) for index, layer in enumerate(layers)}}

    def predict(self, state: State, samples: Samples) -> Floats:
        signal = ZScore().apply(state, samples)
        for index in range(len(self.hidden) + 1):
            layer = state[f"layer{index}"]
            signal = (np.tanh(signal) if index else signal) @ layer[:-1] + layer[-1]
        return signal * [-1, 1] if signal.shape[1] == 1 else log_odds(signal)
