"""Keeping values that no column type can hold, and converting any value to text."""

import json
import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import polars as pl

from parasure.tables.records import DEEPEST_NESTING, too_deep


def json_column(values: list[Any]) -> pl.Series:
    """Return a typed column if that changes no value, else a column of Python objects.

    polars' inference would turn `1` beside `"a7"` into text, and give objects each other's keys.
    """
    import pyarrow as pa  # slow to import, and delimited text doesn't need it

    with suppress(pa.ArrowException, OverflowError):
        if _share_a_type(values, DEEPEST_NESTING):
            return pl.Series(pa.array(values))
    return pl.Series(values, dtype=pl.Object)


def as_text(column: pl.Series) -> pl.Series:
    """Convert a column to text. Bytes become hexadecimal, and nested values become JSON."""
    column = column.alias("text")  # polars reads some names as patterns
    if isinstance(column.dtype, pl.BaseExtension):
        column = column.ext.storage()
    if column.dtype == pl.Binary:
        return column.bin.encode("hex")
    if column.dtype == pl.Duration:
        return column.dt.to_string()
    if column.dtype == pl.Object or column.dtype.is_nested():
        return pl.Series(column.name, list(map(_text, column.to_list())), pl.String)
    return column.cast(pl.String)


def with_text(table: pl.DataFrame, chosen: Callable[[pl.DataType], bool]) -> pl.DataFrame:
    """Convert the columns of the chosen types to text."""
    return pl.DataFrame({c.name: as_text(c) if chosen(c.dtype) else c for c in table})


def to_json(value: Any, allow_nan: bool = False) -> str:
    """Serialise any value. JSON lacks NaN and infinity, so they become null unless allowed."""
    try:
        return json.dumps(value, ensure_ascii=False, allow_nan=allow_nan, default=_text)
    except (TypeError, ValueError):  # a map's keys can be dates or bytes
        return json.dumps(_json_safe(value), ensure_ascii=False, default=_text)


def _json_safe(value: Any) -> Any:
    if isinstance(value, dict):
        return {_text(key): _json_safe(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_json_safe, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _share_a_type(values: list[Any], levels: int) -> bool:
    present = [value for value in values if value is not None]
    kinds = set(map(type, present))
    if not levels and kinds & {list, dict}:
        raise too_deep("A column")
    if kinds == {list}:
        return _share_a_type([item for value in present for item in value], levels - 1)
    if kinds == {dict}:
        keys = present[0].keys()
        same = len(keys) > 0 and all(value.keys() == keys for value in present)
        columns = ([value[key] for value in present] for key in keys)
        return same and all(_share_a_type(column, levels - 1) for column in columns)
    return len(kinds) < 2 or kinds == {int, float}


def _text(value: Any) -> str | None:
    if isinstance(value, list | dict | int | float):
        return to_json(value, allow_nan=isinstance(value, float))
    if isinstance(value, bytes):
        return value.hex()
    return None if value is None else str(value)
