"""Nearest neighbours."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from gxdb import parallel
from gxdb.dataset import Floats, Ints
from gxdb.errors import GxdbError
from gxdb.miners.core.batch import Batch
from gxdb.miners.core.cohort import LEFT_OUT
from gxdb.miners.core.miner import State
from gxdb.miners.core.samples import Samples, Training
from gxdb.miners.predict.base import Calls, Predictor


class KNN(Predictor):
    """The vote of the k training samples that are nearest by Euclidean distance.

    The score is a class's share of the votes. Equal distances go to the earlier sample, and equal votes to the
    earlier class, both in the sorted order of their names.
    """

    name = "knn"

    k: int = Field(3, ge=1)
    """How many neighbours vote."""

    def fit(self, train: Training) -> State:
        return {"values": train.values, "classes": train.classes}

    def predict(self, state: State, samples: Samples) -> Calls:
        distances = _squared_distances(samples.values, state["values"])
        return self._vote(distances, state["classes"], int(state["classes"].max()) + 1)

    def predict_batch(self, batch: Batch, targets: Sequence[Ints]) -> list[Calls]:
        if batch.kept is not None or len(batch) == 1 or not self.built_in:
            return super().predict_batch(batch, targets)
        values = batch.matrix.values
        distances = batch.matrix.shared("distances", lambda: _squared_distances(values, values))
        calls = []
        for classes, rows in zip(batch.classes, targets, strict=True):
            training = classes != LEFT_OUT
            calls.append(self._vote(distances[rows][:, training], classes[training], len(batch.cohort.class_names)))
        return calls

    def _vote(self, distances: Floats, classes: Ints, class_count: int) -> Calls:
        if self.k > len(classes):
            raise GxdbError(f"{self} needs {self.k} training samples, but a fit has {len(classes)}. Lower k.")
        nearest = classes[np.argsort(distances, axis=1, kind="stable")[:, : self.k]]
        votes = (nearest[:, :, None] == np.arange(class_count)).sum(axis=1)
        return Calls(votes.argmax(axis=1), votes / self.k)


def _squared_distances(queries: Floats, references: Floats) -> Floats:
    from gxdb.miners.kernels import distances as kernels

    out = np.empty((len(queries), len(references)))
    queries, references = np.ascontiguousarray(queries), np.ascontiguousarray(references)
    spans = parallel.spans(len(queries), max(8, 4_000_000 // max(references.size, 1)))
    if len(spans) == 1:
        kernels.squared_distances(queries, references, out)
    else:
        parallel.each(lambda span: kernels.squared_distances(queries[span], references, out[span]), spans)
    return out
