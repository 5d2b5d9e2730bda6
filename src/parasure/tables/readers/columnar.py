"""Reading Parquet and Arrow files, a few rows at a time."""

import io
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from parasure.tables.frames import from_arrow
from parasure.tables.locations import Location
from parasure.tables.records import (
    CHUNK_CHARACTERS,
    Chunk,
    Records,
    check_unpacked_size,
    is_full,
    parsing,
)

# Batches are small, as a long text that is stored once for many rows hides their true size.
_BATCH_ROWS = 64

Batches = tuple[pa.Schema, Iterator[pa.RecordBatch]]


def read_columnar(location: Location, kind: str) -> Records:
    """Open a file whose `kind` is `parquet` or `arrow`."""

    def chunks() -> Iterator[Chunk]:
        with _parsing(location, kind):  # damage may show only in the conversion to polars
            yield from (Chunk(from_arrow(table)) for table in arrow_tables(location, kind))

    return Records([kind.title()], chunks(), columnar_format=kind)


def arrow_tables(location: Location, kind: str) -> Iterator[pa.Table]:
    """Yield the file's rows in chunks, with their own Arrow types. There is at least one."""
    with location.open() as file, _parsing(location, kind):
        size = file.seek(0, io.SEEK_END)
        file.seek(0)
        read = _from_parquet if kind == "parquet" else _from_arrow_file
        schema, batches = read(location, file, size)
        kept: list[pa.RecordBatch] = []
        rows = nbytes = 0
        for batch in batches:
            if is_full(rows, len(schema), nbytes):
                yield pa.Table.from_batches(kept, schema)
                kept, rows, nbytes = [], 0, 0
            batch.validate(full=True)  # polars would crash on bad offsets or bad UTF-8
            kept.append(batch)
            rows += batch.num_rows
            nbytes += batch.nbytes
        yield pa.Table.from_batches(kept, schema)


def _parsing(location: Location, kind: str) -> AbstractContextManager[None]:
    return parsing(location, f"valid {kind.upper()}", "Export it again.")


def _from_parquet(location: Location, file: IO[bytes], size: int) -> Batches:
    # By default a whole row group is read at once, and a file may have only one.
    # Spark's INT96 timestamps would overflow as nanoseconds.
    parquet = pq.ParquetFile(
        file,
        pre_buffer=False,
        buffer_size=1 << 16,
        coerce_int96_timestamp_unit="us",
        page_checksum_verification=True,
    )
    groups = list(map(parquet.metadata.row_group, range(parquet.num_row_groups)))
    check_unpacked_size(location, size, sum(group.total_byte_size for group in groups))

    def batches() -> Iterator[pa.RecordBatch]:
        for number, group in enumerate(groups):
            fit = CHUNK_CHARACTERS * group.num_rows // max(1, group.total_byte_size)
            yield from parquet.iter_batches(min(_BATCH_ROWS, fit + 1), [number], use_threads=False)

    return _with_index(parquet.schema_arrow, batches(), parquet.metadata.num_rows)


def _from_arrow_file(location: Location, file: IO[bytes], size: int) -> Batches:
    is_stream = file.read(6) != b"ARROW1"
    file.seek(0)
    reader = (pa.ipc.open_stream if is_stream else pa.ipc.open_file)(file)

    def batches() -> Iterator[pa.RecordBatch]:
        unpacked = 0
        stored = reader if is_stream else map(reader.get_batch, range(reader.num_record_batches))
        for batch in stored:
            check_unpacked_size(location, size, unpacked := unpacked + batch.nbytes)
            yield from (batch.slice(at, _BATCH_ROWS) for at in range(0, len(batch), _BATCH_ROWS))

    return reader.schema, batches()


def _with_index(schema: pa.Schema, batches: Iterator[pa.RecordBatch], rows: int) -> Batches:
    """Add the column of a named pandas range index, which is stored only in the metadata."""
    metadata: Any = schema.pandas_metadata or {}
    index = next(iter(metadata.get("index_columns", [])), None)
    if not isinstance(index, dict) or index.get("name") in (None, *schema.names):
        return schema, batches
    numbers = range(index["start"], index["stop"], index["step"])
    if len(numbers) != rows:  # another program has cut the table
        return schema, batches
    field = pa.field(str(index["name"]), pa.int64())

    def numbered(rest: range) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            yield batch.add_column(0, field, pa.array(rest[: len(batch)], field.type))
            rest = rest[len(batch) :]

    return schema.insert(0, field), numbered(numbers)
