"""Keeping values that no column type can hold, and giving any value a form as text."""

import json
from typing import Any

import polars as pl


def json_column(values: list[Any]) -> pl.Series:
    """A typed column if that changes no value, else one of Python objects.

    polars' inference would turn `1` beside `"a7"` into text, and give objects each other's keys.
    """
    import pyarrow as pa  # slow to import, and only JSON needs it

    try:
        typed = pa.array(values)
        nested = pa.types.is_nested(typed.type)
        # Parquet has no empty struct.
        if not nested or (typed.to_pylist() == values and "struct<>" not in str(typed.type)):
            return pl.Series(typed)
    except (pa.ArrowException, OverflowError):
        pass
    return pl.Series(values, dtype=pl.Object)


def as_text(column: pl.Series) -> pl.Series:
    """Text stays as it is, bytes become hex, and what is nested becomes JSON."""
    column = column.alias("text")  # polars reads some names as patterns
    if column.dtype == pl.Binary:
        return column.bin.encode("hex")
    if column.dtype == pl.Duration:
        return column.dt.to_string()
    if column.dtype == pl.Object or column.dtype.is_nested():
        texts = [
            value if value is None or isinstance(value, str) else to_json(value)
            for value in column.to_list()
        ]
        return pl.Series(column.name, texts, pl.String)
    return column.cast(pl.String)


def to_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)
