"""pandas objects as matrices and sample sheets."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from gxdb.errors import GxdbError
from gxdb.formats.matrix import Grid
from gxdb.formats.sheet import Sheet


def grid_of(frame: object) -> Grid:
    """Features in rows. They are named by the index or, where that is only row numbers, by the first text column."""
    if not isinstance(frame, pd.DataFrame):
        raise GxdbError(f"The data must be a file's path or a DataFrame, not {type(frame).__name__}.")
    if frame.index.nlevels > 1 or frame.columns.nlevels > 1:
        raise GxdbError("The DataFrame has a MultiIndex. Give each feature and each sample one name.")
    headings = _texts(frame.columns)
    first = next((index for index in range(len(headings)) if _holds_numbers(frame.iloc[:, index])), None)
    if first is None or frame.empty:
        raise GxdbError("The DataFrame has no numbers. It needs features in rows and samples in columns.")
    texts = [(headings[index], _texts(frame.iloc[:, index])) for index in range(first)]
    rows = (
        texts.pop(0)[1] if texts and frame.index.name is None and frame.index.dtype.kind == "i" else _texts(frame.index)
    )
    numbers = frame.iloc[:, first:]
    for index, dtype in enumerate(numbers.dtypes):
        column = numbers.iloc[:, index] if dtype.kind not in "fiu" else None
        if column is not None and (faulty := (_as_numbers(column).isna() & column.notna()).to_numpy()).any():
            row = int(faulty.argmax())
            raise GxdbError(
                f"Row {rows[row]!r}, column {headings[first + index]!r} of the DataFrame holds {column.iloc[row]!r}, "
                "which is not a number. Correct it, or set it to NaN."
            )
    return Grid(
        np.ascontiguousarray(numbers.to_numpy(np.float64, na_value=np.nan).T), headings[first:], rows, dict(texts)
    )


def sheet_of(samples: object) -> Sheet:
    """A DataFrame of labels, or a Series or mapping from sample to class."""
    if isinstance(samples, Mapping):
        samples = pd.Series(samples, dtype=object)
    if isinstance(samples, pd.Series):
        samples = samples.to_frame(samples.name or "class")
    if not isinstance(samples, pd.DataFrame):
        raise GxdbError(
            "The samples must be a file's path, a DataFrame, or a Series or dict of classes, not "
            f"{type(samples).__name__}."
        )
    columns = [_texts(samples.index), *(_texts(column) for _, column in samples.items())]
    return Sheet("The table of samples", [str(samples.index.name or ""), *_texts(samples.columns)], columns)


def as_text(value: Any) -> str:
    """Missing is empty. 1.0 is 1, because a column of whole numbers turns to floats at its first gap."""
    if isinstance(value, str):
        return value.strip()
    if pd.isna(value):
        return ""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def _texts(values: Iterable[Any]) -> list[str]:
    return [as_text(value) for value in list(values)]


def _as_numbers(column: "pd.Series[Any]") -> "pd.Series[Any]":
    return pd.to_numeric(column.astype(object), errors="coerce")


def _holds_numbers(column: "pd.Series[Any]") -> bool:
    return column.dtype.kind in "fiu" or 2 * _as_numbers(column).count() >= column.count()
