"""Checks that writing an output destroys no labels, and no file that the user didn't name."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain, product

import polars as pl

from parasure.common.errors import DataError, StorageError
from parasure.common.labels import LABEL_COLUMNS
from parasure.tables.formats import extension_of
from parasure.tables.locations import Location
from parasure.tables.options import ReadOptions
from parasure.tables.reading import read_records
from parasure.tables.results import is_result_column
from parasure.tables.values import as_text
from parasure.tables.writing import unescaped

Tables = Iterator[pl.DataFrame]
_LABEL_NAMES = (*LABEL_COLUMNS, "annotation", "annotations")


def check_no_labels_lost(output: Location, inputs: Iterable[pl.DataFrame] = ()) -> None:
    """Raise `DataError` if the file at `output` holds labels that replacing it would destroy.

    Labels are entries in a column with a name such as `label`, or in one that someone has added
    after the columns that Parasure wrote. An earlier result may be replaced if its labels only came
    with its input, as they do again.

    Args:
        output: The file that a command is about to write.
        inputs: The records that the new output is made from. They are read only if needed.
    """
    for first, later in _tables_at(output):
        names = first.columns
        after_row = names[names.index("row") :] if "row" in names else []
        added = [name for name in after_row if not is_result_column(name)]
        named = [name for name in _label_columns(names) if name not in added]
        if added and "prediction" not in names:  # a sheet may be labelled in any column
            named = [name for name in names if name not in after_row]
        carried = _filled_columns(inputs, named) if after_row else set()
        suspects = added + [name for name in named if name not in carried]
        lost = _filled_columns(chain([first], later), suspects)
        if name := next((suspect for suspect in suspects if suspect in lost), None):
            raise _would_lose(output, name)


def check_copy_loses_no_labels(
    copy: Location,
    columns: Collection[str],
    inputs: Callable[[], Tables],
    is_earlier_copy: bool,
    own: Collection[str] = (),
) -> None:
    """Raise `DataError` if writing some of the input's records to `copy` would destroy labels.

    Its labels may go if the input has the same records with the same labels. In an earlier copy,
    any column beyond the input's `columns` and the command's `own` counts as labels.
    """
    for first, later in _tables_at(copy):
        known = {*columns, *own, *(f"{name}_input" for name in own)}
        added = [name for name in first.columns if is_earlier_copy and name not in known]
        if not (suspects := [*added, *_label_columns(first.columns)]):
            continue
        tables = [first, *later]
        if not (filled := _filled_columns(tables, suspects)):
            continue
        texts = [
            column.name for column in first if column.dtype == pl.String and column.name in columns
        ]
        rows = _row_hashes(tables, [*filled, *texts])
        if not filled <= set(columns) or not rows <= _row_hashes(inputs(), [*filled, *texts]):
            raise _would_lose(copy, min(filled))


def check_is_earlier_result(
    file: Location, last_column: str, is_own: Callable[[str], bool], beside: Location
) -> None:
    """Raise `DataError` unless this file, which the user didn't name, is absent or Parasure's own.

    It is Parasure's own if it ends with `last_column`, and nobody has added a column to it.
    """
    if file.kind() is None:
        return
    headers = [first.columns for first, _ in _tables_at(file)]
    if headers and all(names[-1] == last_column and all(map(is_own, names)) for names in headers):
        return
    with file.open() as opened:
        if file.kind() == "file" and not opened.read(1):  # JSON Lines without a record
            return
    raise DataError(
        f"{file} would be written beside {beside}, but a file of yours has that name. "
        "Move it away, or give the deduplicated copy another name."
    )


def _label_columns(names: list[str]) -> list[str]:
    return [name for name in names if re.sub(r"\W|_", "", name.lower()) in _LABEL_NAMES]


def _would_lose(output: Location, column: str) -> DataError:
    return DataError(
        f"{output} has entries in its column {column!r}, which would be lost. "
        "Name a new file, or move that one away first."
    )


def _filled_columns(tables: Iterable[pl.DataFrame], names: Collection[str]) -> set[str]:
    """Return those of the named columns that have an entry."""
    filled: set[str] = set()
    for table in tables if names else ():
        for column in table:
            if column.name in names and (as_text(column).str.strip_chars() != "").any():
                filled.add(column.name)
        if len(filled) == len(names):
            break
    return filled


def _row_hashes(tables: Iterable[pl.DataFrame], names: list[str]) -> set[int]:
    """Hash each record's text in those columns, whatever format held it."""

    def texts(table: pl.DataFrame, name: str) -> pl.Series:
        column = table.get_column(name, default=pl.Series([None] * table.height))
        return unescaped(as_text(column).fill_null(""))

    chunks = ([texts(table, name) for name in names] for table in tables)
    return {hash(row) for columns in chunks for row in zip(*columns, strict=True)}


def _tables_at(file: Location) -> Iterator[tuple[pl.DataFrame, Tables]]:
    """Yield the first chunk and the later chunks of each table that the file holds.

    Someone may have saved a sheet in any encoding, with a title above it, or on several tabs.
    """
    if file.kind() != "file":
        return
    for tab in _tabs(file):
        for encoding, header in product((None, "latin-1"), (None, 1)):
            columns = None if header else ("row", "row")  # finds that header below a title
            options = ReadOptions(header=header, encoding=encoding, sheet=tab, columns=columns)
            try:
                tables = (chunk.table for chunk in read_records(file, options).chunks)
                first = next(tables)
            except StorageError:
                raise
            except DataError:
                continue
            if header or "row" in first.columns:
                yield first, tables
                break


def _tabs(file: Location) -> list[str | None]:
    if extension_of(file.name) != ".xlsx":
        return [None]
    from parasure.tables.readers.excel import sheet_titles  # slow to import

    try:
        return [*sheet_titles(file)]
    except StorageError:
        raise
    except DataError:
        return [None]
