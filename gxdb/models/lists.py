"""Gene lists and outside rankings."""

from datetime import datetime

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from gxdb.models.base import CLUSTERED, Base, part_of, refers_to


class GeneList(Base):
    """It never changes, so the runs that used it can be repeated."""

    __tablename__ = "gxdb_gene_lists"

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    source: Mapped[str]
    is_ordered: Mapped[bool]
    created_at: Mapped[datetime]


class ListEntry(Base):
    __tablename__ = "gxdb_list_entries"
    __table_args__ = (CLUSTERED,)

    list_id: Mapped[int] = part_of("gene_lists", primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    gene: Mapped[str]
    score: Mapped[float | None]


class ListSample(Base):
    """A sample that a list was chosen from. Its digest outlives it, and finds it again under any other name."""

    __tablename__ = "gxdb_list_samples"
    __table_args__ = (CLUSTERED,)

    list_id: Mapped[int] = part_of("gene_lists", primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    sample_id: Mapped[int | None] = mapped_column(ForeignKey("gxdb_samples.id", ondelete="SET NULL"), index=True)
    digest: Mapped[str]


class RunList(Base):
    __tablename__ = "gxdb_run_lists"
    __table_args__ = (CLUSTERED,)

    run_id: Mapped[int] = part_of("runs", primary_key=True)
    list_id: Mapped[int] = refers_to("gene_lists", primary_key=True)
