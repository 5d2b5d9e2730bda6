"""Reading a user's file whole, with its text unchanged."""

import csv
import io
import json
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import polars as pl

from parasure.common.errors import DataError, first_line
from parasure.tables.formats import SEPARATORS, format_of
from parasure.tables.values import json_column

_LONGEST_FIELD = 10_000_000
_HEADER_LINES = 1000

_Records = dict[int, list[str]]  # by the line on which each ends


def read_table(path: Path) -> pl.DataFrame:
    if not path.is_file():
        raise DataError(f"There is no file at {path}. Check the path.")
    kind = format_of(path)
    with _naming_faults(path):
        if kind == "parquet":
            return pl.read_parquet(path, glob=False)
        text = read_text(path)
        if not text.strip():
            raise DataError(f"{path} is empty. Give a file with two text columns.")
        return _read_jsonl(path, text) if kind == "jsonl" else _read_delimited(path, text, kind)


def read_text(path: Path) -> str:
    content = path.read_bytes()
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise DataError(f"{path}, line {line}, is not UTF-8. Save the file as UTF-8.") from error


def read_header(path: Path) -> pl.Schema:
    """The columns of a file, from its start alone. A text file's all count as text."""
    kind = format_of(path)
    with _naming_faults(path):
        if kind == "parquet":
            return pl.scan_parquet(path, glob=False).collect_schema()
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            lines = list(islice(file, _HEADER_LINES))
        if kind == "jsonl":
            names = _read_jsonl(path, "".join(lines)).columns
        else:
            names = next(filter(None, csv.reader(lines, delimiter=SEPARATORS[kind])), [])
    return pl.Schema(dict.fromkeys(names, pl.String()))


@contextmanager
def _naming_faults(path: Path) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, csv.Error, UnicodeEncodeError) as error:
        raise DataError(
            f"{path} is not valid {format_of(path).upper()} ({first_line(error)}). "
            "Mend it or export it again."
        ) from error


def _read_jsonl(path: Path, text: str) -> pl.DataFrame:
    records = []
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except ValueError:
            record = None
        if not isinstance(record, dict):
            raise DataError(f"{path}, line {number}, is not a JSON object. Mend or remove it.")
        records.append(record)
    names = dict.fromkeys(name for record in records for name in record)
    return pl.DataFrame({name: json_column([each.get(name) for each in records]) for name in names})


def _read_delimited(path: Path, text: str, kind: str) -> pl.DataFrame:
    """Every field stays text, so `NA` and `007` survive."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_FIELD))
    records = _tsv_records(text) if kind == "tsv" else _records(text, SEPARATORS[kind], True)
    header, *rows = records.values()
    if repeated := [name for name, count in Counter(header).items() if count > 1]:
        raise DataError(f"{path} has two columns named {repeated[0]!r:.40}. Rename one.")
    for line, fields in records.items():
        if len(fields) != len(header):
            raise DataError(
                f"{path}, line {line}, has {len(fields)} fields, but the header has {len(header)}. "
                f"Mend the line, or check that the separator is {SEPARATORS[kind]!r}."
            )
    columns = {name: [row[position] for row in rows] for position, name in enumerate(header)}
    return pl.DataFrame(columns, dict.fromkeys(header, pl.String))


def _tsv_records(text: str) -> _Records:
    """Spreadsheets quote TSV fields as in CSV, but in most corpora a quote is just text.

    Reading bare quotes as quoting silently merges records, so quoting needs evidence.
    """
    bare = _records(text, "\t", quoted=False)
    try:
        quoted = _records(text, "\t", quoted=True)
    except csv.Error:
        return bare
    if not _rectangular(bare):
        return quoted
    fields = [field for record in bare.values() for field in record]
    # A program that quotes fields quotes every field with a quote in it.
    if not all(field[0] == field[-1] == '"' for field in fields if '"' in field):
        return bare
    escapes = any('""' in field for field in fields)
    quotes_commas = all(("," in field) == ('"' in field) for field in fields)  # as Excel does
    evidence = escapes or quotes_commas or fields[0].startswith('"')
    return quoted if evidence and len(quoted) == len(bare) else bare


def _records(text: str, separator: str, quoted: bool) -> _Records:
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        strict=True,
    )
    try:
        return {reader.line_num: fields for fields in reader if fields}  # noqa: B035
    except csv.Error as error:
        raise csv.Error(f"line {reader.line_num}: {error}") from error


def _rectangular(records: _Records) -> bool:
    return len({len(fields) for fields in records.values()}) == 1
