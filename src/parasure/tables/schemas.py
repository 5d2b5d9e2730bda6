"""Joining and sampling tables whose columns and types differ, with no value changed."""

from typing import Any

import numpy as np
import polars as pl

from parasure.tables.values import as_text

LARGEST_EXACT_FLOAT = 2**53


class CommonSchema:
    """A column whose values share no type holds Python objects. New columns come last."""

    def __init__(self) -> None:
        self._types: dict[str, pl.DataType] = {}
        self._too_large_for_floats: set[str] = set()

    @property
    def schema(self) -> pl.Schema:
        return pl.Schema(self._types)

    def add(self, table: pl.DataFrame) -> None:
        for column in table:
            name, kind = column.name, column.dtype
            if kind.is_integer():
                ends: list[Any] = [column.min() or 0, column.max() or 0]
                if max(map(abs, ends)) > LARGEST_EXACT_FLOAT:
                    self._too_large_for_floats.add(name)
            exact = name not in self._too_large_for_floats and not kind.is_nested()
            self._types[name] = _holding(self._types.get(name, kind), kind, exact)


def conformed(table: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    """The table under a common schema to which it was added."""
    if table.schema == schema:
        return table
    present, columns = {column.name: column.alias("values") for column in table}, {}
    for name, kind in schema.items():
        column = present[name] if name in present else pl.Series([None] * table.height)
        objects = kind == pl.Object
        columns[name] = pl.Series(column.to_list(), dtype=kind) if objects else column.cast(kind)
    return pl.DataFrame(columns)


def _holding(one: Any, other: Any, floats_are_exact: bool) -> pl.DataType:
    kind: pl.DataType = other if one == pl.Null else one
    if one == other or pl.Null in (one, other):
        return kind
    if isinstance(one, pl.List) and isinstance(other, pl.List):
        inner = _holding(one.inner, other.inner, False)
        return inner if inner == pl.Object else pl.List(inner)
    if isinstance(one, pl.Struct) and isinstance(other, pl.Struct):
        ours, theirs = one.to_schema(), other.to_schema()
        if list(ours) == list(theirs):
            fields = {name: _holding(ours[name], theirs[name], False) for name in ours}
            return pl.Object() if pl.Object in fields.values() else pl.Struct(fields)
    if one.is_signed_integer() and other.is_signed_integer():
        return pl.Int64()
    numbers = all(each.is_float() or each.is_integer() for each in (one, other))
    return pl.Float64() if numbers and floats_are_exact else pl.Object()


class Reservoir:
    """Each row draws a number, and the lowest stay. So chunk sizes don't change the sample."""

    def __init__(self, size: int, seed: int) -> None:
        self.seen, self._size = 0, size
        self._generator = np.random.default_rng(seed)
        self._draws = np.empty(0)
        self._kept: list[pl.DataFrame] = []

    def add(self, table: pl.DataFrame) -> None:
        draws = self._generator.random(table.height)
        self.seen += table.height
        highest = self._draws[-1] if len(self._draws) == self._size else 1
        if self._kept and not (draws < highest).any():
            return
        both = np.concatenate([self._draws, draws[draws < highest]])
        order = np.argsort(both, kind="stable")[: self._size]
        self._draws = both[order]
        self._kept = [joined([*self._kept, table.filter(draws < highest)])[order]]

    @property
    def sample(self) -> pl.DataFrame:
        """In random order, so that any first part of it is a random sample too."""
        return self._kept[0]


def joined(tables: list[pl.DataFrame]) -> pl.DataFrame:
    """A column whose values share no type becomes text."""
    common = CommonSchema()
    for table in tables:
        common.add(table)
    return pl.concat(
        pl.DataFrame({c.name: as_text(c) if c.dtype == pl.Object else c for c in each})
        for each in (conformed(table, common.schema) for table in tables)
    )
