"""SQL that reads one float64 out of a block, bit for bit, with no extension on either engine.

The expressions read the block `b.data` at a slot. NaN comes out as NULL.
"""

from sqlalchemy.orm import Mapped, mapped_column

from gxdb.models.base import Base


class FloatScale(Base):
    """What the top 12 bits of a float64 mean. SQLite may lack pow(), so its view looks this up."""

    __tablename__ = "gxdb_float_scales"

    top: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    scale: Mapped[float | None]
    """The signed value of the mantissa's last bit, or NULL for infinities and NaN."""
    normal: Mapped[bool]
    """Whether the mantissa has its hidden leading bit."""
    infinity: Mapped[float | None]


def value_sql(dialect: str, slot: str) -> str:
    # Finding a byte in the run of all non-zero bytes gives its value.
    all_bytes = bytes(range(1, 256)).hex()
    sqlite = dialect == "sqlite"
    byte = [
        f"instr(x'{all_bytes}', substr(b.data, {slot} * 8 + {index + 1}, 1))"
        if sqlite
        else f"get_byte(b.data, {slot} * 8 + {index})::int8"
        for index in range(8)
    ]
    mantissa = " | ".join([f"(({byte[6]} & 15) << 48)", *(f"({byte[index]} << {8 * index})" for index in range(6))])
    top = f"(({byte[7]} << 4) | ({byte[6]} >> 4))"
    if sqlite:
        return f"""(
            SELECT CASE WHEN scale IS NOT NULL THEN scale * ((normal << 52) + m) WHEN m = 0 THEN infinity END
            FROM (SELECT x.scale, x.normal, x.infinity, {mantissa} AS m
                  FROM gxdb_float_scales x WHERE x.top = {top}))"""
    return f"""(1 - 2 * ({byte[7]} >> 7)) * CASE {top} & 2047
        WHEN 2047 THEN CASE WHEN ({mantissa}) = 0 THEN 'Infinity'::float8 END
        WHEN 0 THEN ({mantissa}) * power(2::float8, -1074)
        ELSE (({mantissa}) + 4503599627370496) * power(2::float8, ({top} & 2047) - 1075) END"""
