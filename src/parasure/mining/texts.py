"""Reading a list of texts, and finding its exact copies. Its other columns stay in the file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl
import xxhash

from parasure.common.console import printable, say
from parasure.common.errors import DataError, DataWarning
from parasure.conformal.measures import Integers
from parasure.mining.copies import copy_key
from parasure.mining.documents import PLACES, is_document, read_sentences
from parasure.tables.columns import list_columns
from parasure.tables.fields import field_texts
from parasure.tables.formats import binary_format, has_table_extension
from parasure.tables.inputs import InputFile, Wanted, check_apart, find_inputs
from parasure.tables.locations import Location, Source
from parasure.tables.options import ListOptions
from parasure.tables.pairs import is_blank, text_faults, texts_in
from parasure.tables.partitions import with_source
from parasure.tables.readers.json_records import is_json
from parasure.tables.readers.text_files import UNDECODED, TextFile, spelt_out
from parasure.tables.reading import read_records
from parasure.tables.records import LONGEST_TEXT, Chunk, EmptyFileError, Records, is_full
from parasure.tables.schemas import CommonSchema, conformed, joined
from parasure.text.normalise import normalise

LINES = "one text a line"  # how `Records.description` describes a plain text file
UNUSABLE = -1  # in `Texts.first`, for a blank or bad record


@dataclass(frozen=True)
class Texts:
    """A list of texts in memory. A text's position is the number of its record, from 0."""

    files: Sequence[InputFile]
    options: ListOptions
    versions: list[str]  # of the files when they were read
    schema: pl.Schema
    text: pl.Series  # by position
    ids: pl.Series | None
    first: Integers  # the position of each text's first occurrence, or UNUSABLE
    sentences: pl.DataFrame | None = None  # if the files are documents: see `read_sentences`

    @classmethod
    def read(
        cls,
        sources: Sequence[Source],
        options: ListOptions,
        outputs: Sequence[Location],
        scratch: Path,
    ) -> Self:
        """Read a list. No source may be among the `outputs` that the command will write."""
        wanted: Wanted = "documents" if options.documents else "either"
        files = find_inputs_apart(sources, options.split, outputs, scratch, wanted)
        name = printable(str(sources[0]))
        versions = [file.location.version() for file in files]
        if any(is_document(file, options) for file in files):
            return cls._of_documents(name, files, options, versions)
        common = CommonSchema()
        parts = []
        faults: list[str] = []
        for chunk, (columns, id_column), description in _read_chunks(files, options):
            common.add(chunk.table)
            parts.append(_texts_and_keys(chunk, columns, id_column, options.for_leaks, faults))
            how_read = description
        whole = joined(parts) if parts else None
        if whole is None or not whole["usable"].any():
            why = f": {faults[0]}" if faults else ""
            raise DataError(f"{name} has no text{why}. Check the file and --column.")
        seen: dict[bytes, int] = {}
        rows = enumerate(zip(whole["key"], whole["usable"], strict=True))
        first = [seen.setdefault(key, row) if usable else UNUSABLE for row, (key, usable) in rows]
        usable = int(whole["usable"].sum())
        say(f"{name}: {usable:,} texts, {len(seen):,} distinct; {how_read}.")
        if usable < whole.height:
            bad = f", and {len(faults):,} bad, such as: {faults[0]}" if faults else ""
            say(
                f"Not compared: {whole.height - usable - len(faults):,} blank records{bad}.",
                DataWarning,
            )
        ids = whole.get_column("id", default=None)
        return cls(files, options, versions, common.schema, whole["text"], ids, np.array(first))

    @classmethod
    def _of_documents(
        cls, name: str, files: Sequence[InputFile], options: ListOptions, versions: list[str]
    ) -> Self:
        for file in files:
            is_table = has_table_extension(file.location.name)
            if is_table or options.column:
                fault = f"{file.location} is a table" if is_table else "--column is for tables"
                raise DataError(f"{fault}, and {name} is read as documents. Give one kind only.")
        sentences = read_sentences(files, options)
        if sentences.is_empty():
            raise DataError(f"{name} has no sentence. Check the files.")
        seen: dict[str, int] = {}
        first = [seen.setdefault(text, row) for row, text in enumerate(sentences["text"])]
        count = f"{len(files):,} document{'s' * (len(files) > 1)}"
        say(f"{name}: {len(first):,} sentences, {len(seen):,} distinct, in {count}.")
        text = sentences["text"]
        return cls(files, options, versions, pl.Schema(), text, None, np.array(first), sentences)

    @classmethod
    def read_both(
        cls,
        sources: Sequence[Source],
        against: Sequence[Source],
        options: ListOptions | None,
        other_options: ListOptions | None,
        outputs: Sequence[Location],
        scratch: Path,
    ) -> tuple[Self, Self | None]:
        """Read a list, and any other list that it is checked `against`."""
        options = (options or ListOptions()).model_copy(update={"for_leaks": bool(against)})
        texts = cls.read(sources, options, outputs, scratch / "texts")
        if not against:
            return texts, None
        other_options = (other_options or options).model_copy(update={"for_leaks": True})
        return texts, cls.read(against, other_options, outputs, scratch / "other")

    @cached_property
    def distinct(self) -> Integers:
        """The position of the first occurrence of each distinct text."""
        return np.flatnonzero(self.first == np.arange(len(self.first)))

    def normalised(self) -> list[str]:
        """Return the distinct texts as the model reads them."""
        return list(map(normalise, self.text.gather(self.distinct)))

    def at(self, positions: Integers) -> dict[str, pl.Series]:
        """Return these rows' `position`, any `id` or places that they have, and `text`."""
        about = {} if self.ids is None else {"id": self.ids.gather(positions)}
        if self.sentences is not None:
            about = self.sentences.select(PLACES)[positions].to_dict()
        position = pl.Series(positions, dtype=pl.Int64)
        return {"position": position, **about, "text": self.text.gather(positions)}

    def check_has_records(self) -> None:
        """Raise `DataError` if the texts are documents' sentences, as those can't be removed."""
        if self.sentences is not None:
            raise DataError(
                f"{self.files[0].location} is a document, and this needs records. "
                "Give a table, or a .txt file with one text a line."
            )

    def records(self) -> Iterator[tuple[Integers, pl.DataFrame]]:
        """Read the files again, and yield each chunk's positions and records, with all columns."""
        start = 0
        for chunk, _, _ in _read_chunks(self.files, self.options):
            self.check_unchanged()
            yield start + np.arange(chunk.table.height), conformed(chunk.table, self.schema)
            start += chunk.table.height

    def check_unchanged(self) -> None:
        """Raise `DataError` if a file was written to since it was read."""
        if self.versions != [file.location.version() for file in self.files]:
            raise DataError(f"{self.files[0].location} changed while it was read. Run this again.")


