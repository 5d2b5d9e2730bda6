"""Converting the tables that a program holds in memory to polars DataFrames."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import polars as pl

from parasure.common.errors import DataError
from parasure.tables.columns import table_of
from parasure.tables.records import DEEPEST_NESTING, too_deep
from parasure.tables.values import json_column


def as_frame(data: Any, items: Literal["pairs", "texts"] = "pairs") -> pl.DataFrame:
    """Convert a polars, pandas, Arrow or `datasets` table, or a list of records or of `items`.

    The library is recognised from the object, so none is imported unless it is in use.
    """
    libraries = {kind.__module__.partition(".")[0] for kind in type(data).__mro__}
    try:
        if isinstance(data, pl.DataFrame):
            return data
        if isinstance(data, pl.LazyFrame):
            return data.collect()
        if "pandas" in libraries and hasattr(data, "columns"):
            return _from_pandas(data)
        if "datasets" in libraries and hasattr(data, "with_format"):  # and so not a column
            return _from_datasets(data)
        if hasattr(data, "__arrow_c_stream__") and hasattr(data, "schema"):
            import pyarrow as pa

            return from_arrow(pa.table(data))
        if isinstance(data, Mapping | bytes) or not isinstance(data, Iterable):
            raise DataError(f"A {type(data).__name__} is no table. Pass a list, or a DataFrame.")
        return _from_list(_values_of(data, libraries), items)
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


def _values_of(data: Any, libraries: set[str]) -> list[Any]:
    """List the values of any iterable. In an array or a series, what is missing becomes None."""
    if "pandas" in libraries:
        data = data.to_numpy(dtype=object, na_value=None)
    elif "pyarrow" in libraries:
        data = data.to_pylist()
    return list(data.tolist() if hasattr(data, "tolist") else data)


def _from_list(values: list[Any], items: Literal["pairs", "texts"]) -> pl.DataFrame:
    if values and all(isinstance(value, Mapping) for value in values):
        names = dict.fromkeys(name for record in values for name in record)
        return table_of((str(n), json_column([record.get(n) for record in values])) for n in names)
    return _from_pairs(values) if items == "pairs" else _from_texts(values)


def _from_texts(texts: list[Any]) -> pl.DataFrame:
    for row, text in enumerate(texts):
        if not _is_text(text):
            raise DataError(f"Item {row} is {text!r:.60}, not a string. Pass texts, or a table.")
    return pl.DataFrame({"text": texts}, {"text": pl.String})


def _from_pairs(pairs: list[Any]) -> pl.DataFrame:
    """Convert pairs, each of which may have a label as its third item."""
    width = 3 if pairs and _is_sequence(pairs[0]) and len(pairs[0]) == 3 else 2
    for row, pair in enumerate(pairs):
        if not (_is_sequence(pair) and len(pair) == width and all(map(_is_text, pair[:2]))):
            raise DataError(
                f"Item {row} is {pair!r:.60}, not two strings{' and a label' * (width == 3)}. "
                'Pass a list of pairs, such as [("one", "two")], or a table.'
            )
    texts = [tuple(pair[:2]) for pair in pairs]
    table = pl.DataFrame(texts, {"sentence1": pl.String, "sentence2": pl.String}, orient="row")
    return table if width == 2 else table.with_columns(label=json_column([p[2] for p in pairs]))


def _is_sequence(value: object) -> bool:
    return isinstance(value, Sequence) and not isinstance(value, str)


def _is_text(value: object) -> bool:
    return value is None or isinstance(value, str)
