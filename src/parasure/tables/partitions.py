"""The columns that a file's path gives its records."""

import re

import polars as pl

from parasure.tables.columns import SOURCE_FILE, unused
from parasure.tables.readers.text_files import spelt_out

_KEY = re.compile(r"(?:^|/)([^/=]+)=[^/]*(?=/)")


def with_source(table: pl.DataFrame, path: str) -> pl.DataFrame:
    """Add the keys of a Hive partition such as `lang=en/`, and then the column `source_file`.

    The keys' values stay text. A key that the file itself has is not added again.
    """
    path = spelt_out(path)
    values = {name: value for name, value in _partition(path).items() if name not in table.columns}
    values[unused(SOURCE_FILE, [*table.columns, *values])] = path
    columns = [pl.Series(name, [value] * table.height, pl.String) for name, value in values.items()]
    return table.hstack(columns)


def _partition(path: str) -> dict[str, str | None]:
    if not (keys := list(dict.fromkeys(_KEY.findall(path)))):
        return {}
    import pyarrow as pa  # slow to import
    from pyarrow import dataset

    partitioning = dataset.HivePartitioning(pa.schema([(key, pa.string()) for key in keys]))
    try:
        values = dataset.get_partition_keys(partitioning.parse(path))
    except pa.ArrowInvalid:  # a name with `=` whose escapes are no UTF-8 is no partition
        return {}
    return {key: values.get(key) for key in keys}