def find_inputs_apart(
    sources: Sequence[Source],
    split: str | None,
    outputs: Sequence[Location],
    scratch: Path,
    wanted: Wanted,
) -> list[InputFile]:
    """List the input files, and refuse any that one of the `outputs` would replace."""
    scratch.mkdir()
    files = find_inputs(sources, split, outputs[0], scratch, wanted)
    for output in outputs:
        check_apart(files, output)
    return files


def read_list(source: Location, options: ListOptions) -> Records:
    """Open a list of texts: as a table if anything says that it is one, or else line by line."""
    with source.open() as opened:
        is_binary = binary_format(str(source), opened.read(8))
    by_name = has_table_extension(source.name)
    table_options = options.id_column, options.separator, options.header, options.quoting
    if (
        is_binary
        or by_name
        or options.column
        or any(option is not None for option in table_options)
    ):
        return read_records(source, options)
    file = TextFile.of(source, options.encoding)
    if is_json(file) and _parses_as_json(source, options):
        return read_records(source, options)
    return Records([file.encoding_name, LINES], _read_lines(file), unit="line")


def _parses_as_json(source: Location, options: ListOptions) -> bool:
    """Tell JSON from a list whose first text merely starts with a bracket."""
    try:
        records = read_records(source, options)
        first = next(records.chunks)
    except DataError:
        return True  # reading it names the fault
    return not first.faults or (
        records.unit == "line" and 2 * len(first.faults) < first.table.height
    )


def _read_lines(file: TextFile) -> Iterator[Chunk]:
    """Yield each line as a record. Blank lines count too, so that positions are line numbers."""
    lines: list[str] = []
    faults: dict[int, str] = {}
    extents: list[range] = []
    size = 0
    for number, line in enumerate(file.lines(), 1):
        if is_full(len(lines), 1, size):
            yield Chunk(pl.DataFrame({"text": lines}), faults, extents)
            lines, faults, extents, size = [], {}, [], 0
        if not line.isascii() and UNDECODED.search(line):
            faults[len(lines)] = f"line {number} {file.undecoded_fault()}"
            line = spelt_out(line)
        lines.append(line.rstrip("\r\n"))
        extents.append(range(number, number + 1))
        size += len(line)
    yield Chunk(pl.DataFrame({"text": lines}, {"text": pl.String}), faults, extents)


def _read_chunks(
    files: Sequence[InputFile], options: ListOptions
) -> Iterator[tuple[Chunk, tuple[list[str], str | None], str]]:
    """Yield each chunk with its file's text and id columns, and a description of the file."""
    for file in files:
        try:
            records = read_list(file.location, options)
            first = next(records.chunks)
        except EmptyFileError:
            continue
        try:
            columns = list_columns(first.table, options)
        except DataError as error:
            raise DataError(f"{file.location}: {error}") from error
        how = ", ".join(records.description)
        if first.table.columns != columns[0] or len(columns[0]) > 1:
            how += f"; column {' with '.join(map(repr, columns[0]))}"
        for chunk in chain([first], records.chunks):
            table = chunk.table
            if file.label is not None:
                table = with_source(table, file.label)
            odd = "".join(f"; {what}: {count:,}" for what, count in (+records.oddities).items())
            yield Chunk(table, chunk.faults), columns, how + odd


def _texts_and_keys(
    chunk: Chunk, columns: list[str], id_column: str | None, for_leaks: bool, faults: list[str]
) -> pl.DataFrame:
    """Return each record's text, and a key that its exact copies share. Add to `faults`."""
    table = chunk.table
    read = texts_in if len(columns) == 1 else partial(field_texts, as_json=True)
    fields = pl.DataFrame({str(at): read(table, name) for at, name in enumerate(columns)})
    text = fields.select(pl.concat_str(pl.all(), separator="\n", ignore_nulls=True)).to_series()
    checked = text.str.head(LONGEST_TEXT) if for_leaks else text  # a long text can leak too
    fault_by_row = text_faults(checked, "a text") | chunk.faults
    faults += fault_by_row.values()
    usable = ~is_blank(text).to_numpy()
    usable[list(fault_by_row)] = False
    keys = pl.Series(map(_key, fields.fill_null("").iter_rows()), dtype=pl.Binary)
    ids = {}
    if id_column is not None:
        ids["id"] = table[id_column] if id_column in table.columns else texts_in(table, id_column)
    return pl.DataFrame({"text": text, "key": keys, "usable": usable, **ids})


def _key(fields: tuple[str, ...]) -> bytes:
    return xxhash.xxh3_128_digest("\0".join(map(copy_key, fields)).encode())
