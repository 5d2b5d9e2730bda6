"""Writing Excel workbooks, in which text stays text."""

import datetime
import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from parasure.common.errors import DataError
from parasure.tables.formats import GUIDE_TAB
from parasure.tables.values import as_text

MOST_ROWS = 1_048_575  # below the header
LONGEST_CELL = 32_767
_LARGEST_EXACT = 10**15  # Excel keeps 15 digits
_DATE_FORMATS = {datetime.date: "yyyy-mm-dd", datetime.datetime: "yyyy-mm-dd hh:mm:ss"}
_LONGEST_MENU = 255  # characters, as Excel allows
_NARROW, _WIDE = 18, 60  # characters


class Form(NamedTuple):
    """What helps a person to fill in a table's last column."""

    choices: Sequence[str]
    guide: Sequence[str]  # its paragraphs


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


def write_workbook(flat_tables: Iterable[pl.DataFrame], path: Path, form: Form | None) -> None:
    """Write tables whose values all fit cells. A `form` adds a drop-down and a tab with a guide."""
    options = {"constant_memory": True, "use_zip64": True, "tmpdir": str(path.parent)}
    book = xlsxwriter.Workbook(str(path), options)
    sheet = book.add_worksheet("scored")
    sheet.freeze_panes(1, 0)
    styles = {kind: book.add_format({"num_format": code}) for kind, code in _DATE_FORMATS.items()}
    written = 0
    for number, table in enumerate(flat_tables):
        check_fits_sheet(table, written)
        if number == 0:
            sheet.set_column(0, table.width - 1, _NARROW)
            if form:
                _add_form(book, sheet, table, form)
            _write_row(sheet, 0, table.columns, styles)
        for row, values in enumerate(zip(*map(_cell_values, table), strict=True), written + 1):
            _write_row(sheet, row, values, styles)
        written += table.height
    try:
        book.close()
    except FileCreateError as error:
        raise error.args[0] from None  # the OSError inside it


def _add_form(book: Any, sheet: Any, table: pl.DataFrame, form: Form) -> None:
    wrapped = book.add_format({"text_wrap": True, "valign": "top"})
    for number, column in enumerate(table):
        is_long = column.dtype == pl.String and (column.str.len_chars() > _NARROW).any()
        sheet.set_column(number, number, _WIDE if is_long else _NARROW, wrapped)
    if len(",".join(form.choices)) <= _LONGEST_MENU:
        menu = {"validate": "list", "source": list(form.choices), "error_type": "warning"}
        sheet.data_validation(1, table.width - 1, table.height, table.width - 1, menu)
    guide = book.add_worksheet(GUIDE_TAB)
    guide.set_column(0, 0, 2 * _WIDE, wrapped)
    for row, paragraph in enumerate(form.guide):
        guide.write_string(row, 0, paragraph)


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
