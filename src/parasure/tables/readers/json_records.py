"""Reading JSON Lines and JSON arrays, one record at a time."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Any, Literal

import polars as pl

from parasure.common.errors import DataError
from parasure.tables.columns import UNPARSED, check_has_texts, named_texts, unused
from parasure.tables.formats import extension_of
from parasure.tables.options import ListOptions, ReadOptions
from parasure.tables.readers.text_files import BLOCK, UNDECODED, TextFile, spelt_out
from parasure.tables.records import (
    DEEPEST_NESTING,
    LONGEST_RECORD,
    Chunk,
    EmptyFileError,
    Records,
    check_width,
    is_full,
    too_deep,
    too_long,
)
from parasure.tables.values import json_column, to_json

_STRING = r'"(?:[^"\\\r\n]++|\\.)*+"?'
_COMMENT = r"//[^\r\n]*+|```\w*+"
_GAP = rf"(?:\s|{_COMMENT})*+"
_TOKEN = re.compile(rf"{_STRING}|{_COMMENT}|[\[\]{{}},]")
_IGNORABLE = re.compile(rf"({_STRING})|{_COMMENT}|,(?={_GAP}(?:[\]}}]|\Z))")
_OBJECT = re.compile(rf'{_GAP}\{{\s*"[^"\r\n]*"\s*:')
_LIST = re.compile(rf'{_GAP}\[\s*"[^\r\n]*\]\s*$', re.MULTILINE)
# Not a text that starts with a [[link]] or a [{placeholder}].
_ARRAY = re.compile(rf'{_GAP}\[{_GAP}(?:\{{{_GAP}["}}]|\[{_GAP}(?:["\[{{\]]|[-\d.]+\s*,)|\]\s*\Z)')
_NESTED_ARRAY = re.compile(rf"{_GAP}\[{_GAP}(?:[{{\[]|\]\s*\Z)")
_STRINGS = re.compile(rf'{_GAP}\[\s*"(?![^\r\n]*\]\s+\[)')  # and no list on each line
_INDENTED = re.compile(rf"{_GAP}\{{ *[\r\n]")
_DEPTH_CHANGE = {"[": 1, "{": 1, "]": -1, "}": -1}

# A record's fields, its line or item number, its length in the file, and why it is bad.
_Record = tuple[dict[str, Any], int, int, str | None]


def is_json(file: TextFile) -> bool:
    """Tell from a text file's extension or its first characters whether it is JSON."""
    start = file.start()
    by_name = extension_of(file.location.name) in (".json", ".jsonl", ".ndjson")
    return by_name or any(pattern.match(start) for pattern in (_OBJECT, _LIST, _ARRAY))


def read_json_records(file: TextFile, options: ReadOptions) -> Records:
    """Open a file of JSON Lines, of indented objects, or of one array of records."""
    start = file.start()
    unit: Literal["line", "item"]
    if _NESTED_ARRAY.match(start) or (isinstance(options, ListOptions) and _STRINGS.match(start)):
        layout, texts, unit = "a JSON array", _values(file, in_array=True), "item"
    elif _INDENTED.match(start):
        layout, texts, unit = "JSON objects", _values(file, in_array=False), "item"
    else:
        layout, texts, unit = "JSON Lines", file.lines(), "line"
    records = _records(file, texts, unit, options)
    return Records([layout], _chunks(file, records, options), unit=unit)


def json_items(file: TextFile) -> tuple[bool, Iterator[str]]:
    """Return whether a file is one array, and each item's text with the space before it."""
    in_array = re.match(rf"{_GAP}\[", file.start()) is not None
    return in_array, _values(file, in_array)


def _values(file: TextFile, in_array: bool) -> Iterator[str]:
    """Yield the text of each value, delimited by its brackets so that a bad one spoils no other."""
    text = ""
    opened = False  # whether the array's closing bracket is still to come
    with file.open() as stream:
        while more := stream.read(BLOCK):
            text = (text + more).removeprefix("\ufeff")
            start = depth = 0
            for token in _TOKEN.finditer(text):
                symbol = token[0]
                if symbol == "[" and in_array and not opened and not depth:
                    opened = True
                    start = token.end()
                elif symbol in ("[", "{"):
                    if (depth := depth + 1) > DEEPEST_NESTING:
                        raise too_deep(str(file.location))
                elif symbol in ("]", "}") and depth:
                    depth -= 1
                    if not depth:
                        yield text[start : token.end()]
                        start = token.end()
                elif symbol in ("]", ",") and not depth:
                    if text[start : token.start()].strip():
                        yield text[start : token.start()]
                    opened = opened and symbol == ","
                    start = token.end()
            text = text[start:]
            if len(text) > LONGEST_RECORD:
                raise too_long(f"The value that starts {text.strip()[:40]!r} in {file.location}")
    if opened:
        raise DataError(f"{file.location} is cut off or lacks a bracket. Export it again.")
    yield text


