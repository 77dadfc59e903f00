"""A delimited matrix: features in rows, samples in columns."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from gxdb.dataset import MAX_FEATURES, MAX_SAMPLES, Floats
from gxdb.errors import GxdbError, listing
from gxdb.formats.delimited import HEAD_LINES, Table
from gxdb.formats.numbers import MISSING, find_decimal, is_number, read_number
from gxdb.formats.text import FilePath, read_text

ID_HEADING = re.compile(
    r"#?((gene|probe|set|feature|symbol|name|id|ref|sample|transcript|accession|ensembl|entrez)s?[ ._-]?)+",
    re.IGNORECASE,
)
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
    """Text columns between the row names and the values."""

    def genes(self, notes: list[str]) -> list[str]:
        heading = next((heading for heading in self.annotations if GENE_HEADING.fullmatch(heading)), None)
        if others := [other for other in self.annotations if other != heading]:
            notes.append(f"Text columns are not samples, and were not stored: {listing(others)}.")
        if heading is None:
            return self.rows
        notes.append(f"Took the genes from the column {heading!r}.")
        pairs = zip(self.annotations[heading], self.rows, strict=True)
        return [row if gene.casefold() in MISSING or gene == "---" else gene for gene, row in pairs]


def read_matrix(path: FilePath, decimal: str | None = None) -> Grid:
    table = Table.of(read_text(path), str(path))
    names = table.header.cells
    if len(names) > MAX_SAMPLES:
        raise GxdbError(f"{path} has {len(names):,} columns, over the limit of {MAX_SAMPLES:,}.")
    head = [row.cells for row in islice(table.rows(), min(HEAD_LINES, 20 + EVIDENCE_CELLS // len(names)))]
    if not head:
        raise GxdbError(f"{path} has no rows below its header. Check that the file is complete.")
    columns = enumerate(zip(names, zip(*head, strict=True), strict=True))
    first = next((index for index, column in columns if index and _is_sample(*column)), None)
    if first is None:
        raise GxdbError(
            f"{path} has no column of numbers. It needs features in rows and samples in columns, separated by tabs, "
            "commas or semicolons."
        )
    _require_sample_names(table, first)
    decimal = decimal or _decimal(table, first, head)
    texts, values = _read_clean(table, first, decimal) or _read_carefully(table, first, decimal)
    # R and pandas may put row numbers, without a heading, before the real names.
    start = 1 if first > 1 and not names[0] and all(map(str.isdigit, texts[0])) else 0
    if not names[0] and not start and first > 1 and all(map(is_number, texts[1])):
        raise GxdbError(
            f"{path}, line {table.header.line}: the column of numbers headed {names[1]!r} is no sample. "
            "The header may lack a sample's name; give it one cell for each column."
        )
    annotations = dict(zip(names[start + 1 : first], texts[start + 1 :], strict=True))
    return Grid(values, names[first:], texts[start], annotations)


def _is_sample(heading: str, cells: Sequence[str]) -> bool:
    """By majority, so that a slip in a sample's column is reported and does not turn it into annotation."""
    present = [cell.strip() for cell in cells if cell.strip().casefold() not in MISSING]
    if ID_HEADING.fullmatch(heading) and re.search("gene|probe|entrez|id", heading.lower()):
        return False
    return 2 * sum(map(is_number, present)) >= len(present)


def _require_sample_names(table: Table, first: int) -> None:
    corner, names = table.header.cells[0], table.header.cells[first:]
    if corner and not ID_HEADING.fullmatch(corner) and all(map(is_number, names)):
        raise GxdbError(
            f"{table.source}, line {table.header.line}: found numbers where the header should name the samples. Add a "
            "header with one cell for each column or, if these are the names, write `gene` in its first cell."
        )
    if "" in names:
        raise GxdbError(
            f"{table.source}, line {table.header.line}: "
            f"column {first + names.index('') + 1} has no name. Name or remove it."
        )


def _decimal(table: Table, first: int, head: list[list[str]]) -> str:
    numbers = "".join(cell for cells in head for cell in cells[first:])
    # Only a comma can leave doubt, so only then is the whole file searched for a cell that settles it.
    if "," not in numbers and ("." in numbers or table.separator == "," or table.text.find(",", table.header.end) < 0):
        return "."
    return find_decimal((cell for row in table.rows() for cell in row.cells[first:]), table.separator, table.source)


def _read_clean(table: Table, first: int, decimal: str) -> tuple[list[list[str]], Floats] | None:
    """Arrow's parser, which is exact and uses every core. None if the file needs more tolerance, or has a fault."""
    import pyarrow as pa
    from pyarrow import csv

    width, row = len(table.header.cells), next(table.rows())
    line = table.text[table.header.end : row.end]
    trailing = max(line.count(table.separator) + 1 - width, 0) if line.rstrip("\r\n").endswith(table.separator) else 0
    types = [pa.string()] * first + [pa.float64()] * (width - first) + [pa.null()] * trailing
    names = [str(index) for index in range(len(types))]
    body = pa.py_buffer(table.text.encode()).slice(len(table.text[: table.header.end].encode()))
    try:
        arrow = csv.read_csv(
            pa.BufferReader(body),
            csv.ReadOptions(column_names=names, block_size=min(max(1000 * len(line), 2**20), 2**28)),
            csv.ParseOptions(delimiter=table.separator),
            csv.ConvertOptions(
                column_types=dict(zip(names, types, strict=True)),
                null_values=[spelling for word in MISSING for spelling in {word, word.upper(), word.title()}],
                decimal_point=decimal,
            ),
        )
    except pa.ArrowInvalid:
        return None
    del body
    texts = [[cell.strip() for cell in arrow[index].to_pylist()] for index in range(first)]
    if "" in texts[0] or re.search('[\r\n"]|(^|\0)#', "\0".join(texts[0])):
        return None
    values = np.empty((width - first, len(arrow)))
    for row_of_values, column in zip(values, arrow.columns[first:width], strict=True):
        row_of_values[:] = column.to_numpy()
    return texts, values


def _read_carefully(table: Table, first: int, decimal: str) -> tuple[list[list[str]], Floats]:
    """Row by row, accepting every spelling of a number, and naming the line of a fault."""
    texts: list[list[str]] = [[] for _ in range(first)]
    rows: list[Floats] = []
    for line, cells, _ in table.rows():
        if not cells[0].strip():
            raise GxdbError(f"{table.source}, line {line}: the row has no name in its first cell. Name or remove it.")
        if "\n" in cells[0].strip():
            raise GxdbError(f"{table.source}, line {line}: a quotation mark is never closed. Close or remove it.")
        if len(rows) == MAX_FEATURES:
            raise GxdbError(f"{table.source} has more rows than the limit of {MAX_FEATURES:,}.")
        for column, cell in zip(texts, cells, strict=False):
            column.append(cell.strip())
        numbers = [_quick(cell, decimal) for cell in cells[first:]]
        if None in numbers:
            index = first + numbers.index(None)
            raise GxdbError(
                f"{table.source}, line {line}, column {table.header.cells[index]!r}: "
                f"{cells[index][:40]!r} is not a number"
                f"{' with a decimal comma' if decimal == ',' else ''}. Correct it, or write NA if the value is missing."
            )
        rows.append(np.array(numbers))
    return texts, np.stack(rows, axis=1)


def _quick(cell: str, decimal: str) -> float | None:
    try:
        return float(cell) if decimal == "." and "_" not in cell else read_number(cell, decimal)
    except ValueError:
        return read_number(cell, decimal) if cell else math.nan
