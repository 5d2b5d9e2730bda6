"""Reading Parquet and Arrow files, a few rows at a time."""

from collections.abc import Iterable, Iterator

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from parasure.common.errors import DataError, first_line
from parasure.storage.places import Place
from parasure.tables.frames import from_arrow
from parasure.tables.records import CHUNK_CHARACTERS, Chunk, Records, is_full

# Few, since a size in the file says little where a long text is stored once for many rows.
_BATCH_ROWS = 64


def read_columnar(place: Place, kind: str) -> Records:
    return Records([kind.title()], _chunks(place, kind))


def _chunks(place: Place, kind: str) -> Iterator[Chunk]:
    with place.open() as file:
        try:
            if kind == "arrow":
                reader = pa.ipc.open_stream(file)
                yield from _gathered(reader, reader.schema)
            else:
                # By default a whole row group is read at once, and a file may have only one.
                # Spark's times would overflow as nanoseconds.
                parquet = pq.ParquetFile(
                    file, pre_buffer=False, buffer_size=1 << 16, coerce_int96_timestamp_unit="us"
                )
                chunks = _gathered(_batches(parquet), parquet.schema_arrow)
                yield from _with_index(chunks, parquet)
        except (pa.ArrowException, pl.exceptions.PolarsError, OSError) as error:
            raise DataError(
                f"{place} is not valid {kind.upper()} ({first_line(error)}). "
                "Mend it or export it again."
            ) from error


def _batches(parquet: pq.ParquetFile) -> Iterator[pa.RecordBatch]:
    for number in range(parquet.num_row_groups):
        group = parquet.metadata.row_group(number)
        fit = CHUNK_CHARACTERS * group.num_rows // max(1, group.total_byte_size)
        yield from parquet.iter_batches(min(_BATCH_ROWS, fit + 1), [number], use_threads=False)


def _with_index(chunks: Iterator[Chunk], parquet: pq.ParquetFile) -> Iterator[Chunk]:
    """pandas stores a named index of evenly spaced numbers in the metadata alone."""
    index = next(iter((parquet.schema_arrow.pandas_metadata or {}).get("index_columns", [])), None)
    if not isinstance(index, dict) or index.get("name") in (None, *parquet.schema_arrow.names):
        yield from chunks
        return
    numbers = range(index["start"], index["stop"], index["step"])
    whole = len(numbers) == parquet.metadata.num_rows  # not if another program has cut the table
    for chunk in chunks:
        table = chunk.table
        column = pl.Series(str(index["name"]), numbers[: table.height], pl.Int64)
        numbers = numbers[table.height :]
        yield Chunk(table.insert_column(0, column)) if whole else chunk


def _gathered(batches: Iterable[pa.RecordBatch], schema: pa.Schema) -> Iterator[Chunk]:
    kept: list[pa.RecordBatch] = []
    rows = size = 0
    for batch in batches:
        if is_full(rows, len(schema), size):
            yield Chunk(from_arrow(pa.Table.from_batches(kept, schema)))
            kept, rows, size = [], 0, 0
        kept.append(batch)
        rows, size = rows + batch.num_rows, size + batch.nbytes
    yield Chunk(from_arrow(pa.Table.from_batches(kept, schema)))
