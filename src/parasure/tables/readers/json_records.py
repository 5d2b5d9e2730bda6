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
_REMARK = r"//[^\r\n]*+|```\w*+"
_GAP = rf"(?:\s|{_REMARK})*+"
_TOKEN = re.compile(rf"{_STRING}|{_REMARK}|[\[\]{{}},]")
_SPARE = re.compile(rf"({_STRING})|{_REMARK}|,(?={_GAP}(?:[\]}}]|\Z))")
_OBJECT = re.compile(rf'{_GAP}\{{\s*"[^"\r\n]*"\s*:')
_LIST = re.compile(rf'{_GAP}\[\s*"[^\r\n]*\]\s*$', re.MULTILINE)
# Not a text that starts with a [[link]] or a [{placeholder}].
_ARRAY = re.compile(rf'{_GAP}\[{_GAP}(?:\{{{_GAP}["}}]|\[{_GAP}(?:["\[{{\]]|[-\d.]+\s*,)|\]\s*\Z)')
_NESTED_ARRAY = re.compile(rf"{_GAP}\[{_GAP}(?:[{{\[]|\]\s*\Z)")
_STRINGS = re.compile(rf'{_GAP}\[\s*"(?![^\r\n]*\]\s+\[)')  # and no list on each line
_INDENTED = re.compile(rf"{_GAP}\{{ *[\r\n]")
_DEPTH_CHANGE = {"[": 1, "{": 1, "]": -1, "}": -1}

# With its line or item number, its length in the file, and its fault.
_Record = tuple[dict[str, Any], int, int, str | None]


def is_json(file: TextFile) -> bool:
    start = file.start()
    by_name = extension_of(file.place.name) in (".json", ".jsonl", ".ndjson")
    return by_name or any(form.match(start) for form in (_OBJECT, _LIST, _ARRAY))


def read_json_records(file: TextFile, options: ReadOptions) -> Records:
    start = file.start()
    unit: Literal["line", "item"]
    if _NESTED_ARRAY.match(start) or (isinstance(options, ListOptions) and _STRINGS.match(start)):
        found, texts, unit = "a JSON array", _values(file, in_array=True), "item"
    elif _INDENTED.match(start):
        found, texts, unit = "JSON objects", _values(file, in_array=False), "item"
    else:
        found, texts, unit = "JSON Lines", file.lines(), "line"
    return Records([found], _chunks(file, _records(file, texts, unit, options), options), unit=unit)


def json_items(file: TextFile) -> tuple[bool, Iterator[str]]:
    """Whether a file of items is one array, and each item's text with the space before it."""
    in_array = re.match(rf"{_GAP}\[", file.start()) is not None
    return in_array, _values(file, in_array)


def _values(file: TextFile, in_array: bool) -> Iterator[str]:
    """The text of each value, found by its brackets, so that a bad one spoils no other."""
    text, opened = "", False
    with file.open() as stream:
        while more := stream.read(BLOCK):
            text, start, depth = (text + more).removeprefix("\ufeff"), 0, 0
            for token in _TOKEN.finditer(text):
                mark = token[0]
                if mark == "[" and in_array and not opened and not depth:
                    opened, start = True, token.end()
                elif mark in ("[", "{"):
                    if (depth := depth + 1) > DEEPEST_NESTING:
                        raise too_deep(str(file.place))
                elif mark in ("]", "}") and depth:
                    depth -= 1
                    if not depth:
                        yield text[start : token.end()]
                        start = token.end()
                elif mark in ("]", ",") and not depth:
                    if text[start : token.start()].strip():
                        yield text[start : token.start()]
                    opened, start = opened and mark == ",", token.end()
            text = text[start:]
            if len(text) > LONGEST_RECORD:
                raise too_long(f"The value that starts {text.strip()[:40]!r} in {file.place}")
    if opened:
        raise DataError(f"{file.place} is cut off or lacks a bracket. Mend it or export it again.")
    yield text


def _records(
    file: TextFile, texts: Iterable[str], unit: str, options: ReadOptions
) -> Iterator[_Record]:
    shape, header = None, []
    for number, text in enumerate(texts, 1):
        if _is_too_deep(text):
            raise too_deep(f"{file.place}, {unit} {number:,},")
        try:
            value = _parse(text)
        except ValueError:
            if not _SPARE.sub(r"\1", text).strip():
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
        check_width(file.place, len(names))
        size, count = size + length, count + 1
    if not count:
        raise EmptyFileError(file.place)
    table = _table(records, names)
    if count == 1 and _wraps_records(table, options):
        raise DataError(
            f"{file.place} is one JSON object with the records inside it. Give an array of records "
            "or JSON Lines, as pandas writes with orient='records'."
        )
    yield Chunk(table, faults, extents)


def _wraps_records(only: pl.DataFrame, options: ReadOptions) -> bool:
    """Whether a file's only record has no texts of its own, but lists or objects."""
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
        return json.loads(_SPARE.sub(r"\1", text), strict=False)


def _table(records: list[dict[str, Any]], names: Iterable[str]) -> pl.DataFrame:
    columns = {name: json_column([each.get(name) for each in records]) for name in names}
    return pl.DataFrame(columns or {UNPARSED: ["{}"] * len(records)})
