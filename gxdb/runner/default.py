"""The recipe for a run that names no steps."""

import numpy as np

from gxdb.dataset import Dataset


def default_steps(dataset: Dataset) -> str:
    """Normal scores make raw, logged and count data alike, and equal priors keep small classes in sight."""
    gaps = "missing:max=0.5 impute" if np.isnan(dataset.values.sum()) else ""
    return f"rank-normal {gaps} f top:n=50 lda:priors=equal"
