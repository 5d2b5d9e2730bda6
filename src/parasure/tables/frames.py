"""Converting the tables that a program holds in memory to polars DataFrames."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import polars as pl

from parasure.common.errors import DataError
from parasure.tables.columns import table_of
from parasure.tables.records import DEEPEST_NESTING, too_deep
from parasure.tables.values import json_column


def as_frame(pairs: Any) -> pl.DataFrame:
    """Convert a sequence of pairs, or a polars, pandas, Arrow or `datasets` table.

    The library is recognised from the object, so none is imported unless it is in use.
    """
    libraries = {kind.__module__.partition(".")[0] for kind in type(pairs).__mro__}
    try:
        if isinstance(pairs, pl.DataFrame):
            return pairs
        if isinstance(pairs, pl.LazyFrame):
            return pairs.collect()
        if "pandas" in libraries and hasattr(pairs, "columns"):
            return _from_pandas(pairs)
        if "datasets" in libraries:
            return _from_datasets(pairs)
        if hasattr(pairs, "__arrow_c_stream__") and hasattr(pairs, "schema"):
            import pyarrow as pa

            return from_arrow(pa.table(pairs))
        return _from_pairs(pairs)
    except UnicodeEncodeError as error:
        raise DataError("A sentence is not valid Unicode. Decode it as UTF-8 first.") from error


def from_arrow(table: Any) -> pl.DataFrame:
    """Convert an Arrow table, keeping columns that share a name."""
    columns = zip(table.column_names, table.columns, strict=True)
    return table_of((name, _from_array(name, column.combine_chunks())) for name, column in columns)


def _from_array(name: object, array: Any) -> pl.Series:
    """Convert an Arrow array, casting the 256-bit decimals and offset zones that polars lacks."""
    import pyarrow as pa

    kind = array.type
    if _is_too_deep(kind, DEEPEST_NESTING):
        raise too_deep(f"The column {name!r}")
    if pa.types.is_decimal256(kind):
        array = array.cast(pa.string())
    elif pa.types.is_timestamp(kind) and (kind.tz or "").startswith(("+", "-")):
        array = array.cast(pa.timestamp(kind.unit, "UTC"))
    try:
        return pl.Series(array)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise DataError(
            f"The column {name!r} has a type that can't be read, {kind}. Cast or drop it."
        ) from error


def _is_too_deep(kind: Any, levels: int) -> bool:
    inner = [kind.field(number).type for number in range(kind.num_fields)]
    return bool(inner) and (not levels or any(_is_too_deep(child, levels - 1) for child in inner))


def _from_pandas(frame: Any) -> pl.DataFrame:
    """Convert a pandas DataFrame. A named index becomes a column."""
    import pyarrow as pa

    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)

    def converted(name: object, column: Any) -> pl.Series:
        if column.dtype == object:  # it may hold anything, and NaN for what is missing
            return json_column(column.where(column.notna(), None).tolist())
        return _from_array(name, pa.array(column))

    return table_of((str(name), converted(name, column)) for name, column in frame.items())


def _from_datasets(dataset: Any) -> pl.DataFrame:
    if isinstance(dataset, Mapping):
        raise DataError(f"This data set has the splits {', '.join(dataset)}. Pass one of them.")
    if hasattr(dataset, "num_rows"):
        return from_arrow(dataset.with_format("arrow")[:])
    batches = [from_arrow(batch) for batch in dataset.with_format("arrow").iter(1024)]
    return pl.concat(batches, how="diagonal_relaxed") if batches else _from_pairs([])


def _from_pairs(pairs: Iterable[Sequence[str | None]]) -> pl.DataFrame:
    rows = []
    for row, pair in enumerate(pairs):
        is_pair = isinstance(pair, Sequence) and not isinstance(pair, str) and len(pair) == 2
        if not is_pair or not all(text is None or isinstance(text, str) for text in pair):
            raise DataError(
                f"Item {row} is {pair!r:.60}, not two strings. Pass a list of pairs, such as "
                '[("one", "two")], or a table.'
            )
        rows.append(tuple(pair))
    return pl.DataFrame(rows, {"sentence1": pl.String, "sentence2": pl.String}, orient="row")
