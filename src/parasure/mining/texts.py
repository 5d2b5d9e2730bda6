"""A list of texts in memory, with its identical texts found. Its other columns stay in the file."""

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
from parasure.common.errors import DataError
from parasure.conformal.measures import Integers
from parasure.mining.copies import copy_key
from parasure.tables.columns import SOURCE_FILE, list_columns, unused
from parasure.tables.fields import field_texts
from parasure.tables.formats import READABLE, binary_format, extension_of
from parasure.tables.inputs import InputFile, check_apart, find_inputs
from parasure.tables.locations import Location, PathOrUrl
from parasure.tables.options import ListOptions
from parasure.tables.pairs import is_blank, text_faults, texts_in
from parasure.tables.readers.json_records import is_json
from parasure.tables.readers.text_files import UNDECODED, TextFile, spelt_out
from parasure.tables.reading import read_records
from parasure.tables.records import LONGEST_SENTENCE, Chunk, EmptyFileError, Records, is_full
from parasure.tables.schemas import CommonSchema, conformed, joined
from parasure.text.normalise import normalise

LINES = "one text a line"

UNUSABLE = -1


def read_list(place: Location, options: ListOptions) -> Records:
    with place.open() as opened:
        is_binary = binary_format(str(place), opened.read(8))
    by_name = extension_of(place.name) in set(READABLE) - {".txt"}
    told = options.id_column, options.separator, options.header, options.quoting
    if is_binary or by_name or options.column or any(each is not None for each in told):
        return read_records(place, options)
    file = TextFile.of(place, options.encoding)
    if is_json(file) and _parses(place, options):
        return read_records(place, options)
    return Records([file.encoding_name, LINES], _lines(file), unit="line")


def _parses(place: Location, options: ListOptions) -> bool:
    """Whether a file that starts like JSON is JSON, and no list whose first text starts so."""
    try:
        records = read_records(place, options)
        first = next(records.chunks)
    except DataError:
        return True  # reading it names the fault
    return not first.faults or (
        records.unit == "line" and 2 * len(first.faults) < first.table.height
    )


def _lines(file: TextFile) -> Iterator[Chunk]:
    """A blank line is a record too, so that a position is a line's."""
    lines: list[str] = []
    faults: dict[int, str] = {}
    extents: list[range] = []
    size = 0
    for number, line in enumerate(file.lines(), 1):
        if is_full(len(lines), 1, size):
            yield Chunk(pl.DataFrame({"text": lines}), faults, extents)
            lines, faults, extents, size = [], {}, [], 0
        if not line.isascii() and UNDECODED.search(line):
            faults[len(lines)], line = f"line {number} {file.undecoded_fault()}", spelt_out(line)
        lines.append(line.rstrip("\r\n"))
        extents.append(range(number, number + 1))
        size += len(line)
    yield Chunk(pl.DataFrame({"text": lines}, {"text": pl.String}), faults, extents)


