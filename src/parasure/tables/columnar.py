"""Reading Parquet and Arrow files, a few rows at a time."""

from collections.abc import Iterable, Iterator

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from parasure.common.errors import DataError, first_line
from parasure.storage.places import Place
from parasure.tables.frames import from_arrow
from parasure.tables.records import CHUNK_CHARACTERS, Chunk, Records, is_full

_BATCH_ROWS = 512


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
                parquet = pq.ParquetFile(file, pre_buffer=False, buffer_size=1 << 16)
                yield from _gathered(_batches(parquet), parquet.schema_arrow)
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
