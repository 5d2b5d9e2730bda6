"""Copying a file without some of its records, so that all else stays exactly as it was."""

import io
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, pairwise
from pathlib import Path

import numpy as np

from parasure.conformal.measures import Integers
from parasure.tables.compression import packing
from parasure.tables.locations import Location
from parasure.tables.options import ReadOptions
from parasure.tables.readers.json_records import json_items
from parasure.tables.readers.text_files import TextFile
from parasure.tables.records import Records, parsing


def copy_without(
    source: Location, records: Records, options: ReadOptions, removed: Integers, target: Path
) -> None:
    """Write `source` to `target` without the records at the sorted positions `removed`.

    `records` is the source, newly opened with `options`.
    """
    if records.columnar_format:
        _copy_columnar(source, records.columnar_format, removed, target)
        return
    dropped = set(_units_at(records, removed))
    if records.unit == "row":
        from parasure.tables.readers.excel import sheet_title
        from parasure.tables.workbook_rows import delete_rows  # these are slow to import

        title = sheet_title(source, options)
        remedy = "Save it again, or write a .csv copy."
        with source.open() as workbook, parsing(source, "a valid Excel workbook", remedy):
            delete_rows(workbook, title, dropped, target)
        return
    file = TextFile.of(source, options.encoding)
    in_array, pieces = json_items(file) if records.unit == "item" else (False, file.lines())
    kept = (piece for number, piece in enumerate(pieces, 1) if number not in dropped)
    with file.open() as original:
        byte_order_mark = "\ufeff" if original.read(1) == "\ufeff" else ""
    write_lines(
        chain([byte_order_mark], _as_array(kept) if in_array else kept), target, file.encoding
    )


def write_lines(lines: Iterable[str], target: Path, encoding: str) -> None:
    """Write lines that have their own line ends, compressed if the name says so."""
    with target.open("wb") as file, packing(file, target.name) as stream:
        text = io.TextIOWrapper(stream, encoding, "surrogateescape", newline="")
        text.writelines(lines)
        text.detach()


def _units_at(records: Records, positions: Integers) -> Iterator[int]:
    """Yield the numbers of the lines, JSON items or sheet rows that hold these records."""
    start = 0
    for chunk in records.chunks:
        first, last = np.searchsorted(positions, [start, start + chunk.table.height])
        for position in positions[first:last].tolist():
            yield from chunk.extents[position - start]
        start += chunk.table.height


def _as_array(items: Iterable[str]) -> Iterator[str]:
    """Yield the pieces of a JSON array of these items, each of which has its own indentation."""
    separator = ""
    ending = "]"
    yield "["
    for item in items:
        if not item.strip():  # what follows the closing bracket
            ending += item
            continue
        yield separator + item.rstrip()
        line_end = next(end for end in ("\r\n", "\n", "") if item.startswith(end))
        separator = ","
        ending = f"{line_end}]"
    yield ending


def _copy_columnar(source: Location, kind: str, removed: Integers, target: Path) -> None:
    """Copy through Arrow, since polars would convert the file's types and drop its metadata."""
    import pyarrow as pa  # slow to import
    import pyarrow.parquet as pq

    from parasure.tables.readers.columnar import arrow_tables

    with source.open() as file:
        is_stream = file.read(6) != b"ARROW1"
    open_writer = pa.ipc.new_stream if is_stream else pa.ipc.new_file
    if kind == "parquet":
        open_writer = partial(pq.ParquetWriter, compression="zstd")
    tables = arrow_tables(source, kind)
    first = next(tables)
    with open_writer(target, first.schema) as writer:
        start = 0
        for table in chain([first], tables):
            # Join slices, since Arrow can't filter every type.
            gone = removed[(removed >= start) & (removed < start + len(table))] - start
            runs = pairwise([-1, *gone.tolist(), len(table)])
            kept = pa.concat_tables(table[before + 1 : after] for before, after in runs)
            writer.write_table(kept.combine_chunks())
            start += len(table)
