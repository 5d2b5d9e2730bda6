"""Reading pairs of texts from tables, with a reason for each row that can't be scored."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Self

import polars as pl

from parasure.common.errors import DataError
from parasure.common.labels import Pair
from parasure.tables.columns import SOURCE_FILE, text_columns, unused
from parasure.tables.fields import field_texts
from parasure.tables.inputs import InputFile
from parasure.tables.locations import Location
from parasure.tables.options import ReadOptions
from parasure.tables.readers.text_files import spelt_out
from parasure.tables.reading import read_records
from parasure.tables.records import LONGEST_SENTENCE, EmptyFileError, Records
from parasure.tables.values import as_text

_VISIBLE = r"[^\p{C}\p{Z}]"
# What a failed formula leaves in a workbook's cell, and in a CSV file that is saved from it.
_SPREADSHEET_ERRORS = (
    *("#N/A", "#VALUE!", "#REF!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"),
    *("#ERROR!", "#FIELD!", "#BLOCKED!", "#CONNECT!", "#BUSY!", "#UNKNOWN!", "#GETTING_DATA"),
)
_FIRST_ROWS, _FEWEST_BAD = 200, 10


@dataclass(frozen=True)
class Sentences:
    first: pl.Series
    second: pl.Series
    reasons: pl.Series  # null for a row that can be scored

    @classmethod
    def of(
        cls, table: pl.DataFrame, names: tuple[str, str], faults: Mapping[int, str] | None = None
    ) -> Self:
        """`faults` are the reasons that reading found, by row."""
        texts = [texts_in(table, name) for name in names]
        reasons: list[str | None] = [None] * table.height
        for name, text in zip(names, texts, strict=True):
            for row in is_blank(text).arg_true():
                reasons[row] = (
                    f"{reasons[row]} and {name}" if reasons[row] else f"no text in {name}"
                )
        for name, text in zip(names, texts, strict=True):
            for row, fault in text_faults(text, name).items():
                reasons[row] = fault
        for row, fault in (faults or {}).items():
            reasons[row] = fault
        return cls(texts[0], texts[1], pl.Series("reason", reasons, pl.String))

    def usable_pairs(self) -> list[Pair]:
        """Each in sorted order, as a result doesn't depend on which sentence came first."""
        usable = self.reasons.is_null()
        first, second = (text.filter(usable).to_list() for text in (self.first, self.second))
        return [(a, b) if a <= b else (b, a) for a, b in zip(first, second, strict=True)]


def is_blank(texts: pl.Series) -> pl.Series:
    return (~texts.str.contains(_VISIBLE)).fill_null(True)


def text_faults(texts: pl.Series, name: str) -> dict[int, str]:
    """By row, why a text that is not blank still can't be scored."""
    too_long = (texts.str.len_chars() > LONGEST_SENTENCE).arg_true()
    errors = texts.str.strip_chars().is_in(_SPREADSHEET_ERRORS).arg_true()
    return {
        **dict.fromkeys(too_long, f"{name} is over the limit of {LONGEST_SENTENCE:,} characters"),
        **{row: f"{name} is the spreadsheet error {texts[row].strip()}" for row in errors},
    }


def texts_in(table: pl.DataFrame, name: str) -> pl.Series:
    """The texts of a column or a nested field. A number is its digits, and NaN is no text."""
    kind = table.schema.get(name)
    if kind is None or kind == pl.Object or kind.is_nested():
        return field_texts(table, name)
    column = table.get_column(name).alias("text")
    return as_text(column.fill_nan(None) if kind.is_float() else column)


Read = tuple[pl.DataFrame, tuple[str, str], Sentences]


@dataclass
class ReadSummary:
    """Of the files that were read alike."""

    first: str
    files: int = 0
    records: int = 0
    oddities: Counter[str] = field(default_factory=Counter)

    def line(self, how: str) -> str:
        name = self.first + (f" and {self.files - 1:,} more" if self.files > 1 else "")
        odd = "".join(f"; {what}: {count:,}" for what, count in self.oddities.items())
        return f"{name}: {self.records:,} records; {how}{odd}."


def read_pairs(
    files: Sequence[InputFile], options: ReadOptions, tallies: dict[str, ReadSummary]
) -> Iterator[Read]:
    """Adds to `tallies`, by how each file was read."""
    names = None
    for file in files:
        try:
            records, names = _start(file.place, options, names)
        except EmptyFileError:
            if file is files[-1] and names is None:
                raise
            tallies.setdefault("empty", ReadSummary(str(file.place))).files += 1
            continue
        how = f"{', '.join(records.found)}; comparing {names[0]!r} with {names[1]!r}"
        tally = tallies.setdefault(how, ReadSummary(str(file.place)))
        for number, chunk in enumerate(records.chunks):
            table, sentences = chunk.table, Sentences.of(chunk.table, names, chunk.faults)
            if number == 0 and not options.keep_going:
                _check_first_rows(file.place, sentences.reasons)
            if file.label is not None:
                labels = pl.Series([spelt_out(file.label)] * table.height, dtype=pl.String)
                table = table.hstack([labels.alias(unused(SOURCE_FILE, table.columns))])
            tally.records += table.height
            yield table, names, sentences
        tally.files += 1
        tally.oddities += records.oddities


def _start(
    place: Location, options: ReadOptions, earlier: tuple[str, str] | None
) -> tuple[Records, tuple[str, str]]:
    """The open file and its text columns. A small file may need those of the file before it."""
    try:
        records = read_records(place, options)
        first = next(records.chunks)
    except DataError:
        if earlier in (None, options.columns):
            raise
        return _start(place, options.model_copy(update={"columns": earlier}), earlier)
    records = replace(records, chunks=chain([first], records.chunks))
    try:
        return records, text_columns(first.table, options.columns)
    except DataError as error:
        if earlier and {name.partition(".")[0] for name in earlier} & set(first.table.columns):
            return records, earlier
        if len(first.faults) > first.table.height / 2:
            fault = next(iter(first.faults.values()))
            raise DataError(f"Most of {place} can't be read: {fault}. Check its format.") from error
        raise DataError(f"{place}: {error}") from error


def _check_first_rows(place: Location, reasons: pl.Series) -> None:
    first = reasons.head(_FIRST_ROWS)
    bad = first.drop_nulls().to_list()
    if len(bad) >= _FEWEST_BAD and len(bad) > len(first) / 2:
        kinds = Counter(map(_without_numbers, bad))
        example = max(bad, key=lambda reason: kinds[_without_numbers(reason)])
        raise DataError(
            f"{len(bad)} of the first {len(first)} records of {place} are bad, such as: {example}. "
            "Check the file and --columns, or add --keep-going to score the rest."
        )


def _without_numbers(reason: str) -> str:
    return re.sub(r"\b\d+\b", "", reason)
