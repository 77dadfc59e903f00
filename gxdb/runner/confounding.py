"""Whether class and batch can be told apart."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

STRONG = 0.25
"""The share of the variation in class that batch explains. With two classes it is the square of Cramer's V."""


class Confounding(NamedTuple):
    level: str
    """complete or strong."""
    message: str


def confounding(classes: Sequence[object], batches: Sequence[object], label: str) -> Confounding | None:
    """By the rank of the design and the strength of the association. A p-value would miss it in a small experiment."""
    pairs = [(str(each), str(batch)) for each, batch in zip(classes, batches, strict=True) if None not in (each, batch)]
    if not pairs:
        return None
    rows, columns = (np.unique(side, return_inverse=True)[1] for side in zip(*pairs, strict=True))
    table = np.zeros((rows.max() + 1, columns.max() + 1))
    np.add.at(table, (rows, columns), 1)
    if min(table.shape) < 2:
        return None
    # What is left of the classes' variation once each batch has its own mean.
    within = np.diag(table.sum(axis=1)) - (table / table.sum(axis=0)) @ table.T
    if np.linalg.matrix_rank(within, tol=1e-9) < len(table) - 1:
        return Confounding(
            "complete",
            f"{label} is completely confounded with batch: "
            "some of its classes share no batch, so no method can tell their difference from a batch effect.",
        )
    n, total = len(pairs), len(pairs) - np.sum(table.sum(axis=1) ** 2) / len(pairs)
    explained = 1 - (np.trace(within) / (n - table.shape[1])) / (
        total / (n - 1)
    )  # beyond what so many batches would by chance
    if explained < STRONG:
        return None
    return Confounding(
        "strong",
        f"{label} is strongly confounded with batch, which explains {explained:.0%} of it. "
        "Adjust for it, as with moderated-t:covariates=batch.",
    )
