"""Reading a user's file whole, with its text unchanged."""

import csv
import io
import json
from collections import Counter
from pathlib import Path

import polars as pl

from parasure.common.errors import DataError, first_line
from parasure.tables.formats import SEPARATORS, format_of

_LONGEST_FIELD = 10_000_000

_Records = dict[int, list[str]]  # by the line on which each ends


def read_table(path: Path) -> pl.DataFrame:
    if not path.is_file():
        raise DataError(f"There is no file at {path}. Check the path.")
    kind = format_of(path)
    try:
        if kind == "parquet":
            return pl.read_parquet(path, glob=False)
        text = read_text(path)
        if not text.strip():
            raise DataError(f"{path} is empty. Give a file with two text columns.")
        return _read_jsonl(path, text) if kind == "jsonl" else _read_delimited(path, text, kind)
    except (pl.exceptions.PolarsError, csv.Error) as error:
        raise DataError(
            f"{path} is not valid {kind.upper()} ({first_line(error)}). Mend it or export it again."
        ) from error


def read_text(path: Path) -> str:
    content = path.read_bytes()
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise DataError(f"{path}, line {line}, is not UTF-8. Save the file as UTF-8.") from error


def _read_jsonl(path: Path, text: str) -> pl.DataFrame:
    lines = {number: line for number, line in enumerate(text.split("\n"), 1) if line.strip()}
    for number, line in lines.items():
        try:
            is_object = isinstance(json.loads(line), dict)
        except ValueError:
            is_object = False
        if not is_object:
            raise DataError(f"{path}, line {number}, is not a JSON object. Mend or remove it.")
    return pl.read_ndjson("\n".join(lines.values()).encode(), infer_schema_length=None)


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
    return pl.DataFrame(rows, schema=dict.fromkeys(header, pl.String), orient="row")


def _tsv_records(text: str) -> _Records:
    """Spreadsheets quote TSV fields as in CSV, but in most corpora a quote is just text.

    Reading bare quotes as quoting silently merges records, so quoting needs evidence: the file
    must parse with it, and either not parse without it or have an escaped quote or quoted header.
    """
    bare = _records(text, "\t", quoted=False)
    try:
        quoted = _records(text, "\t", quoted=True)
    except csv.Error:
        return bare
    if not _rectangular(bare):
        return quoted
    evidence = len(quoted) == len(bare) and ('""' in text or text.startswith('"'))
    return quoted if evidence and _rectangular(quoted) else bare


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
