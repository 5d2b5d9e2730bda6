"""Compressed files, and folders with Hive partitions."""

import bz2
import gzip
import lzma

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from parasure.common.errors import DataError
from parasure.scoring.job import score_file
from parasure.tables.copying import write_lines
from parasure.tables.reading import read_table
from parasure.tables.writing import write_table

TABLE = pl.DataFrame({"text1": ["Café shut.", "It rains."], "text2": ["It closed.", "It is wet."]})
PACKERS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda content: pa.compress(content, "zstd", asbytes=True),
}
each_format = pytest.mark.parametrize("extension", PACKERS)


@each_format
def test_joined_compressed_parts_are_all_read_whatever_the_name(extension, tmp_path):
    lines = TABLE.write_ndjson().encode().splitlines(keepends=True)
    (tmp_path / "export").write_bytes(b"".join(map(PACKERS[extension], lines)))
    assert read_table(tmp_path / "export").equals(TABLE)


@each_format
@pytest.mark.parametrize("damage", [lambda b: b[:-6], lambda b: b[:12] + bytes(20) + b[32:-1]])
def test_a_damaged_file_is_refused(extension, damage, tmp_path):
    (tmp_path / "a.csv").write_bytes(damage(PACKERS[extension](TABLE.write_csv().encode())))
    with pytest.raises(DataError, match="cut off or damaged"):
        read_table(tmp_path / "a.csv")


@each_format
def test_an_output_is_compressed_as_its_name_says(extension, tmp_path):
    written, copied = (tmp_path / f"{name}.csv.{extension}" for name in "ab")
    write_table(TABLE, written, {}, verbatim=False)
    write_lines([TABLE.write_csv()], copied, "utf-8")
    for path in (written, copied):
        assert path.read_bytes()[:2] == PACKERS[extension](b"a")[:2]
        assert read_table(path).equals(TABLE)


def test_the_keys_of_hive_partitions_become_columns_of_text(scorer, tmp_path):
    table = pl.concat([TABLE, TABLE[:1]]).with_columns(shop=pl.Series(["007", "a/b c", None]))
    pq.write_to_dataset(table.to_arrow(), tmp_path / "pairs", ["shop"])
    score_file(scorer, tmp_path / "pairs", tmp_path / "out.parquet", 0.1)
    assert (
        pl.read_parquet(tmp_path / "out.parquet")
        .select(table.columns)
        .sort("shop")
        .equals(table.sort("shop"))
    )
