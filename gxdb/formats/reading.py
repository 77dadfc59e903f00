"""A matrix and a sample sheet, from files or from memory, joined by name into one dataset."""

import os
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace

from gxdb.dataset import MAX_FEATURES, MAX_SAMPLES, SCALES, Dataset, Features, Labels, require_storable
from gxdb.errors import GxdbError, counted, listing, unknown
from gxdb.formats.matrix import Grid, read_matrix
from gxdb.formats.scale import guess_scale
from gxdb.formats.sheet import Sheet, read_sheet

SUBJECT_HEADING = r"(patient|donor|individual|participant|subject|mouse|animal)[ ._-]?(id)?"


@dataclass(frozen=True, eq=False)
class Reading:
    """A dataset on its way in, whose sheet has yet to be matched with its samples."""

    dataset: Dataset
    sheet: Sheet | None
    notes: list[str]

    def labelled(self, stored: Collection[str], allow_unmatched: bool) -> Dataset:
        """The sheet may also list samples that the experiment holds already, and leave those out."""
        dataset = self.dataset
        if self.sheet is None:
            return dataset
        known = {*dataset.samples, *stored}
        listed, labels = self.sheet.labels(known, self.notes)
        unlisted = set(dataset.samples) - {*listed, *stored}
        only_matrix = [name for name in dataset.samples if name in unlisted]
        only_sheet = [name for name in listed if name not in known]
        sides = (
            f"Only in the matrix ({len(only_matrix)}): {listing(only_matrix)}. "
            f"Only in the sheet ({len(only_sheet)}): {listing(only_sheet)}."
        )
        if only_matrix or only_sheet:
            if not allow_unmatched or len(only_sheet) == len(listed):
                raise GxdbError(f"The sample names don't match. {sides} {self._advice(only_matrix, only_sheet)}")
            self.notes.append(f"Some sample names don't match. {sides}")
        for name in labels:
            repeats = len(set(labels[name].values())) < len(labels[name])
            if repeats and "subject" not in labels and re.fullmatch(SUBJECT_HEADING, name, re.IGNORECASE):
                self.notes.append(
                    f"Some samples share a {name!r}. Name that column subject, or they count as independent."
                )
        if "class" not in labels and not stored:
            self.notes.append(
                f"The sheet has no column named class, so runs will need --label. Its labels: {listing(labels)}."
            )
        return replace(dataset, labels=_only(labels, known))

    def _advice(self, only_matrix: list[str], only_sheet: list[str]) -> str:
        assert self.sheet
        rows = set(self.dataset.features.names)
        if any(column and rows.issuperset(column) for column in self.sheet.columns) and len(only_matrix) == len(
            self.dataset.samples
        ):
            return "The sheet names the matrix's rows; if samples are in rows, add --transpose."
        if not set(self.sheet.headings).isdisjoint(only_matrix):
            return "The sheet seems to lack a header; add one, such as: sample, class."
        return "Correct the names, or add --allow-unmatched to import the matrix with the labels that do match."


def read(data: object, samples: object, scale: str | None, transpose: bool, decimal: str | None) -> Reading:
    if scale is not None and scale not in SCALES:
        raise unknown("scale", scale, SCALES)
    if decimal not in (None, ".", ","):
        raise unknown("decimal mark", str(decimal), ".,")
    sheet = None if samples is None else as_sheet(samples)
    if isinstance(data, Dataset):
        return Reading(data, sheet, [])
    notes: list[str] = []
    grid = _as_grid(data, decimal).without_total(notes)
    if transpose:
        if grid.annotations:
            raise GxdbError(
                f"With samples in rows, these text columns belong in the sample sheet: {listing(grid.annotations)}."
            )
        grid = Grid(grid.values.T.copy(), grid.rows, grid.columns, {})
    genes = grid.genes(notes)
    _require_names(grid, genes)
    if scale is None:
        scale = guess_scale(grid.values)
        notes.append(
            f"The values look {'like counts' if scale == 'counts' else scale}. "
            "If they are not, pass --scale or run `gxdb scale`."
        )
    return Reading(Dataset(grid.values, Features(grid.rows, genes), grid.columns, scale), sheet, notes)


def as_sheet(samples: object) -> Sheet:
    if isinstance(samples, str | os.PathLike):
        return read_sheet(samples)
    from gxdb.formats.frames import sheet_of

    return sheet_of(samples)


def _as_grid(data: object, decimal: str | None) -> Grid:
    if isinstance(data, str | os.PathLike):
        return read_matrix(data, decimal)
    from gxdb.formats.frames import grid_of

    return grid_of(data)


def _require_names(grid: Grid, genes: list[str]) -> None:
    for what, names, limit in (("feature", grid.rows, MAX_FEATURES), ("sample", grid.columns, MAX_SAMPLES)):
        if len(names) > limit:
            raise GxdbError(f"The matrix has {counted(len(names), what)}, over the limit of {limit:,}.")
        require_storable(f"{what} name", names)
    require_storable("gene name", genes)
    if repeated := [name for name, count in Counter(grid.columns).items() if count > 1]:
        raise GxdbError(f"Sample names repeat in the matrix: {listing(repeated)}. Give each sample a name of its own.")


def _only(labels: Labels, samples: Collection[str]) -> Labels:
    return {
        label: {name: value for name, value in values.items() if name in samples} for label, values in labels.items()
    }