def _records(
    file: TextFile, texts: Iterable[str], unit: str, options: ReadOptions
) -> Iterator[_Record]:
    shape = None  # dict or list, as the first record is
    header = []
    for number, text in enumerate(texts, 1):
        if _is_too_deep(text):
            raise too_deep(f"{file.location}, {unit} {number:,},")
        try:
            value = _parse(text)
        except ValueError:
            if not _IGNORABLE.sub(r"\1", text).strip():
                continue
            value = None
        if isinstance(value, str) and isinstance(options, ListOptions):
            value = {"text": value}
        if shape is None and isinstance(value, dict | list):
            shape = type(value)
            if shape is list and named_texts(list(map(str, value)), options):
                header = list(map(str, value))
                continue
        fault = None
        if type(value) is not shape:
            value, fault = {UNPARSED: spelt_out(text.strip())}, "is not a JSON object"
        elif (not text.isascii() or "\\u" in text) and UNDECODED.search(whole := to_json(value)):
            fault = file.undecoded_fault() if UNDECODED.search(text) else "has half a character"
            value = json.loads(UNDECODED.sub(lambda bad: "\\" + spelt_out(bad[0]), whole))
        if isinstance(value, list):
            cells, value = value, {}
            for at, cell in enumerate(cells):
                value[unused(header[at] if at < len(header) else f"column_{at}", value)] = cell
        yield value, number, len(text), fault and f"{unit} {number} {fault}"


def _chunks(file: TextFile, read: Iterable[_Record], options: ReadOptions) -> Iterator[Chunk]:
    records: list[dict[str, Any]] = []
    names: dict[str, Any] = {}
    faults: dict[int, str] = {}
    extents: list[range] = []
    size = count = 0
    for record, number, length, fault in read:
        if is_full(len(records), len(names), size):
            yield Chunk(_table(records, names), faults, extents)
            records, names, faults, extents, size = [], {}, {}, [], 0
        if fault:
            faults[len(records)] = fault
        records.append(record)
        extents.append(range(number, number + 1))
        names.update(record)
        check_width(file.location, len(names))
        size += length
        count += 1
    if not count:
        raise EmptyFileError(file.location)
    table = _table(records, names)
    if count == 1 and _wraps_records(table, options):
        raise DataError(
            f"{file.location} is one JSON object with the records inside it. Give an array of "
            "records or JSON Lines, as pandas writes with orient='records'."
        )
    yield Chunk(table, faults, extents)


def _wraps_records(only: pl.DataFrame, options: ReadOptions) -> bool:
    """Tell whether a file's only record holds lists or objects instead of texts."""
    if named_texts([c.name for c in only if c.dtype == pl.String], options):
        return False
    try:
        check_has_texts(only.select(c for c in only if c.dtype != pl.String), options)
    except DataError:
        return any(kind.is_nested() or kind == pl.Object for kind in only.dtypes)
    return False


def _is_too_deep(text: str) -> bool:
    if text.count("[") + text.count("{") <= DEEPEST_NESTING:
        return False
    steps = (_DEPTH_CHANGE.get(token[0], 0) for token in _TOKEN.finditer(text))
    return any(depth > DEEPEST_NESTING for depth in accumulate(steps))


def _parse(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except ValueError:  # perhaps only a comment, or a comma after the last item
        return json.loads(_IGNORABLE.sub(r"\1", text), strict=False)


def _table(records: list[dict[str, Any]], names: Iterable[str]) -> pl.DataFrame:
    columns = {name: json_column([record.get(name) for record in records]) for name in names}
    return pl.DataFrame(columns or {UNPARSED: ["{}"] * len(records)})
