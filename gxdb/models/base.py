"""What all tables share: names that can't collide with a host's, and types that both engines agree on."""

from datetime import datetime
from typing import Any, ClassVar

from sqlalchemy import BigInteger, DateTime, Double, ForeignKey, Integer, LargeBinary, MetaData, Text
from sqlalchemy.orm import DeclarativeBase, MappedColumn, mapped_column

PREFIX = "gxdb_"
VERSION_TABLE = "gxdb_alembic_version"

BigKey = BigInteger().with_variant(Integer(), "sqlite")
"""SQLite's INTEGER has 64 bits, and only that spelling makes the key the row id."""

CLUSTERED = {"sqlite_with_rowid": False}


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "%(table_name)s_pk",
            "fk": "%(table_name)s_%(column_0_N_name)s_fk",
            "uq": "%(table_name)s_%(column_0_N_name)s_uq",
            "ix": "%(table_name)s_%(column_0_N_name)s_ix",
            "ck": "%(table_name)s_%(constraint_name)s_ck",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        str: Text,
        float: Double,
        bytes: LargeBinary,
        datetime: DateTime(timezone=True),
    }


def part_of(table: str, **options: Any) -> MappedColumn[Any]:
    """A reference to the row that this one is deleted with."""
    return mapped_column(ForeignKey(f"{PREFIX}{table}.id", ondelete="CASCADE"), **options)


def refers_to(table: str, **options: Any) -> MappedColumn[Any]:
    """A reference that keeps its row from being deleted. The index lets a deletion check that quickly."""
    return mapped_column(ForeignKey(f"{PREFIX}{table}.id"), index=True, **options)
