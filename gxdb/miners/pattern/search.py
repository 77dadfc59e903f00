"""Finding the best itemsets, within bounds. Where there are too many, one pass counts and a second keeps the best."""

from typing import NamedTuple

import numpy as np

from gxdb import parallel
from gxdb.dataset import Bools, Ints
from gxdb.errors import GxdbError
from gxdb.miners.pattern.transactions import bitsets, count_of

MAX_JOINS = 2e10
"""Intersections of 64 samples: some tens of seconds."""
MAX_MEMBERS = 50_000_000
KINDS = ("frequent", "closed", "maximal")


class Found(NamedTuple):
    members: Ints
    sizes: Ints
    counts: Ints
    """The samples that hold each itemset."""
    covers: Ints
    """Those samples, as bitsets."""


class Search:
    """The `wanted` itemsets of the highest support or, given the cases and a table by cases and others, the highest
    level in it."""

    def __init__(
        self,
        holds: Bools,
        least: int,
        wanted: int,
        size: int | None = None,
        kind: str = "frequent",
        cases: Bools | None = None,
        table: Ints | None = None,
    ) -> None:
        counts, everyone = holds.sum(axis=1), np.ones(holds.shape[1], dtype=bool)
        # Rare items first, which keeps the lists of candidates short.
        self._order = np.argsort(counts, kind="stable")[np.count_nonzero(counts < least) :]
        self._bits = bitsets(holds[self._order])
        masks = bitsets(np.array([everyone, everyone if cases is None else cases]))
        table = np.zeros((0, 0), dtype=np.int64) if table is None else table
        self._problem = (
            self._bits.T.copy(),
            masks[0],
            masks[1],
            table,
            KINDS.index(kind),
            least,
            size or len(holds),
            wanted,
        )
        self._found, self._lengths = np.zeros((2, max(holds.shape[1], table.max(initial=0)) + 2), dtype=np.int64)
        room = min(wanted * (size or len(holds)), MAX_MEMBERS)
        state, *self._first = self._pass(True, 0 if table.size else least, 0, room, wanted)
        self._wanted, self.threshold, self.searched = wanted, int(state[0]), state[2]
        self.is_full = self._found[self.threshold :].sum() >= wanted
        """Whether there are at least `wanted`. Then `threshold` is the level of the last of them."""

    def itemsets(self, with_threshold: bool = True) -> Found:
        level = self.threshold + (not with_threshold)
        room = int(self._lengths[level:].sum())
        if room > MAX_MEMBERS:
            raise GxdbError(
                f"These patterns hold over {MAX_MEMBERS:,} items in all. Raise support, or filter the genes first."
            )
        count = min(int(self._found[level:].sum()), self._wanted)
        members, ends = np.zeros((2, 0), dtype=int)
        if not self.is_full:
            members, ends = self._first
        elif count:
            _, members, ends = self._pass(False, level, count - self._found[level + 1 :].sum() or np.inf, room, count)
        sizes = np.diff(ends, prepend=0)
        members = members[: sizes.sum()]
        covers = np.bitwise_and.reduceat(self._bits.take(members, axis=0), ends - sizes)
        return Found(self._order[members], sizes, count_of(covers), covers)

    def _pass(
        self, counting: bool, threshold: int, ties: float, room: int, count: int
    ) -> tuple[np.ndarray, Ints, Ints]:
        from gxdb.miners.kernels.itemsets import search

        state = np.array([threshold, ties, 0, MAX_JOINS], dtype=float)
        members, ends = np.empty(room, dtype=np.int64), np.empty(count, dtype=np.int64)
        written = search(
            *self._problem, counting, state, parallel.stop_flag(), self._found, self._lengths, members, ends
        )
        parallel.checkpoint()
        if written < 0:
            raise GxdbError(
                f"The search among {len(self._bits):,} items passed its limit of {MAX_JOINS:.0e} steps. "
                "Filter the genes first, as with variance:n=2000, lower size, or raise support."
            )
        return state, members, ends[:written]
