"""Storing features, and matching those of a new file with the stored ones."""

from collections import Counter

import numpy as np
from sqlalchemy import Connection

from gxdb.dataset import Features, Floats, Ints
from gxdb.errors import GxdbError, listing
from gxdb.models.data import BLOCK_SIZE, ID_STRIDE, Feature
from gxdb.store.bulk import insert_columns
from gxdb.store.connection import driver


def add_measured(
    connection: Connection, experiment_id: int, first_position: int, features: Features, values: Floats
) -> None:
    """`values` holds some samples' values of these features."""
    positions, present = first_position + np.arange(len(features)), np.isfinite(values)
    with np.errstate(all="ignore"):
        levels = np.where(present, values, 0).sum(axis=0) / present.sum(axis=0)
    place = {"block": positions // BLOCK_SIZE, "slot": positions % BLOCK_SIZE}
    _add(
        connection,
        features,
        id=experiment_id * ID_STRIDE + positions,
        experiment_id=experiment_id,
        level=levels,
        **place,
    )


def add_derived(
    connection: Connection, experiment_id: int, run_id: int, first_position: int, features: Features
) -> Ints:
    """Returns their ids."""
    ids = -run_id * ID_STRIDE + first_position + np.arange(len(features))
    _add(connection, features, id=ids, experiment_id=experiment_id, run_id=run_id)
    return ids


def _add(connection: Connection, features: Features, **columns: object) -> None:
    # In sorted order, so that two imports lock shared genes in the same order and cannot deadlock.
    genes = sorted({gene for gene in features.genes if gene is not None})
    if connection.dialect.name == "sqlite":
        driver(connection).executemany("INSERT OR IGNORE INTO gxdb_genes VALUES (?)", zip(genes))
    else:
        driver(connection).execute("INSERT INTO gxdb_genes SELECT unnest(%b::text[]) ON CONFLICT DO NOTHING", [genes])
    insert_columns(connection, Feature, name=list(features.names), gene=list(features.genes), **columns)


def match_features(stored: Features, incoming: Features) -> Ints:
    """Each incoming feature's stored position, by name. New features get the positions after the stored ones."""
    if list(stored.names) == list(incoming.names):
        return np.arange(len(stored))
    position_of = {key: position for position, key in enumerate(_numbered(stored))}
    positions = np.array([position_of.get(key, -1) for key in _numbered(incoming)])
    known = positions >= 0
    if not known.any():
        raise GxdbError(
            f"The new samples share no feature with the experiment. They have {listing(incoming.names, 3)}; it has "
            f"{listing(stored.names, 3)}. Import them under another name."
        )
    # Rows that share a name can be told apart only by their order.
    before, now = Counter(stored.names), Counter(incoming.names)
    repeated = [name for name in now if name in before and max(before[name], now[name]) > 1]
    if repeated and ((np.diff(positions[known]) < 0).any() or any(before[name] != now[name] for name in repeated)):
        raise GxdbError(
            f"The feature names {listing(repeated, 4)} repeat, and the new rows differ from the stored ones in "
            "order or "
            "number, so they can't be matched. Save the rows as in the first file."
        )
    positions[~known] = len(stored) + np.arange(np.count_nonzero(~known))
    return positions


def _numbered(features: Features) -> list[tuple[str, int]]:
    seen: Counter[str] = Counter()
    keys = []
    for name in features.names:
        keys.append((name, seen[name]))
        seen[name] += 1
    return keys
