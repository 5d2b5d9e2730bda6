"""Reading pairs of texts from tables, with a reason for each row that can't be scored."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from statistics import mode
from typing import Self

import polars as pl

from parasure.common.errors import DataError
from parasure.common.labels import Pair
from parasure.tables.columns import text_columns
from parasure.tables.fields import field_texts
from parasure.tables.inputs import InputFile
from parasure.tables.locations import Location
from parasure.tables.options import ReadOptions
from parasure.tables.partitions import with_source
from parasure.tables.reading import read_records
from parasure.tables.records import LONGEST_TEXT, EmptyFileError, Records
from parasure.tables.values import as_text

_VISIBLE = r"[^\p{C}\p{Z}]"
# What a failed formula leaves in a workbook's cell, and in a CSV file that is saved from it.
_SPREADSHEET_ERRORS = (
    *("#N/A", "#VALUE!", "#REF!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"),
    *("#ERROR!", "#FIELD!", "#BLOCKED!", "#CONNECT!", "#BUSY!", "#UNKNOWN!", "#GETTING_DATA"),
)
_FIRST_ROWS = 200
_FEWEST_BAD = 10


@dataclass(frozen=True)
class Sentences:
    """The two texts of each row of a table, and the reason why any row can't be scored."""

    first: pl.Series
    second: pl.Series
    reasons: pl.Series  # null for a row that can be scored

    @classmethod
    def of(
        cls, table: pl.DataFrame, names: tuple[str, str], faults: Mapping[int, str] | None = None
    ) -> Self:
        """Take the texts from the columns `names`. `faults` are the reader's reasons, by row."""
        texts = [texts_in(table, name) for name in names]
        reasons: list[str | None] = [None] * table.height
        for name, text in zip(names, texts, strict=True):
            for row in is_blank(text).arg_true():
                reasons[row] = (
                    f"{reasons[row]} and {name}" if reasons[row] else f"no text in {name}"
                )
        for by_row in (*map(text_faults, texts, names), faults or {}):
            for row, fault in by_row.items():
                reasons[row] = fault
        return cls(texts[0], texts[1], pl.Series("reason", reasons, pl.String))

    def usable_pairs(self) -> list[Pair]:
        """Return the pairs that can be scored, each sorted so that its order can't matter."""
        usable = self.reasons.is_null()
        first, second = (text.filter(usable).to_list() for text in (self.first, self.second))
        return [(a, b) if a <= b else (b, a) for a, b in zip(first, second, strict=True)]


def is_blank(texts: pl.Series) -> pl.Series:
    """Tell for each text whether it is null or has no visible character."""
    return (~texts.str.contains(_VISIBLE)).fill_null(True)


def text_faults(texts: pl.Series, name: str) -> dict[int, str]:
    """Return, by row, why a text that is not blank still can't be scored."""
    too_long = (texts.str.len_chars() > LONGEST_TEXT).arg_true()
    errors = texts.str.strip_chars().is_in(_SPREADSHEET_ERRORS).arg_true()
    return {
        **dict.fromkeys(too_long, f"{name} is over the limit of {LONGEST_TEXT:,} characters"),
        **{row: f"{name} is the spreadsheet error {texts[row].strip()}" for row in errors},
    }


def texts_in(table: pl.DataFrame, name: str) -> pl.Series:
    """Return a column or a nested field as text. A number is its digits, and NaN is null."""
    kind = table.schema.get(name)
    if kind is None or kind == pl.Object or kind.is_nested():
        return field_texts(table, name)
    column = table.get_column(name).alias("text")
    return as_text(column.fill_nan(None) if kind.is_float() else column)


Read = tuple[pl.DataFrame, tuple[str, str], Sentences]


@dataclass
class ReadSummary:
    """The counts for the files that were read in the same way."""

    first: str  # the name of the first file
    files: int = 0
    records: int = 0
    oddities: Counter[str] = field(default_factory=Counter)

    def line(self, how: str) -> str:
        """Return the line that tells the user what was read, and `how`."""
        name = self.first + (f" and {self.files - 1:,} more" if self.files > 1 else "")
        odd = "".join(f"; {what}: {count:,}" for what, count in self.oddities.items())
        return f"{name}: {self.records:,} records; {how}{odd}."


def read_pairs(
    files: Sequence[InputFile], options: ReadOptions, summaries: dict[str, ReadSummary]
) -> Iterator[Read]:
    """Yield each chunk of the files, with the names of its text columns and its sentences.

    The counts are added to `summaries`, under a description of how each file was read. Raises
    `DataError` if most of a file's first records are bad, unless `options.keep_going` is set.
    """
    names = None
    for file in files:
        try:
            records, names = _open_pairs(file.location, options, names)
        except EmptyFileError:
            if file is files[-1] and names is None:
                raise
            summaries.setdefault("empty", ReadSummary(str(file.location))).files += 1
            continue
        how = f"{', '.join(records.description)}; comparing {names[0]!r} with {names[1]!r}"
        summary = summaries.setdefault(how, ReadSummary(str(file.location)))
        for number, chunk in enumerate(records.chunks):
            table = chunk.table
            sentences = Sentences.of(table, names, chunk.faults)
            if number == 0 and not options.keep_going:
                _check_first_rows(file.location, sentences.reasons)
            if file.label is not None:
                table = with_source(table, file.label)
            summary.records += table.height
            yield table, names, sentences
        summary.files += 1
        summary.oddities += records.oddities


def _open_pairs(
    location: Location, options: ReadOptions, earlier: tuple[str, str] | None
) -> tuple[Records, tuple[str, str]]:
    """Open a file and find its text columns. A small one may need the `earlier` file's names."""
    try:
        records = read_records(location, options)
        first = next(records.chunks)
    except DataError:
        if earlier in (None, options.columns):
            raise
        return _open_pairs(location, options.model_copy(update={"columns": earlier}), earlier)
    records = replace(records, chunks=chain([first], records.chunks))
    try:
        return records, text_columns(first.table, options.columns)
    except DataError as error:
        if earlier and {name.partition(".")[0] for name in earlier} & set(first.table.columns):
            return records, earlier
        if len(first.faults) > first.table.height / 2:
            fault = next(iter(first.faults.values()))
            raise DataError(
                f"Most of {location} can't be read: {fault}. Check its format."
            ) from error
        raise DataError(f"{location}: {error}") from error


def _check_first_rows(location: Location, reasons: pl.Series) -> None:
    first = reasons.head(_FIRST_ROWS)
    bad = first.drop_nulls().to_list()
    if len(bad) >= _FEWEST_BAD and len(bad) > len(first) / 2:
        kinds = [re.sub(r"\b\d+\b", "", reason) for reason in bad]  # without line numbers
        example = bad[kinds.index(mode(kinds))]
        raise DataError(
            f"{len(bad)} of the first {len(first)} records of {location} are bad, "
            f"such as: {example}. Check the file and --columns, "
            "or add --keep-going to score the rest."
        )
