"""Numbers as people and spreadsheets write them."""

import math
import re
from collections.abc import Iterable

from gxdb.errors import GxdbError

MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "null", "none", "nd", "n.d.", "missing", "<na>", "\\n"}
    | {"?", ".", "-", "--", "\u2013", "\u2014"}
    | {"#n/a", "#na", "#num!", "#div/0!", "#value!", "#null!"}
)

_SPACES = " \u00a0\u202f'\u2019"
_GROUPED = {
    point: re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:[{other}{_SPACES}]\d{{3}})+(?:\{point}\d*)?")
    for point, other in (".,", ",.")
}
_COULD_BE_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


def read_number(cell: str, decimal: str) -> float | None:
    """A cell's value: NaN if it says that it is missing, and None if it is no number."""
    other = "," if decimal == "." else "."
    if "_" in cell:  # Python would read 1_2 as 12
        return None
    if other not in cell:
        try:
            return float(cell.replace(decimal, "."))
        except ValueError:
            pass
    text = cell.strip().replace("\u2212", "-")
    if text.casefold() in MISSING:
        return math.nan
    if _GROUPED[decimal].fullmatch(text):
        text = re.sub(f"[{other}{_SPACES}]", "", text)
    return None if text == cell else read_number(text, decimal)


def is_number(cell: str) -> bool:
    return read_number(cell, ".") is not None or read_number(cell, ",") is not None


def find_decimal(cells: Iterable[str], separator: str, source: str) -> str:
    """The decimal mark, from the first cell that can be read in only one way."""
    doubtful = ""
    for cell in cells:
        if "," not in cell and "." not in cell:
            continue
        if _COULD_BE_EITHER.fullmatch(cell.strip()):
            doubtful = max(doubtful, cell.strip(), key=lambda text: ("," in text, len(text)))
        elif len(marks := [mark for mark in ".," if read_number(cell, mark) is not None]) == 1:
            return marks[0]
    if "," in doubtful and separator != ";":
        raise GxdbError(
            f"{source} has numbers such as {doubtful}, where the comma may mark decimals or thousands. "
            "Say which with --decimal , or --decimal ."
        )
    return "," if "," in doubtful else "."
