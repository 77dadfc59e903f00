"""Selectors that cut a ranking."""

from pydantic import Field

from gxdb.dataset import Ints
from gxdb.errors import counted
from gxdb.miners.select.base import Candidates, Selector


class Top(Selector):
    """Keep the best-ranked features. With one ranking for each class, the classes take turns."""

    name = "top"

    n: int = Field(50, ge=1)
    """How many features to keep."""

    def select(self, candidates: Candidates) -> Ints:
        if self.n > len(candidates):
            candidates.note(f"{self} found only {counted(len(candidates), 'feature')}, and kept all.")
        return candidates.best(self.n)


class Threshold(Selector):
    """Keep the features whose absolute score exceeds a threshold, in any of the rankings."""

    name = "threshold"

    t: float = Field(ge=0)
    """The threshold."""

    def select(self, candidates: Candidates) -> Ints:
        return candidates.exceeding(self.t)
