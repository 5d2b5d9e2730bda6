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
_HOLD_LABELS = (*LABEL_COLUMNS, "annotation", "annotations")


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
        if added and "prediction" not in names:  # a sheet may be marked anywhere
            named = [name for name in names if name not in after_row]
        carried = _filled(inputs, named) if after_row else set()
        suspects = added + [name for name in named if name not in carried]
        lost = _filled(chain([first], later), suspects)
        if name := next((each for each in suspects if each in lost), None):
            raise _would_lose(output, name)


def check_copy_loses_no_labels(
    copy: Location, columns: Collection[str], inputs: Callable[[], Tables], is_earlier_copy: bool
) -> None:
    """Like `check_no_labels_lost`, for a file that is to hold some of the input's own records.

    Its labels may go if the input has the same records with the same labels. In an earlier copy,
    any column beyond the input's `columns` counts as labels.
    """
    for first, later in _tables_at(copy):
        added = [name for name in first.columns if is_earlier_copy and name not in columns]
        if not (suspects := [*added, *_label_columns(first.columns)]):
            continue
        tables = [first, *later]
        if not (filled := _filled(tables, suspects)):
            continue
        texts = [c.name for c in first if c.dtype == pl.String and c.name in columns]
        rows = _rows(tables, [*filled, *texts])
        if not filled <= set(columns) or not rows <= _rows(inputs(), [*filled, *texts]):
            raise _would_lose(copy, min(filled))


def check_is_earlier_result(
    file: Location, last_column: str, is_own: Callable[[str], bool], beside: Location
) -> None:
    """Raise `DataError` unless this file, which the user didn't name, is absent or Parasure's own.

    It is Parasure's own if it ends with `last_column`, and nobody has added a column to it.
    """
    if file.kind() is None:
        return
    found = [first.columns for first, _ in _tables_at(file)]
    if found and all(names[-1] == last_column and all(map(is_own, names)) for names in found):
        return
    with file.open() as opened:
        if file.kind() == "file" and not opened.read(1):  # JSON Lines without a record
            return
    raise DataError(
        f"{file} would be written beside {beside}, but a file of yours has that name. "
        "Move it away, or give the deduplicated copy another name."
    )


def _label_columns(names: list[str]) -> list[str]:
    return [name for name in names if re.sub(r"\W|_", "", name.lower()) in _HOLD_LABELS]


def _would_lose(output: Location, column: str) -> DataError:
    return DataError(
        f"{output} has entries in its column {column!r}, which would be lost. "
        "Name a new file, or move that one away first."
    )


def _filled(tables: Iterable[pl.DataFrame], names: Collection[str]) -> set[str]:
    """Those of the named columns that have an entry."""
    filled: set[str] = set()
    for table in tables if names else ():
        present = (column for column in table if column.name in names)
        filled |= {each.name for each in present if (as_text(each).str.strip_chars() != "").any()}
        if len(filled) == len(names):
            break
    return filled


def _rows(tables: Iterable[pl.DataFrame], names: list[str]) -> set[int]:
    """A hash of each record's text in those columns, whatever format held it."""

    def texts(table: pl.DataFrame, name: str) -> pl.Series:
        column = table.get_column(name, default=pl.Series([None] * table.height))
        return unescaped(as_text(column).fill_null(""))

    columns = ([texts(table, name) for name in names] for table in tables)
    return {hash(row) for each in columns for row in zip(*each, strict=True)}


def _tables_at(file: Location) -> Iterator[tuple[pl.DataFrame, Tables]]:
    """The first records and the later ones of each table that the file holds.

    Someone may have saved a sheet in any encoding, with a title above it, or on several tabs.
    """
    if file.kind() != "file":
        return
    for sheet in _sheets(file):
        for encoding, header in product((None, "latin-1"), (None, 1)):
            columns = None if header else ("row", "row")  # finds that header below a title
            options = ReadOptions(header=header, encoding=encoding, sheet=sheet, columns=columns)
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


def _sheets(file: Location) -> list[str | None]:
    if extension_of(file.name) != ".xlsx":
        return [None]
    from parasure.tables.readers.excel import sheet_titles  # slow to import

    try:
        return [*sheet_titles(file)]
    except StorageError:
        raise
    except DataError:
        return [None]
