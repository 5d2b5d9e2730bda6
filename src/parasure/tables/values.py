"""Keeping values that no column type can hold, and giving any value a form as text."""

import json
from contextlib import suppress
from typing import Any

import polars as pl


def json_column(values: list[Any]) -> pl.Series:
    """A typed column if that changes no value, else one of Python objects.

    polars' inference would turn `1` beside `"a7"` into text, and give objects each other's keys.
    """
    import pyarrow as pa  # slow to import, and delimited text doesn't need it

    with suppress(pa.ArrowException, OverflowError, RecursionError):
        if _share_a_type(values):
            return pl.Series(pa.array(values))
    return pl.Series(values, dtype=pl.Object)


def as_text(column: pl.Series) -> pl.Series:
    """Text stays as it is, bytes become hex, and what is nested becomes JSON."""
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


def to_json(value: Any) -> str:
    try:
        return json.dumps(value, ensure_ascii=False, default=_text)
    except TypeError:  # a map's keys can be dates or bytes
        return to_json(_with_text_keys(value))


def _with_text_keys(value: Any) -> Any:
    if isinstance(value, dict):
        return {_text(key): _with_text_keys(each) for key, each in value.items()}
    return list(map(_with_text_keys, value)) if isinstance(value, list) else value


def _share_a_type(values: list[Any]) -> bool:
    present = [value for value in values if value is not None]
    kinds = set(map(type, present))
    if kinds == {list}:
        return _share_a_type([item for value in present for item in value])
    if kinds == {dict}:
        keys = present[0].keys()
        same = len(keys) > 0 and all(value.keys() == keys for value in present)
        return same and all(_share_a_type([value[key] for value in present]) for key in keys)
    return len(kinds) < 2 or kinds == {int, float}


def _text(value: Any) -> str | None:
    if isinstance(value, list | dict | int | float):
        return to_json(value)
    if isinstance(value, bytes):
        return value.hex()
    return None if value is None else str(value)
