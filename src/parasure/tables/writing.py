"""Writing tables in each format, so that text stays text."""

import datetime
import gzip
import json
import math
from collections.abc import Iterable
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from typing import IO, Any

import polars as pl
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from parasure.common.errors import DataError
from parasure.common.files import replacing
from parasure.tables.columns import table_of
from parasure.tables.formats import SEPARATORS, format_of
from parasure.tables.values import as_text, to_json, with_text

_FORMULA = r"^'*\s*[=+\-@]"
_NUMBER = r"^'*[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"

MOST_ROWS = 1_048_575  # below the header
LONGEST_CELL = 32_767
_LARGEST_EXACT = 10**15  # Excel keeps 15 digits
_DATE_FORMATS = {datetime.date: "yyyy-mm-dd", datetime.datetime: "yyyy-mm-dd hh:mm:ss"}


def write_table(table: pl.DataFrame, path: Path, about: dict[str, Any], verbatim: bool) -> None:
    """Write one table as `write_tables` does, so that the file appears only when it is whole."""
    with replacing(path) as aside:
        write_tables([table], aside, path.name, about, verbatim)


def write_tables(
    tables: Iterable[pl.DataFrame], path: Path, name: str, about: dict[str, Any], verbatim: bool
) -> None:
    """Write one or more tables of one schema to `path`, in the format of the file name `name`.

    `about` is stored as metadata, which only Parquet has. In CSV and TSV, text that a spreadsheet
    would run as a formula gets a leading apostrophe, unless `verbatim` is set.
    """
    kind = format_of(name)
    if kind == "xlsx":
        _write_workbook(map(flattened, tables), path)
        return
    with path.open("wb") as file:
        if kind == "parquet":
            _write_parquet(tables, file, about)
            return
        is_gzip = name.lower().endswith(".gz")
        # With no name and no time in the gzip header, the same rows give the same bytes.
        with gzip.GzipFile("", "wb", 6, file, mtime=0) if is_gzip else nullcontext(file) as stream:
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


def check_fits_sheet(flat: pl.DataFrame, start: int) -> None:
    """Raise `DataError` if Excel would cut off these rows, the first of which is row `start`."""
    remedy = "Write Parquet, CSV or JSONL instead."
    if start + flat.height > MOST_ROWS:
        raise DataError(f"An Excel sheet holds at most {MOST_ROWS:,} records. {remedy}")
    for column in flat:
        if column.dtype == pl.String:
            text = column.alias("text")
            # Excel counts an emoji as two characters, as UTF-16 does.
            lengths = text.str.len_chars() + text.str.count_matches("[\U00010000-\U0010ffff]")
            long = (lengths > LONGEST_CELL).arg_true()
            if len(long):
                raise DataError(
                    f"{column.name!r} is too long for an Excel cell in row {start + long[0]:,}: "
                    f"the limit is {LONGEST_CELL:,} characters. {remedy}"
                )


def _write_workbook(flat_tables: Iterable[pl.DataFrame], path: Path) -> None:
    options = {"constant_memory": True, "use_zip64": True, "tmpdir": str(path.parent)}
    book = xlsxwriter.Workbook(str(path), options)
    sheet = book.add_worksheet("scored")
    sheet.freeze_panes(1, 0)
    styles = {kind: book.add_format({"num_format": code}) for kind, code in _DATE_FORMATS.items()}
    written = 0
    for number, table in enumerate(flat_tables):
        check_fits_sheet(table, written)
        if number == 0:
            sheet.set_column(0, table.width - 1, 18)
            _write_row(sheet, 0, table.columns, styles)
        for row, values in enumerate(zip(*map(_cell_values, table), strict=True), written + 1):
            _write_row(sheet, row, values, styles)
        written += table.height
    try:
        book.close()
    except FileCreateError as error:
        raise error.args[0] from None  # the OSError inside it


def _cell_values(column: pl.Series) -> list[Any]:
    """Return a column's values, with times in a zone or outside Excel's years as text."""
    if column.dtype in (pl.Date, pl.Datetime):
        column = column.alias("times")
        zoned = getattr(column.dtype, "time_zone", None)
        if zoned or not column.dt.year().is_between(1901, 9999).all():
            return as_text(column).to_list()
    if column.dtype == pl.Decimal:
        exact = all(len(value.as_tuple().digits) <= 15 for value in column.drop_nulls())
        return [value if value is None or not exact else float(value) for value in column]
    return column.to_list()


def _write_row(sheet: Any, row: int, values: Iterable[Any], styles: dict[Any, Any]) -> None:
    for column, value in enumerate(values):
        kind = type(value)
        if value is None:
            continue
        if kind is bool:
            sheet.write_boolean(row, column, value)
        elif (kind is float and math.isfinite(value)) or (
            kind is int and abs(value) < _LARGEST_EXACT
        ):
            sheet.write_number(row, column, value)
        elif kind in styles:
            sheet.write_datetime(row, column, value, styles[kind])
        elif (text := str(value)).startswith("<r>"):
            # XlsxWriter would take it for its own markup, unless it comes in pieces.
            sheet.write_rich_string(row, column, text[0], text[1], text[2:])
        else:
            sheet.write_string(row, column, text)
