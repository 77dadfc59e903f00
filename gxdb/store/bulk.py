"""Writing many rows at once, past the ORM, which would take thirty times as long."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice, repeat
from typing import Any

import numpy as np
from sqlalchemy import Connection, insert, text
from sqlalchemy.dialects.sqlite import insert as sqlite_insert

from gxdb.models import Base
from gxdb.models.data import Counter
from gxdb.store.connection import driver

PARAMETERS_PER_STATEMENT = 900


def insert_columns(connection: Connection, model: type[Base], **columns: Any) -> None:
    """Insert columns given as arrays, lists or constants. None leaves a column NULL, and so does NaN a cell."""
    given = {name: values for name, values in columns.items() if values is not None}
    (count,) = {len(values) for values in given.values() if isinstance(values, np.ndarray | list)}
    cells = [_cells(values, count, connection.dialect.name) for values in given.values()]
    insert_rows(connection, model, list(given), zip(*cells, strict=True))


def insert_rows(connection: Connection, model: type[Base], names: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    target = f"{model.__tablename__} ({', '.join(names)})"
    rows = iter(rows)
    if connection.dialect.name == "sqlite":
        # Many rows to a statement halves the time of executemany.
        marks = f"({', '.join('?' * len(names))})"
        while cells := list(chain.from_iterable(islice(rows, PARAMETERS_PER_STATEMENT // len(names)))):
            driver(connection).execute(
                f"INSERT INTO {target} VALUES {', '.join([marks] * (len(cells) // len(names)))}", cells
            )
    elif (first := next(rows, None)) is not None:
        types = [model.__table__.c[name].type.compile(connection.dialect).lower() for name in names]
        with driver(connection).cursor() as cursor, cursor.copy(f"COPY {target} FROM STDIN (FORMAT BINARY)") as copy:
            copy.set_types(types)
            for row in chain([first], rows):
                copy.write_row(row)


def insert_numbered(connection: Connection, model: type[Base], **values: Any) -> int:
    """Insert one row under an id that no row of its table has ever had."""
    if connection.dialect.name == "sqlite":
        first = sqlite_insert(Counter).values(name=model.__tablename__, value=1)
        following = first.on_conflict_do_update(index_elements=["name"], set_={"value": Counter.value + 1})
        values["id"] = connection.scalar(following.returning(Counter.value))
    return connection.execute(insert(model).returning(model.__table__.c.id), values).scalar_one()


def refresh_statistics(connection: Connection) -> None:
    """Analyse those of gxdb's PostgreSQL tables that have doubled. Stale statistics slow the views a hundredfold.

    The tables that every plan starts from multiply within their first pages, so while small they are always analysed.
    """
    if connection.dialect.name != "postgresql":
        return
    stale = """SELECT relname FROM pg_class
        WHERE oid IN (SELECT to_regclass(name) FROM unnest(CAST(:names AS text[])) name)
          AND pg_has_role(relowner, 'USAGE')
          AND (pg_relation_size(oid) / current_setting('block_size')::int > 2 * relpages
               OR relname IN ('gxdb_experiments', 'gxdb_runs', 'gxdb_rankings') AND relpages < 4)"""
    if names := connection.scalars(text(stale), {"names": list(Base.metadata.tables)}).all():
        connection.exec_driver_sql(f"ANALYZE (SKIP_LOCKED) {', '.join(names)}")


def _cells(values: Any, count: int, dialect: str) -> Iterable[Any]:
    if isinstance(values, list):
        return values
    if not isinstance(values, np.ndarray):
        return repeat(values, count)
    if values.dtype.kind == "f" and dialect != "sqlite":  # SQLite stores NaN as NULL by itself
        values = np.where(np.isnan(values), np.array(None), values)
    return values.tolist()
