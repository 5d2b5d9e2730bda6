"""Writing results, so that the output is whole or absent and text stays text."""

import json
import tempfile
from pathlib import Path
from typing import Any

import polars as pl

from parasure.common.errors import DataError
from parasure.common.files import replacing
from parasure.tables.formats import SEPARATORS, format_of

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
            table.write_parquet(file, metadata={"parasure": json.dumps(about)})
        elif kind == "jsonl":
            _binary_as_hex(table).write_ndjson(file)
        else:
            flat = _flatten(_binary_as_hex(table))
            (flat if verbatim else _defuse(flat)).write_csv(file, separator=SEPARATORS[kind])


def _binary_as_hex(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(pl.col(pl.Binary).bin.encode("hex"))


def _flatten(table: pl.DataFrame) -> pl.DataFrame:
    """CSV has no lists: a prediction set becomes `a|b`, and an input's nested value JSON."""

    def flat(column: pl.Series) -> pl.Series:
        if column.name == "prediction_set":
            return column.list.join("|")
        if column.dtype == pl.Duration:
            return column.dt.to_string()
        if column.dtype.is_nested():
            texts = [
                None if value is None else json.dumps(value, ensure_ascii=False, default=str)
                for value in column.to_list()
            ]
            return pl.Series(column.name, texts, pl.String)
        return column.cast(pl.String) if column.dtype in (pl.Categorical, pl.Enum) else column

    return pl.DataFrame([flat(column) for column in table])


def _defuse(table: pl.DataFrame) -> pl.DataFrame:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""

    def safe(text: pl.Series) -> pl.Series:
        runs = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
        return ("'" + text).zip_with(runs.fill_null(False), text)

    columns = [safe(column) if column.dtype == pl.String else column for column in table]
    names = safe(pl.Series(table.columns))
    return pl.DataFrame(dict(zip(names, columns, strict=True)))
