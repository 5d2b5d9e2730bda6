"""Reading a scored file back, in any of the formats that scoring writes."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import polars as pl

from parasure.common.errors import DataError
from parasure.tables.columns import table_of, text_columns
from parasure.tables.inputs import InputFile
from parasure.tables.locations import Location
from parasure.tables.options import ReadOptions
from parasure.tables.reading import read_records
from parasure.tables.results import GENERATED_SCHEMA, MINED_SCHEMA, result_schema
from parasure.tables.values import as_text
from parasure.tables.writing import unescaped

FORMAT_VERSION = 1
_AS_WRITTEN = ReadOptions(header=1, quoting="csv")
_NEEDED = ("row", "prediction", "status")


@dataclass(frozen=True)
class ScoredFile:
    """The results of one job, in one file or in several parts."""

    files: Sequence[InputFile]
    labels: tuple[str, ...]
    about: dict[str, Any]  # the metadata, which only Parquet keeps
    start: pl.DataFrame  # the first chunk of records

    @classmethod
    def among(cls, files: Sequence[InputFile]) -> Self | None:
        """Open the files as one job's results, or return None if the first has no results."""
        records = read_records(files[0].location, _AS_WRITTEN)
        start = _without_escapes(next(records.chunks).table, records.delimited)
        if not set(_NEEDED) <= set(start.columns):
            return None
        results = start.columns[start.columns.index("prediction") :]
        labels = tuple(name.removeprefix("prob_") for name in results if name.startswith("prob_"))
        return (
            cls(files, labels, _read_metadata(files[0].location), start)
            if len(labels) > 1
            else None
        )

    @property
    def result_schema(self) -> pl.Schema:
        """The result columns. A column `explanation` that comes before them is the user's."""
        results = self.start.columns[self.start.columns.index("prediction") :]
        mined = MINED_SCHEMA if self.is_mined else {}
        possible = {**result_schema(self.labels), **GENERATED_SCHEMA, **mined}
        optional = {"more_detail", *GENERATED_SCHEMA, *mined}
        return pl.Schema(
            {
                name: kind
                for name, kind in possible.items()
                if name in results or name not in optional
            }
        )

    @property
    def is_mined(self) -> bool:
        """Whether `mine` wrote the file. The columns tell, as not every format has metadata."""
        return {"position1", "position2", "similarity"} <= set(self.start.columns)

    def input_columns(self, table: pl.DataFrame) -> pl.DataFrame:
        """Return a table of this file without its result columns."""
        results = self.result_schema
        return pl.DataFrame({column.name: column for column in table if column.name not in results})

    def text_columns(self, chosen: Sequence[str | int] | None) -> tuple[str, str]:
        """Name the two text columns: those `chosen`, those that were scored, or a guess."""
        inputs = self.input_columns(self.start)
        stored = self.about.get("columns") or ()
        if stored and not chosen:
            with suppress(DataError):  # a column may have given up its name to a result
                return text_columns(inputs, stored)
        return text_columns(inputs, chosen or None)

    def tables(self) -> Iterator[pl.DataFrame]:
        """Yield the records, with the results' types restored and the text unescaped."""
        schema = self.result_schema
        needed = {*_NEEDED, *(f"prob_{label}" for label in self.labels)}
        last_row = -1
        for file in self.files:
            records = read_records(file.location, _AS_WRITTEN)
            last_of_earlier_files = last_row
            for chunk in records.chunks:
                for fault in chunk.faults.values():
                    raise _damaged(file.location, fault)
                if missing := needed - set(chunk.table.columns):
                    raise _damaged(file.location, f"the column {min(missing)} is missing")
                columns = _without_escapes(chunk.table, records.delimited).to_dict()
                for name in columns.keys() & schema.keys():
                    try:
                        columns[name] = _restore_type(
                            columns[name], schema[name], columns["status"]
                        )
                    except pl.exceptions.PolarsError as error:
                        raise _damaged(file.location, f"{name} holds other values") from error
                rows = columns["row"].drop_nulls().to_numpy()
                if (rows <= last_of_earlier_files).any():
                    raise DataError(
                        f"{file.location} is from another job than the file before it. "
                        "Give one scored file at a time."
                    )
                last_row = rows.max(initial=last_row)
                yield pl.DataFrame(columns)


def _without_escapes(table: pl.DataFrame, is_delimited: bool) -> pl.DataFrame:
    """Remove the apostrophes that keep a spreadsheet from running a CSV file's text."""
    if not is_delimited:
        return table
    columns = (unescaped(column.alias("text")) for column in table)
    return table_of(zip(unescaped(pl.Series(table.columns)), columns, strict=True))


def _restore_type(column: pl.Series, kind: pl.DataType, status: pl.Series) -> pl.Series:
    if column.dtype == kind != pl.String:
        return column
    if column.dtype == pl.Null or column.dtype.is_nested() or column.dtype.is_numeric():
        return column.cast(kind)
    text = as_text(column).replace("", None)
    if kind == pl.Boolean:
        return text.str.to_lowercase() == "true"
    if kind in (GENERATED_SCHEMA["evidence"], GENERATED_SCHEMA["changes"]):
        return text.str.json_decode(kind)
    if kind.is_nested():  # only a rejected row has no set
        sets = text.str.split("|").fill_null(pl.lit([], kind))
        return pl.select(pl.when(as_text(status) != "rejected").then(sets)).to_series()
    return text.cast(kind)


def _read_metadata(file: Location) -> dict[str, Any]:
    import pyarrow.parquet as pq  # slow to import

    with file.open() as opened:
        is_parquet = opened.read(4) == b"PAR1"
        metadata = (is_parquet and pq.read_metadata(opened).metadata) or {}
    about: dict[str, Any] = json.loads(metadata.get(b"parasure", "{}"))
    if about.get("format_version", 0) > FORMAT_VERSION:
        raise DataError(f"A newer Parasure wrote {file}. Upgrade Parasure.")
    return about


def _damaged(file: Location, fault: str) -> DataError:
    return DataError(f"{file} is not as `parasure score` wrote it: {fault}. Score it again.")
