"""Opening a user's file in whatever format it has, with its text unchanged."""

from pathlib import Path

import polars as pl

from parasure.common.errors import DataError
from parasure.tables.formats import SEPARATORS, binary_format, extension_of
from parasure.tables.locations import Location
from parasure.tables.options import ReadOptions
from parasure.tables.readers.delimited import read_delimited
from parasure.tables.readers.json_records import is_json, read_json_records
from parasure.tables.readers.text_files import TextFile
from parasure.tables.records import EmptyFileError, Records
from parasure.tables.schemas import CommonSchema, conformed


def read_records(location: Location, options: ReadOptions) -> Records:
    """Open a file of any readable format, which is detected from its content and name."""
    with location.open() as opened:
        start = opened.read(8)
    if not start:
        raise EmptyFileError(location)
    kind = binary_format(str(location), start) or extension_of(location.name)[1:]
    # These two bring libraries that are slow to import.
    if kind in ("parquet", "arrow", "feather"):
        from parasure.tables.readers.columnar import read_columnar

        return read_columnar(location, "parquet" if kind == "parquet" else "arrow")
    if kind == "xlsx":
        from parasure.tables.readers.excel import read_workbook

        return read_workbook(location, options)
    file = TextFile.of(location, options.encoding)
    records = (read_json_records if is_json(file) else read_delimited)(file, options)
    records.description.insert(0, file.encoding_name)
    return records


def read_table(path: Path, any_separator: bool = False) -> pl.DataFrame:
    """Read a whole file that has its header in line 1. A bad record raises `DataError`.

    The extension gives the separator, unless `any_separator` lets the content decide.
    """
    if not path.is_file():
        raise DataError(f"There is no file at {path}. Check the path.")
    separator = None if any_separator else SEPARATORS.get(extension_of(path.name)[1:])
    tables = []
    common = CommonSchema()
    for chunk in read_records(Location.at(path), ReadOptions(header=1, separator=separator)).chunks:
        for fault in chunk.faults.values():
            raise DataError(f"In {path}, {fault}. Correct or remove that record.")
        tables.append(chunk.table)
        common.add(chunk.table)
    return pl.concat(conformed(table, common.schema) for table in tables)


def read_text(path: Path) -> str:
    """Read a UTF-8 file, or raise a `DataError` that names the first line that isn't UTF-8."""
    content = path.read_bytes()
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise DataError(f"{path}, line {line}, is not UTF-8. Save the file as UTF-8.") from error
