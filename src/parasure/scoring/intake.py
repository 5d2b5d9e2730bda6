"""A job's first step: read the whole input, so that its faults cost no model time."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

import polars as pl

from parasure.common.console import progress
from parasure.common.errors import DataError
from parasure.scoring.repeats import PairIndex
from parasure.scoring.sentences import Sentences
from parasure.scoring.state import Part, PartRecords, Plan, State
from parasure.storage.places import Place
from parasure.tables.columns import SOURCE_FILE, text_columns, unused
from parasure.tables.inputs import InputFile, content_hash, files_in
from parasure.tables.options import ReadOptions
from parasure.tables.outputs import Output
from parasure.tables.reading import read_records
from parasure.tables.records import EmptyFileError, Records, check_width
from parasure.tables.schemas import CommonSchema
from parasure.tables.text import spelt_out

_FIRST_ROWS, _FEWEST_BAD = 200, 10


@dataclass
class _Tally:
    """Of the files that were read alike."""

    first: str
    files: int = 0
    records: int = 0
    oddities: Counter[str] = field(default_factory=Counter)

    def line(self, how: str) -> str:
        name = self.first + (f" and {self.files - 1:,} more" if self.files > 1 else "")
        odd = "".join(f"; {what}: {count:,}" for what, count in self.oddities.items())
        return f"{name}: {self.records:,} records; {how}{odd}."


def take_in(
    files: Sequence[InputFile], options: ReadOptions, output: Output, state: State, scratch: Path
) -> Plan:
    """Keep the records in the state, with their pairs numbered, unless they are there already."""
    versions = [file.place.version() for file in files]
    how = options.model_dump_json(include=set(ReadOptions.model_fields), exclude_defaults=True)
    input_hash = f"{content_hash(files)} {how}"
    if (plan := state.plan()) and plan.input_hash == input_hash:
        return plan
    state.forget_records()
    try:
        with closing(PairIndex(scratch / "pairs.sqlite")) as index:
            tallies: dict[str, _Tally] = {}
            parts, schema = _keep(_read(files, options, tallies), index, output, state)
        for file, version in zip(files, versions, strict=True):
            if file.place.version() != version:
                raise DataError(f"{file.place} changed while it was read. Wait, then run again.")
        found = [tally.line(how) for how, tally in tallies.items()]
        plan = Plan(input_hash=input_hash, found=found, parts=parts)
        state.save_plan(plan, schema)
    except BaseException:
        with suppress(DataError, OSError):
            state.forget_records()
        raise
    return plan


def check_start(place: Place, options: ReadOptions) -> None:
    """Raise what a job would raise on the first records of this file or folder."""
    next(_read(files_in(place) if place.kind() == "directory" else [InputFile(place)], options, {}))


_Read = tuple[pl.DataFrame, tuple[str, str], Sentences]


def _keep(
    chunks: Iterator[_Read], index: PairIndex, output: Output, state: State
) -> tuple[list[Part], pl.Schema]:
    parts: list[Part] = []
    common, rows = CommonSchema(), 0
    with progress("Reading", None, "record", delay=2) as bar:
        for table, names, sentences in chunks:
            output.check_fits(table, rows)
            common.add(table)
            check_width("The input", len(common.schema))
            first_new = index.count
            numbers, pairs_hash = index.add(sentences.usable_pairs())
            pairs = pl.Series([None] * table.height, dtype=pl.Int64)
            pairs.scatter(
                sentences.reasons.is_null().arg_true(), pl.Series(numbers, dtype=pl.Int64)
            )
            part = Part(
                number=len(parts),
                rows=table.height,
                columns=names,
                first_new=first_new,
                new=index.count - first_new,
                pairs_hash=pairs_hash,
            )
            state.save_records(part, PartRecords(table, sentences.reasons, pairs))
            parts.append(part)
            rows += table.height
            bar.update(table.height)
    return parts, common.schema


def _read(
    files: Sequence[InputFile], options: ReadOptions, tallies: dict[str, _Tally]
) -> Iterator[_Read]:
    """Adds to `tallies`, by how each file was read."""
    names = None
    for file in files:
        try:
            records, names = _start(file.place, options, names)
        except EmptyFileError:
            if file is files[-1] and names is None:
                raise
            tallies.setdefault("empty", _Tally(str(file.place))).files += 1
            continue
        how = f"{', '.join(records.found)}; comparing {names[0]!r} with {names[1]!r}"
        tally = tallies.setdefault(how, _Tally(str(file.place)))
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
        return records, text_columns(first.table.schema, options.columns, first.table)
    except DataError as error:
        if earlier and set(earlier) & set(first.table.columns):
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
