"""Writing results, so that the output is whole or absent and text stays text."""

import json
import tempfile
from pathlib import Path
from typing import Any

import polars as pl

from parasure.common.errors import DataError
from parasure.common.files import replacing
from parasure.tables.formats import SEPARATORS, format_of
from parasure.tables.values import as_text, to_json

_FORMULA = r"^\s*[=+\-@]"
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"


def check_writable(path: Path) -> None:
    """Find out before the work, not after it."""
    format_of(path)
    if path.is_dir():
        raise DataError(f"{path} is a folder. Give the name of a file.")
    path.parent.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=path.parent).close()


def write_table(table: pl.DataFrame, path: Path, about: dict[str, Any], verbatim: bool) -> None:
    """Only Parquet has a place for `about`. `verbatim` leaves would-be formulas as they are."""
    kind = format_of(path)
    with replacing(path) as aside, aside.open("wb") as file:
        if kind == "parquet":
            _with_text(table, pl.Object).write_parquet(
                file, metadata={"parasure": json.dumps(about)}
            )
        elif kind == "jsonl" and pl.Object in table.dtypes:
            file.writelines(f"{to_json(row)}\n".encode() for row in table.iter_rows(named=True))
        elif kind == "jsonl":
            _with_text(table, pl.Binary).write_ndjson(file)
        else:
            flat = _flatten(table)
            (flat if verbatim else _defuse(flat)).write_csv(file, separator=SEPARATORS[kind])


def _with_text(table: pl.DataFrame, *kinds: type[pl.DataType]) -> pl.DataFrame:
    """The table with its columns of these types as text."""
    return pl.DataFrame({c.name: as_text(c) if c.dtype in kinds else c for c in table})


def _flatten(table: pl.DataFrame) -> pl.DataFrame:
    """CSV has no lists, so a prediction set becomes `a|b`."""
    joined = table.with_columns(pl.selectors.matches("^prediction_set$").list.join("|"))
    nested = (pl.List, pl.Array, pl.Struct, pl.Object)
    return _with_text(joined, *nested, pl.Binary, pl.Duration, pl.Categorical, pl.Enum)


def _defuse(table: pl.DataFrame) -> pl.DataFrame:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""

    def safe(text: pl.Series) -> pl.Series:
        runs = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
        return ("'" + text).zip_with(runs.fill_null(False), text)

    # polars would read a column's own name as a pattern if it looked like one.
    columns = [
        safe(column.alias("text")) if column.dtype == pl.String else column for column in table
    ]
    names = safe(pl.Series(table.columns))
    return pl.DataFrame(dict(zip(names, columns, strict=True)))
