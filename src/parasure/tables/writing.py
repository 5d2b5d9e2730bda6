"""Writing tables in each format, so that text stays text."""

import json
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import IO, Any

import polars as pl

from parasure.common.files import replacing
from parasure.tables.columns import table_of
from parasure.tables.compression import packing
from parasure.tables.formats import SEPARATORS, format_of
from parasure.tables.values import to_json, with_text
from parasure.tables.workbooks import Form, write_workbook

_FORMULA = r"^'*\s*[=+\-@]"
_NUMBER = r"^'*[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"


def write_table(table: pl.DataFrame, path: Path, about: dict[str, Any], verbatim: bool) -> None:
    """Write one table as `write_tables` does, so that the file appears only when it is whole."""
    with replacing(path) as aside:
        write_tables([table], aside, path.name, about, verbatim)


def write_tables(
    tables: Iterable[pl.DataFrame],
    path: Path,
    name: str,
    about: dict[str, Any],
    verbatim: bool,
    form: Form | None = None,
) -> None:
    """Write one or more tables of one schema to `path`, in the format of the file name `name`.

    `about` is stored as metadata, which only Parquet has. In CSV and TSV, text that a spreadsheet
    would run as a formula gets a leading apostrophe, unless `verbatim` is set. Only a workbook
    can have a `form`.
    """
    kind = format_of(name)
    if kind == "xlsx":
        write_workbook(map(flattened, tables), path, form)
        return
    with path.open("wb") as file:
        if kind == "parquet":
            _write_parquet(tables, file, about)
            return
        with packing(file, name) as stream:
            for at, table in enumerate(tables):
                text = _jsonl(table) if kind == "jsonl" else _csv(table, kind, at == 0, verbatim)
                stream.write(text.encode())


def flattened(table: pl.DataFrame) -> pl.DataFrame:
    """Convert what a cell can't hold to text. A prediction set becomes `a|b`."""
    if table.schema.get("prediction_set") == pl.List(pl.String):
        table = table.with_columns(pl.col("prediction_set").list.join("|"))
    return with_text(table, lambda kind: not _fits_a_cell(kind))


def unescaped(text: pl.Series) -> pl.Series:
    """Remove the apostrophe that CSV and TSV output has before text that looks like a formula."""
    return text.str.strip_prefix("'").zip_with(_needs_escape(text), text)


def _needs_escape(text: pl.Series) -> pl.Series:
    """Tell which texts look like a formula, even after apostrophes, so that escaping reverses."""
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

    parts = (with_text(table, lambda kind: kind == pl.Object).to_arrow() for table in tables)
    first = next(parts)
    schema = first.schema.with_metadata({"parasure": json.dumps(about)})
    with pq.ParquetWriter(file, schema, compression="zstd", write_page_checksum=True) as writer:
        for part in chain([first], parts):
            writer.write_table(part)


def _jsonl(table: pl.DataFrame) -> str:
    if all(map(_polars_writes_json, table.dtypes)):
        return table.write_ndjson()
    # Python's own times would lose their nanoseconds, and fail past the year 9999.
    rows = with_text(table, lambda kind: kind.is_temporal()).iter_rows(named=True)
    return "".join(f"{to_json(row)}\n" for row in rows)


def _csv(table: pl.DataFrame, kind: str, with_header: bool, verbatim: bool) -> str:
    flat = flattened(table) if verbatim else _escape_formulas(flattened(table))
    return flat.write_csv(separator=SEPARATORS[kind], include_header=with_header)


def _escape_formulas(table: pl.DataFrame) -> pl.DataFrame:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""

    def safe(text: pl.Series) -> pl.Series:
        return ("'" + text).zip_with(_needs_escape(text), text)

    # polars would read a column's own name as a pattern if it looked like one.
    columns = (safe(c.alias("text")) if c.dtype == pl.String else c for c in table)
    return table_of(zip(safe(pl.Series(table.columns)), columns, strict=True))
