"""Reading the records of an input's files, with the sentences of each."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

import polars as pl

from parasure.common.errors import DataError
from parasure.scoring.sentences import Sentences
from parasure.storage.places import Place
from parasure.tables.columns import SOURCE_FILE, text_columns, unused
from parasure.tables.inputs import InputFile
from parasure.tables.options import ReadOptions
from parasure.tables.reading import read_records
from parasure.tables.records import EmptyFileError, Records
from parasure.tables.text import spelt_out

Read = tuple[pl.DataFrame, tuple[str, str], Sentences]
_FIRST_ROWS, _FEWEST_BAD = 200, 10


@dataclass
class Tally:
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
    files: Sequence[InputFile], options: ReadOptions, tallies: dict[str, Tally]
) -> Iterator[Read]:
    """Adds to `tallies`, by how each file was read."""
    names = None
    for file in files:
        try:
            records, names = _start(file.place, options, names)
        except EmptyFileError:
            if file is files[-1] and names is None:
                raise
            tallies.setdefault("empty", Tally(str(file.place))).files += 1
            continue
        how = f"{', '.join(records.found)}; comparing {names[0]!r} with {names[1]!r}"
        tally = tallies.setdefault(how, Tally(str(file.place)))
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
    place: Place, options: ReadOptions, earlier: tuple[str, str] | None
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


def _check_first_rows(place: Place, reasons: pl.Series) -> None:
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
