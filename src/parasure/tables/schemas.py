"""Joining and sampling tables whose columns and types differ, with no value changed."""

from typing import Any

import numpy as np
import polars as pl

from parasure.tables.values import with_text

LARGEST_EXACT_FLOAT = 2**53


class CommonSchema:
    """A schema that can hold every table added to it, without changing a value.

    A column whose values share no type holds Python objects. New columns come last.
    """

    def __init__(self) -> None:
        self._types: dict[str, pl.DataType] = {}
        self._too_large_for_floats: set[str] = set()

    @property
    def schema(self) -> pl.Schema:
        """The schema of the tables added so far."""
        return pl.Schema(self._types)

    def add(self, table: pl.DataFrame) -> None:
        """Widen the schema so that it holds this table too."""
        for column in table:
            name, kind = column.name, column.dtype
            if kind.is_integer():
                ends: list[Any] = [column.min() or 0, column.max() or 0]
                if max(map(abs, ends)) > LARGEST_EXACT_FLOAT:
                    self._too_large_for_floats.add(name)
            exact = name not in self._too_large_for_floats and not kind.is_nested()
            self._types[name] = _common_type(self._types.get(name, kind), kind, exact)


def conformed(table: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    """Cast a table to a common schema to which it was added, filling missing columns with null."""
    if table.schema == schema:
        return table
    present = {column.name: column.alias("values") for column in table}
    columns = {}
    for name, kind in schema.items():
        column = present[name] if name in present else pl.Series([None] * table.height)
        objects = kind == pl.Object
        columns[name] = pl.Series(column.to_list(), dtype=kind) if objects else column.cast(kind)
    return pl.DataFrame(columns)


def _common_type(one: Any, other: Any, floats_are_exact: bool) -> pl.DataType:
    kind: pl.DataType = other if one == pl.Null else one
    if one == other or pl.Null in (one, other):
        return kind
    if isinstance(one, pl.List) and isinstance(other, pl.List):
        inner = _common_type(one.inner, other.inner, False)
        return inner if inner == pl.Object else pl.List(inner)
    if isinstance(one, pl.Struct) and isinstance(other, pl.Struct):
        ours, theirs = one.to_schema(), other.to_schema()
        if list(ours) == list(theirs):
            fields = {name: _common_type(ours[name], theirs[name], False) for name in ours}
            return pl.Object() if pl.Object in fields.values() else pl.Struct(fields)
    if one.is_signed_integer() and other.is_signed_integer():
        return pl.Int64()
    numbers = all(side.is_float() or side.is_integer() for side in (one, other))
    return pl.Float64() if numbers and floats_are_exact else pl.Object()


class Reservoir:
    """A uniform random sample of at most `size` rows from a stream of tables.

    Each row draws a random number and the lowest are kept, so chunk sizes don't change the sample.
    """

    def __init__(self, size: int, seed: int) -> None:
        self.seen = 0
        self._size = size
        self._generator = np.random.default_rng(seed)
        self._draws = np.empty(0)
        self._kept: list[pl.DataFrame] = []

    def add(self, table: pl.DataFrame) -> None:
        """Offer the table's rows to the sample."""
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
        """The sampled rows in random order, so that any prefix is a random sample too."""
        return self._kept[0]


def joined(tables: list[pl.DataFrame]) -> pl.DataFrame:
    """Concatenate tables whose columns differ. One whose values share no type becomes text."""
    common = CommonSchema()
    for table in tables:
        common.add(table)
    alike = (conformed(table, common.schema) for table in tables)
    return pl.concat(with_text(table, lambda kind: kind == pl.Object) for table in alike)
