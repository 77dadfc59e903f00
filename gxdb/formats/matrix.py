"""A delimited matrix: which columns name the features, and which are samples."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from gxdb.dataset import MAX_SAMPLES, Floats
from gxdb.errors import GxdbError, listing
from gxdb.formats.cells import Columns, read_cells
from gxdb.formats.delimited import HEAD_LINES, Table
from gxdb.formats.numbers import MISSING, find_decimal, is_number
from gxdb.formats.text import FilePath, read_text

_ID_WORD = r"(?:gene|probe|set|feature|symbol|name|id|ref|sample|transcript|accession|ensembl|entrez)s?[ ._-]?"
ID_HEADING = re.compile(rf"#?(?:{_ID_WORD})+", re.IGNORECASE)
GENE_HEADING = re.compile(r"(hgnc|hugo|gene)?[ ._-]?symbol|gene([ ._-]?name)?", re.IGNORECASE)
EVIDENCE_CELLS = 20_000


@dataclass(frozen=True, eq=False)
class Grid:
    """Numbers with names on both sides, as the source had them."""

    values: Floats
    """Columns x rows."""
    columns: list[str]
    rows: list[str]
    annotations: dict[str, list[str]]
    """The other text columns."""

    def genes(self, notes: list[str]) -> list[str]:
        heading = next((heading for heading in self.annotations if GENE_HEADING.fullmatch(heading)), None)
        if others := [other for other in self.annotations if other != heading]:
            notes.append(f"These columns are not samples, and were not stored: {listing(others)}.")
        if heading is None:
            return self.rows
        notes.append(f"Took the genes from the column {heading!r}.")
        pairs = zip(self.annotations[heading], self.rows, strict=True)
        return [row if gene.casefold() in MISSING or gene == "---" else gene for gene, row in pairs]

    def without_total(self, notes: list[str]) -> "Grid":
        """A spreadsheet's last row may hold the columns' sums."""
        if not re.fullmatch(r"(grand )?(totals?|sum):?", self.rows[-1], re.IGNORECASE):
            return self
        if not np.allclose(np.nansum(self.values[:, :-1], axis=1), self.values[:, -1], rtol=1e-3, atol=0.01):
            return self
        notes.append(f"Left out the last row, {self.rows[-1]!r}, which holds the sums of the others.")
        annotations = {heading: cells[:-1] for heading, cells in self.annotations.items()}
        return Grid(self.values[:, :-1], self.columns, self.rows[:-1], annotations)


def read_matrix(path: FilePath, decimal: str | None = None) -> Grid:
    table = Table.of(read_text(path), str(path))
    headings = table.header.cells
    if len(headings) > MAX_SAMPLES:
        raise GxdbError(f"{path} has {len(headings):,} columns, over the limit of {MAX_SAMPLES:,}.")
    head = [row.cells for row in islice(table.rows(), min(HEAD_LINES, 20 + EVIDENCE_CELLS // len(headings)))]
    if not head:
        raise GxdbError(f"{path} has no rows below its header. Check that the file is complete.")
    evidence = [[cell.strip() for cell in column] for column in zip(*head, strict=True)]
    columns = _classify(table, evidence)
    texts, values = read_cells(table, columns, decimal or _decimal(table, columns.samples, evidence))
    annotations = {headings[index]: cells for index, cells in zip(columns.texts[1:], texts[1:], strict=True)}
    return Grid(values, [headings[index] for index in columns.samples], texts[0], annotations)


def _classify(table: Table, evidence: list[list[str]]) -> Columns:
    headings, place = table.header.cells, f"{table.source}, line {table.header.line}"
    blank = [index for index, cells in enumerate(evidence) if not headings[index] and not any(cells)]
    first, *rest = sorted(set(range(len(headings))) - set(blank))
    texts = [index for index in rest if not _is_sample(headings[index], evidence[index])]
    samples = sorted(set(rest) - set(texts))
    text_follows = bool(texts) and texts[0] == rest[0]
    if text_follows and not headings[first] and all(map(str.isdigit, evidence[first])):
        pass  # row numbers, as R and pandas write them before the real names
    elif texts and ID_HEADING.fullmatch(headings[texts[0]]) and _looks_measured(headings[first], evidence[first]):
        samples.insert(0, first)  # the names come after some samples
    elif text_follows and not headings[first] and all(map(is_number, evidence[rest[0]])):
        raise GxdbError(
            f"{place}: the column of numbers headed {headings[rest[0]]!r} is no sample. "
            "The header may lack a sample's name; give it one cell for each column."
        )
    else:
        texts.insert(0, first)

    names = [headings[index] for index in samples]
    if not samples:
        raise GxdbError(
            f"{table.source} has no column of numbers. It needs features in rows and samples in columns, separated by "
            "tabs, commas or semicolons."
        )
    if "" in names:
        raise GxdbError(f"{place}: column {samples[names.index('')] + 1} has no name. Name or remove it.")
    if headings[texts[0]] and not ID_HEADING.fullmatch(headings[texts[0]]) and all(map(is_number, names)):
        raise GxdbError(
            f"{place}: found numbers where the header should name the samples. Add a header with one cell for each "
            "column or, if these are the names, write `gene` in its first cell."
        )
    return Columns(texts, samples, blank)


def _is_sample(heading: str, cells: Sequence[str]) -> bool:
    """By majority, so that a slip in a sample's column is reported and does not turn it into annotation."""
    if ID_HEADING.fullmatch(heading) and re.search("gene|probe|entrez|id", heading.lower()):
        return False
    present = [cell for cell in cells if cell.casefold() not in MISSING]
    return 2 * sum(map(is_number, present)) >= len(present)


def _looks_measured(heading: str, cells: Sequence[str]) -> bool:
    """Whole numbers in a first column could be ids, so only fractions make it a sample."""
    return bool(heading) and all(map(is_number, cells)) and any("." in cell or "," in cell for cell in cells)


def _decimal(table: Table, samples: list[int], evidence: list[list[str]]) -> str:
    seen = "".join(cell for index in samples for cell in evidence[index])
    # Only a comma can leave doubt, so only then is the whole file searched for a cell that settles it.
    if "," not in seen and ("." in seen or table.separator == "," or table.text.find(",", table.header.end) < 0):
        return "."
    return find_decimal((row.cells[index] for row in table.rows() for index in samples), table.separator, table.source)
