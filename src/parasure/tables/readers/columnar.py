"""Reading Parquet and Arrow files, a few rows at a time."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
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

# Few, since a size in the file says little where a long text is stored once for many rows.
_BATCH_ROWS = 64

Batches = tuple[pa.Schema, Iterator[pa.RecordBatch]]


def read_columnar(place: Location, kind: str) -> Records:
    return Records([kind.title()], _chunks(place, kind))


@contextmanager
def arrow_batches(place: Location, kind: str) -> Iterator[Batches]:
    """The schema and the rows of a `parquet` or an `arrow` file, with their own Arrow types."""
    with place.open() as file, parsing(place, f"valid {kind.upper()}", "Export it again."):
        size = file.seek(0, io.SEEK_END)
        file.seek(0)
        yield (_from_parquet if kind == "parquet" else _from_arrow_file)(place, file, size)


def _from_parquet(place: Location, file: IO[bytes], size: int) -> Batches:
    # By default a whole row group is read at once, and a file may have only one.
    # Spark's times would overflow as nanoseconds.
    parquet = pq.ParquetFile(
        file,
        pre_buffer=False,
        buffer_size=1 << 16,
        coerce_int96_timestamp_unit="us",
        page_checksum_verification=True,
    )
    groups = list(map(parquet.metadata.row_group, range(parquet.num_row_groups)))
    check_unpacked_size(place, size, sum(group.total_byte_size for group in groups))

    def batches() -> Iterator[pa.RecordBatch]:
        for number, group in enumerate(groups):
            fit = CHUNK_CHARACTERS * group.num_rows // max(1, group.total_byte_size)
            yield from parquet.iter_batches(min(_BATCH_ROWS, fit + 1), [number], use_threads=False)

    return _with_index(parquet.schema_arrow, batches(), parquet.metadata.num_rows)


def _from_arrow_file(place: Location, file: IO[bytes], size: int) -> Batches:
    is_stream = file.read(6) != b"ARROW1"
    file.seek(0)
    reader = (pa.ipc.open_stream if is_stream else pa.ipc.open_file)(file)

    def batches() -> Iterator[pa.RecordBatch]:
        unpacked = 0
        stored = reader if is_stream else map(reader.get_batch, range(reader.num_record_batches))
        for batch in stored:
            check_unpacked_size(place, size, unpacked := unpacked + batch.nbytes)
            yield from (batch.slice(at, _BATCH_ROWS) for at in range(0, len(batch), _BATCH_ROWS))

    return reader.schema, batches()


def _with_index(schema: pa.Schema, batches: Iterator[pa.RecordBatch], rows: int) -> Batches:
    """pandas stores a named index of evenly spaced numbers in the metadata alone."""
    about: Any = schema.pandas_metadata or {}
    index = next(iter(about.get("index_columns", [])), None)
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


def _chunks(place: Location, kind: str) -> Iterator[Chunk]:
    with arrow_batches(place, kind) as (schema, batches):
        yield from (Chunk(from_arrow(table)) for table in gathered(batches, schema))


def gathered(batches: Iterable[pa.RecordBatch], schema: pa.Schema) -> Iterator[pa.Table]:
    """The batches as tables of a chunk's size. There is always one."""
    kept: list[pa.RecordBatch] = []
    rows = size = 0
    for batch in batches:
        if is_full(rows, len(schema), size):
            yield pa.Table.from_batches(kept, schema)
            kept, rows, size = [], 0, 0
        batch.validate(full=True)  # polars trusts offsets and UTF-8, and would crash on bad ones
        kept.append(batch)
        rows, size = rows + batch.num_rows, size + batch.nbytes
    yield pa.Table.from_batches(kept, schema)