@dataclass(frozen=True)
class Texts:
    files: Sequence[InputFile]
    options: ListOptions
    versions: list[str]
    schema: pl.Schema
    text: pl.Series  # by position
    ids: pl.Series | None
    first: Integers  # the position of each text's first copy, or UNUSABLE

    @classmethod
    def read(
        cls,
        sources: Sequence[PathOrUrl],
        options: ListOptions,
        outputs: Sequence[Location],
        scratch: Path,
    ) -> Self:
        """`outputs` are the places that the command will write, which must be no input."""
        scratch.mkdir()
        files = find_inputs(sources, options.split, outputs[0], scratch)
        for output in outputs:
            check_apart(files, output)
        name, versions = printable(str(sources[0])), [file.place.version() for file in files]
        common, parts, hows, faults = CommonSchema(), [], [], list[str]()
        for chunk, (columns, id_column), how in _chunks(files, options):
            common.add(chunk.table)
            parts.append(_part(chunk, columns, id_column, options.for_leaks, faults))
            hows.append(how)
        whole = joined(parts) if parts else None
        if whole is None or not whole["usable"].any():
            why = f": {faults[0]}" if faults else ""
            raise DataError(f"{name} has no text{why}. Check the file and --column.")
        seen: dict[bytes, int] = {}
        rows = enumerate(zip(whole["key"], whole["usable"], strict=True))
        first = [seen.setdefault(key, at) if ok else UNUSABLE for at, (key, ok) in rows]
        usable = int(whole["usable"].sum())
        say(f"{name}: {usable:,} texts, {len(seen):,} distinct; {hows[-1]}.")
        if usable < whole.height:
            bad = f", and {len(faults):,} bad, such as: {faults[0]}" if faults else ""
            say(f"Not compared: {whole.height - usable - len(faults):,} blank records{bad}.")
        ids = whole["id"] if "id" in whole.columns else None
        return cls(files, options, versions, common.schema, whole["text"], ids, np.array(first))

    @classmethod
    def read_both(
        cls,
        sources: Sequence[PathOrUrl],
        against: Sequence[PathOrUrl],
        options: tuple[ListOptions | None, ListOptions | None],
        outputs: Sequence[Location],
        scratch: Path,
    ) -> tuple[Self, Self | None]:
        """The list, and any other that it is checked against. `options` are for each of them."""
        own, theirs = (
            (each or options[0] or ListOptions()).model_copy(update={"for_leaks": bool(against)})
            for each in options
        )
        texts = cls.read(sources, own, outputs, scratch / "texts")
        return texts, cls.read(against, theirs, outputs, scratch / "other") if against else None

    @cached_property
    def distinct(self) -> Integers:
        """The positions of the first copies."""
        return np.flatnonzero(self.first == np.arange(len(self.first)))

    def normalised(self) -> list[str]:
        """Of the first copies."""
        return list(map(normalise, self.text.gather(self.distinct)))

    def at(self, positions: Integers) -> dict[str, pl.Series]:
        ids = {} if self.ids is None else {"id": self.ids.gather(positions)}
        position = pl.Series(positions, dtype=pl.Int64)
        return {"position": position, **ids, "text": self.text.gather(positions)}

    def records(self) -> Iterator[tuple[Integers, pl.DataFrame]]:
        """Read again, with every column. Yields their positions too."""
        start = 0
        for chunk, _, _ in _chunks(self.files, self.options):
            self.check_unchanged()
            yield start + np.arange(chunk.table.height), conformed(chunk.table, self.schema)
            start += chunk.table.height

    def check_unchanged(self) -> None:
        """Raise `DataError` if a file was written to since it was read."""
        if self.versions != [file.place.version() for file in self.files]:
            raise DataError(f"{self.files[0].place} changed meanwhile. Run this again.")


def _chunks(
    files: Sequence[InputFile], options: ListOptions
) -> Iterator[tuple[Chunk, tuple[list[str], str | None], str]]:
    """With the file's text and id columns, and how it was read."""
    for file in files:
        try:
            records = read_list(file.place, options)
            first = next(records.chunks)
        except EmptyFileError:
            continue
        try:
            columns = list_columns(first.table, options)
        except DataError as error:
            raise DataError(f"{file.place}: {error}") from error
        how = ", ".join(records.found)
        if first.table.columns != columns[0] or len(columns[0]) > 1:
            how += f"; column {' with '.join(map(repr, columns[0]))}"
        for chunk in chain([first], records.chunks):
            table = chunk.table
            if file.label is not None:
                labels = pl.Series([spelt_out(file.label)] * table.height, dtype=pl.String)
                table = table.hstack([labels.alias(unused(SOURCE_FILE, table.columns))])
            odd = "".join(f"; {what}: {count:,}" for what, count in (+records.oddities).items())
            yield Chunk(table, chunk.faults), columns, how + odd


def _part(
    chunk: Chunk, columns: list[str], id_column: str | None, for_leaks: bool, faults: list[str]
) -> pl.DataFrame:
    """Each record's text, and a key that its exact copies share. Adds to the `faults`."""
    table = chunk.table
    read = texts_in if len(columns) == 1 else partial(field_texts, as_json=True)
    fields = pl.DataFrame({str(at): read(table, name) for at, name in enumerate(columns)})
    text = fields.select(pl.concat_str(pl.all(), separator="\n", ignore_nulls=True)).to_series()
    own = (
        text_faults(text.str.head(LONGEST_SENTENCE) if for_leaks else text, "a text") | chunk.faults
    )
    faults += own.values()
    usable = ~is_blank(text).to_numpy()
    usable[list(own)] = False
    keys = pl.Series(map(_key, fields.fill_null("").iter_rows()), dtype=pl.Binary)
    ids = {}
    if id_column is not None:
        ids["id"] = table[id_column] if id_column in table.columns else texts_in(table, id_column)
    return pl.DataFrame({"text": text, "key": keys, "usable": usable, **ids})


def _key(fields: tuple[str, ...]) -> bytes:
    return xxhash.xxh3_128_digest("\0".join(map(copy_key, fields)).encode())
