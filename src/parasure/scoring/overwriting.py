"""Checks that writing an output destroys no labels, and no file that the user didn't name."""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import chain

import polars as pl

from parasure.common.errors import DataError, StorageError
from parasure.common.labels import LABEL_COLUMNS
from parasure.scoring.explained import GENERATED_SCHEMA
from parasure.scoring.results import MINED_SCHEMA, result_schema
from parasure.storage.places import Place
from parasure.tables.options import ReadOptions
from parasure.tables.reading import read_records
from parasure.tables.values import as_text


def check_no_labels_lost(
    output: Place, inputs: Iterable[pl.DataFrame] = (), is_earlier_copy: bool = False
) -> None:
    """Raise `DataError` if the file at `output` holds labels that replacing it would destroy.

    Labels are entries in a column with a name such as `label`, or in one that someone has added
    after the columns that Parasure wrote. An earlier result may be replaced if its labels only came
    with its input, as they do again.

    Args:
        output: The file that a command is about to write.
        inputs: The records that the new output is made from. They are read only if needed.
        is_earlier_copy: Whether the file is known to be an earlier deduplicated copy. Other
            results are known by their column `row`.
    """
    tables = _tables_at(output)
    if (first := next(tables, None)) is None:
        return
    added = [] if is_earlier_copy else _added_columns(first.columns)
    named = [name for name in first.columns if re.sub(r"\W|_", "", name.lower()) in LABEL_COLUMNS]
    if "label" in added and "prediction" not in first.columns:  # a sheet may be marked anywhere
        named = [name for name in first.columns if name != "row"]
    if is_earlier_copy or "row" in first.columns:
        named = [name for name in named if name not in added]
        carried = _filled(inputs, named)
        named = [name for name in named if name not in carried]
    if lost := _filled(chain([first], tables), added + named):
        raise DataError(
            f"{output} has entries in its column {min(lost)!r}, which would be lost. "
            "Name a new file, or move that one away first."
        )


def check_is_earlier_result(file: Place, last_column: str, beside: Place) -> None:
    """Raise `DataError` unless this file, which the user didn't name, is absent or Parasure's own.

    It is Parasure's own if it ends with `last_column`, so that nobody has added a column to it.
    """
    if file.kind() is None:
        return
    first = next(_tables_at(file), None)
    if first is None or first.columns[-1] != last_column:
        raise DataError(
            f"{file} would be written beside {beside}, but a file of yours has that name. "
            "Move it away, or give the deduplicated copy another name."
        )


def _added_columns(names: list[str]) -> list[str]:
    """The columns that follow those of a sheet or of a scored file."""
    if "row" not in names or not ({"prediction", "label"} & set(names[names.index("row") :])):
        return []
    results = {*result_schema(()), *GENERATED_SCHEMA, *MINED_SCHEMA}
    later = names[names.index("row") :]
    return [name for name in later if name not in results and not re.match("p(rob)?_", name)]


def _filled(tables: Iterable[pl.DataFrame], names: Collection[str]) -> set[str]:
    """Those of the named columns that have an entry."""
    filled: set[str] = set()
    for table in tables if names else ():
        present = (column for column in table if column.name in names)
        filled |= {each.name for each in present if (as_text(each).str.strip_chars() != "").any()}
        if len(filled) == len(names):
            break
    return filled


def _tables_at(file: Place) -> Iterator[pl.DataFrame]:
    """The records of a file, as far as it is a table. A sheet may be saved in any encoding."""
    if file.kind() != "file":
        return
    for encoding in (None, "latin-1"):
        try:
            records = read_records(file, ReadOptions(header=1, encoding=encoding))
            yield from (chunk.table for chunk in records.chunks)
            return
        except StorageError:
            raise
        except DataError:
            continue
