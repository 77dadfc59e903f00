"""Resampling genes instead of samples."""

from typing import ClassVar

from pydantic import Field

from gxdb.miners.validate.base import Validator


class GeneBootstrap(Validator):
    """For a clustering of samples: draw the genes with replacement, and repeat the selection and the clustering.

    Each branch of the tree gets the share of replicates that split the samples as it does (Felsenstein 1985). The
    metric `stability` is the share whose flat clusters are those of the run.
    """

    name = "bootstrap"
    uses_classes: ClassVar[bool] = False

    repeats: int = Field(1000, ge=1, le=100_000)
    """The number of replicates."""
