"""Stored gene lists, as the miners that name them receive them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np
from pydantic import PrivateAttr

from gxdb.dataset import Features, FeatureSet, GeneList, Ints
from gxdb.errors import GxdbError, listing
from gxdb.miners.core.batch import Batch
from gxdb.miners.core.miner import Miner


@dataclass(frozen=True, eq=False)
class _Binding:
    gene_list: GeneList
    selected_on: frozenset[str]
    places: dict[Features, Ints] = field(default_factory=dict)


class ListMiner(Miner):
    """A miner that names a stored gene list. The runner looks the list up before the miner is called."""

    takes_missing: ClassVar[bool] = True

    named: str
    """The name of a stored gene list; see `gxdb gene-list`."""
    _binding: _Binding | None = PrivateAttr(None)

    def bound(self, gene_list: GeneList, selected_on: frozenset[str] = frozenset()) -> Self:
        """A copy that holds its list, and the names of this run's samples that the list was chosen on."""
        copy = self.model_copy()
        copy._binding = _Binding(gene_list, selected_on)
        return copy

    @property
    def gene_list(self) -> GeneList:
        if self._binding is None:
            raise GxdbError(f"{self} has not been given its list. Run it on an experiment.")
        return self._binding.gene_list

    @property
    def selected_on(self) -> frozenset[str]:
        return self._binding.selected_on if self._binding else frozenset()

    def entries(self, features: FeatureSet, note: Callable[[str], None] | None = None) -> Ints:
        """Each feature's place in the list, or -1. `note` is told of entries that no feature answers to."""
        listed = self.gene_list
        assert self._binding
        if features.source not in self._binding.places:
            self._binding.places[features.source] = _places(listed, features.source)
        found, names = self._binding.places[features.source][features.positions], listed.names
        absent = np.setdiff1d(np.arange(len(names)), found) if note else ()
        if note and len(absent):
            note(
                f"{len(absent):,} of the {len(names):,} entries of {self.named!r} are not among the features that "
                f"reach {self.name}: {listing(names[place] for place in absent)}."
            )
        return found

    def all_entries(self, batch: Batch, report: bool = True) -> list[Ints]:
        note = batch.notes.append if report and len(batch) == 1 else None
        return [self.entries(batch.features(resample), note) for resample in range(len(batch))]


def _places(listed: GeneList, features: Features) -> Ints:
    """An entry stands for the features of its name or, if there are none, for all features of its gene."""
    here, by_name, by_gene = set(features.names), dict[str, int](), dict[str | None, int]()
    for place, (name, gene) in enumerate(zip(listed.names, listed.genes, strict=True)):
        if name in here:
            by_name.setdefault(name, place)
        else:
            by_gene.setdefault(gene, place)
    return np.array(
        [by_name.get(name, by_gene.get(gene, -1)) for name, gene in zip(features.names, features.genes, strict=True)]
    )
