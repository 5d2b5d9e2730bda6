"""Writing tables in each format, so that text stays text."""

import gzip
import json
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import IO, Any, cast

import polars as pl

from parasure.common.files import replacing
from parasure.tables.columns import unused
from parasure.tables.formats import SEPARATORS, format_of
from parasure.tables.values import as_text, to_json

_FORMULA = r"^'*\s*[=+\-@]"
_NUMBER = r"^'*[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"


def write_table(table: pl.DataFrame, path: Path, about: dict[str, Any], verbatim: bool) -> None:
    """The file appears only when it is whole."""
    with replacing(path) as aside:
        write_tables([table], aside, path.name, about, verbatim)


def write_tables(
    tables: Iterable[pl.DataFrame], path: Path, name: str, about: dict[str, Any], verbatim: bool
) -> None:
    """Write one or more tables of one schema to `path`, in the format of the file name `name`.

    Only Parquet has a place for `about`. `verbatim` leaves would-be formulas as they are.
    """
    kind = format_of(name)
    if kind == "xlsx":
        from parasure.tables.spreadsheets import write_spreadsheet

        write_spreadsheet(map(flattened, tables), path)
        return
    with path.open("wb") as plain, ExitStack() as stack:
        file: IO[bytes] = plain
        if name.lower().endswith(".gz"):
            file = cast(IO[bytes], stack.enter_context(gzip.GzipFile("", "wb", 6, plain, mtime=0)))
        if kind == "parquet":
            _write_parquet(tables, file, about)
            return
        for number, table in enumerate(tables):
            text = _jsonl(table) if kind == "jsonl" else _csv(table, kind, number == 0, verbatim)
            file.write(text.encode())


def flattened(table: pl.DataFrame) -> pl.DataFrame:
    """For formats that have no lists. A prediction set becomes `a|b`."""
    if table.schema.get("prediction_set") == pl.List(pl.String):
        table = table.with_columns(pl.col("prediction_set").list.join("|"))
    return _with_text(table, lambda kind: not _fits_a_cell(kind))


def unescaped(text: pl.Series) -> pl.Series:
    """Without the apostrophe that CSV and TSV output has before a would-be formula."""
    return text.str.strip_prefix("'").zip_with(_needs_escape(text), text)


def _needs_escape(text: pl.Series) -> pl.Series:
    """A would-be formula gets an apostrophe even if it has one, so that it reads back as it was."""
    return (text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)).fill_null(False)


def _fits_a_cell(kind: pl.DataType) -> bool:
    plain = (pl.String, pl.Boolean, pl.Null, pl.Date, pl.Datetime, pl.Time)
    return kind.is_numeric() or kind in plain


def _polars_writes_json(kind: Any) -> bool:
    if isinstance(kind, pl.Struct):
        return all(_polars_writes_json(field.dtype) for field in kind.fields)
    if isinstance(kind, pl.List | pl.Array):
        return _polars_writes_json(kind.inner)
    return _fits_a_cell(kind) or kind in (pl.Duration, pl.Categorical, pl.Enum)


def _write_parquet(tables: Iterable[pl.DataFrame], file: IO[bytes], about: dict[str, Any]) -> None:
    import pyarrow.parquet as pq  # slow to import

    parts = (_with_text(table, lambda kind: kind == pl.Object).to_arrow() for table in tables)
    first = next(parts)
    schema = first.schema.with_metadata({"parasure": json.dumps(about)})
    with pq.ParquetWriter(file, schema, compression="zstd", write_page_checksum=True) as writer:
        for part in chain([first], parts):
            writer.write_table(part)


def _jsonl(table: pl.DataFrame) -> str:
    if all(map(_polars_writes_json, table.dtypes)):
        return table.write_ndjson()
    # Python's own times would lose their nanoseconds, and fail past the year 9999.
    rows = _with_text(table, lambda kind: kind.is_temporal()).iter_rows(named=True)
    return "".join(f"{to_json(row)}\n" for row in rows)


def _csv(table: pl.DataFrame, kind: str, with_header: bool, verbatim: bool) -> str:
    flat = flattened(table) if verbatim else _defuse(flattened(table))
    return flat.write_csv(separator=SEPARATORS[kind], include_header=with_header)


def _with_text(table: pl.DataFrame, chosen: Callable[[pl.DataType], bool]) -> pl.DataFrame:
    """The table with its columns of the chosen types as text."""
    return pl.DataFrame({c.name: as_text(c) if chosen(c.dtype) else c for c in table})


def _defuse(table: pl.DataFrame) -> pl.DataFrame:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""

    def safe(text: pl.Series) -> pl.Series:
        return ("'" + text).zip_with(_needs_escape(text), text)

    # polars would read a column's own name as a pattern if it looked like one.
    columns = [
        safe(column.alias("text")) if column.dtype == pl.String else column for column in table
    ]
    named: dict[str, pl.Series] = {}
    for name, column in zip(safe(pl.Series(table.columns)), columns, strict=True):
        named[unused(name, named)] = column
    return pl.DataFrame(named)
