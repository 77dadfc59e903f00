"""The matrix as blocks of bytes."""

import hashlib
from collections.abc import Iterator, Sequence

import numpy as np
from sqlalchemy import Connection

from gxdb.dataset import Floats
from gxdb.models.data import BLOCK_SIZE, Block
from gxdb.store.bulk import insert_rows
from gxdb.store.connection import driver

Version = tuple[int, int]
"""A sample's id, and the number of one of its versions."""

STORED = np.dtype("<f8")


def write_blocks(
    connection: Connection, experiment_id: int, versions: Sequence[Version], values: Floats, rows: Sequence[int]
) -> None:
    """Block by block across the samples, so that one gene's values lie together."""
    blocks = (
        (experiment_id, number, *version, data)
        for number, start in enumerate(range(0, values.shape[1], BLOCK_SIZE))
        for version, data in zip(versions, packed(values[rows, start : start + BLOCK_SIZE]), strict=True)
    )
    insert_rows(connection, Block, ["experiment_id", "block", "sample_id", "version", "data"], blocks)


def packed(part: Floats) -> Iterator[memoryview]:
    """One block for each row."""
    if part.shape[1] < BLOCK_SIZE:
        part = np.pad(part, [(0, 0), (0, BLOCK_SIZE - part.shape[1])], constant_values=np.nan)
    return (row.data for row in np.ascontiguousarray(part, STORED).view(np.uint8))


def read_blocks(connection: Connection, experiment_id: int, versions: Sequence[Version], width: int) -> Floats:
    """These versions' values, one row each. Features that came after a version are NaN in it."""
    values = np.empty((len(versions), width))
    row_of = {version: row for row, version in enumerate(versions)}
    sqlite = connection.dialect.name == "sqlite"
    cursor = driver(connection).cursor() if sqlite else driver(connection).cursor(binary=True)
    query = "SELECT sample_id, version, data FROM gxdb_blocks WHERE experiment_id = {0} AND block = {0}".format(
        "?" if sqlite else "%s"
    )
    for number, start in enumerate(range(0, width, BLOCK_SIZE)):
        found = [row for row in cursor.execute(query, (experiment_id, number)).fetchall() if row[:2] in row_of]
        part = values[:, start : start + BLOCK_SIZE]
        if len(found) < len(versions):
            part[:] = np.nan
        stored = np.frombuffer(b"".join([row[2] for row in found]), STORED).reshape(-1, BLOCK_SIZE)
        part[[row_of[row[:2]] for row in found]] = stored[:, : part.shape[1]]
    cursor.close()
    return values


def fingerprint(values: Floats) -> tuple[str, int]:
    """A sample's digest and its number of missing values. Adding features that it lacks keeps the digest."""
    missing = np.isnan(values)
    count = int(np.count_nonzero(missing))
    if count:
        end = 0 if count == len(values) else len(values) - int(missing[::-1].argmin())
        values = np.where(missing, np.nan, values)[:end]  # NaN has many bit patterns
    return hashlib.sha256(np.ascontiguousarray(values, STORED).data).hexdigest(), count
