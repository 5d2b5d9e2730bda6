"""Opening a list of texts: one on each line, or a column of any table that `score` reads."""

from collections.abc import Iterator

import polars as pl

from parasure.common.errors import DataError
from parasure.storage.places import Place
from parasure.tables.formats import READABLE, binary_format, extension_of
from parasure.tables.json_records import is_json
from parasure.tables.options import ListOptions
from parasure.tables.reading import read_records
from parasure.tables.records import Chunk, Records, is_full
from parasure.tables.text import UNDECODED, TextFile, spelt_out

LINES = "one text a line"


def read_list(place: Place, options: ListOptions) -> Records:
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


def _parses(place: Place, options: ListOptions) -> bool:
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
