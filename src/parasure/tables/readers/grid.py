"""Finding the header among rows of cells, from delimited text or a sheet, and building tables."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import filterfalse, islice
from typing import Any, NamedTuple

import polars as pl

from parasure.common.errors import DataError
from parasure.tables.columns import EXTRA_FIELDS, named_texts, unused
from parasure.tables.options import ListOptions, ReadOptions
from parasure.tables.records import Chunk, EmptyFileError, check_width, is_full
from parasure.tables.values import json_column

_HEAD_ROWS = 200
_MOST_TITLE_ROWS = 50
_NOT_A_NAME = re.compile(
    r"^\s*[-+]?[\d.,]+\s*$|\w.*[.?!\u3002\uff1f\uff01]\W*$|(\S+\s+){4}\S|.{41}"
)
_NAME_WORD = re.compile(r"sentence|text|question|phrase|version|original|\b[12AB]$", re.IGNORECASE)
_FENCE = re.compile(r"```\w*")


class Row(NamedTuple):
    """One row of cells, with the number of its first line and any reason to reject it."""

    line: int
    cells: list[Any]
    text: str  # as it stands in the file
    fault: str | None = None
    height: int = 1  # in lines


@dataclass(frozen=True)
class Header:
    """A table's column names, and the `cells` of the row that they come from."""

    line: int  # 0 if there is none
    names: list[str]
    cells: list[Any]
    width: int  # of most records, which may have a field that has no name
    is_of_a_list: bool

    def describe(self, unit: str) -> str:
        """Tell the user where the header is, counting in `unit`, which is `line` or `row`."""
        return f"header in {unit} {self.line}" if self.line else "no header"


def _is_empty(row: Row) -> bool:
    """Tell whether a row is blank, or a Markdown fence that was copied with the table."""
    cells = row.cells
    for cell in cells:
        if cell is not None and str(cell).strip():
            return len(cells) == 1 and _FENCE.fullmatch(str(cell)) is not None
    return True


def first_rows(rows: Iterable[Row]) -> list[Row]:
    """Return the first rows that are not empty, from which the table's layout is detected."""
    return list(islice(filterfalse(_is_empty, rows), _HEAD_ROWS))


def usual_width(head: Sequence[Row]) -> int:
    """Return the commonest number of cells among the rows that have more than one, or 1."""
    widths = Counter(len(row.cells) for row in head if len(row.cells) > 1)
    return widths.most_common(1)[0][0] if widths else 1


def named_header(head: Sequence[Row], options: ReadOptions) -> Row | None:
    """Return the first row that names the text columns, if any. Rows above it are titles."""
    # One usual word, such as `question`, can just as well be a record's value. In one column,
    # though, nothing else tells a title from the header.
    by_one_word = isinstance(options, ListOptions) and not options.column_names
    is_one_column = sum(len(row.cells) == 1 for row in head) > len(head) / 2
    top = head[: (5 if is_one_column else 1) if by_one_word else _MOST_TITLE_ROWS]
    for row in top:
        if named := named_texts(_texts(row), options):
            return None if by_one_word and _is_a_category(row, named[0], head) else row
    return None


def _is_a_category(row: Row, at: int, head: Sequence[Row]) -> bool:
    """Tell whether a word such as `question` is just a value in a column of single words."""
    below = [cells[at] for other in head if (cells := _texts(other)) != _texts(row) and cells[at:]]
    if 2 * sum(" " in cell.strip() or not cell.isascii() for cell in below) >= len(below):
        return False
    most_words = 2 if len(set(below)) == len(below) else 1  # of a name; repeats suggest categories
    beside = [c for c in _texts(row) if len(c.split()) > most_words or _NOT_A_NAME.search(c)]
    return bool(beside) or _texts(row)[at] in below


def find_header(name: object, head: Sequence[Row], options: ReadOptions) -> Header:
    """Find the header in the `first_rows` of the file `name`, and give each column a name.

    Raises `DataError` if the first row could be either a header or a record.
    """
    if not head:
        raise EmptyFileError(name)
    row = None
    if options.header:
        row = next((row for row in head if row.line == options.header), None)
        if row is None:
            raise DataError(
                f"{name} has no header in line {options.header}. "
                f"Give --header one of the first {_HEAD_ROWS} lines that are not empty."
            )
    elif options.header is None:
        row = named_header(head, options) or _header_by_look(name, head)
    cells = _texts(row) if row else []
    while cells and not cells[-1].strip():  # a separator at the end of each line
        cells.pop()
    check_width(name, len(cells) or usual_width(head))
    if row and _lacks_first_name(row, head, options):
        cells.insert(0, "")
    names: dict[str, None] = {}
    for position, cell in enumerate(cells or [f"column_{at}" for at in range(usual_width(head))]):
        repeated_blank = cell in names and not cell.strip()
        names[unused(f"column_{position}" if repeated_blank else cell, names)] = None
    line, written = (row.line, row.cells) if row else (0, [])
    widths = Counter(len(record.cells) for record in head if record.line > line)
    majority = next((width for width, count in widths.items() if 2 * count > widths.total()), 0)
    width = max(len(names), majority)
    return Header(line, list(names), written, width, isinstance(options, ListOptions))


def chunks(
    rows: Iterable[Row], header: Header, oddities: Counter[str], separator: str | None
) -> Iterator[Chunk]:
    """Yield the records below the header in chunks, counting what is odd in `oddities`.

    With a `separator` every cell stays text, so `007` survives. A sheet has none, and its cells
    keep their types.
    """
    width = len(header.names)
    size = 0
    kept: list[list[Any]] = []
    extras: dict[int, str] = {}
    faults: dict[int, str] = {}
    extents: list[range] = []
    for row in rows:
        if _is_empty(row):
            oddities["empty rows skipped"] += row.line > header.line
        elif row.line <= header.line:
            oddities["rows above the header skipped"] += row.line < header.line
        else:
            if is_full(len(kept), width, size):
                yield Chunk(_table(header.names, kept, extras, separator), faults, extents)
                kept, extras, faults, extents, size = [], {}, {}, [], 0
            cells, fault = row.cells, row.fault
            if len(cells) < width:
                oddities["records with too few fields"] += separator is not None
                cells = cells + [None] * (width - len(cells))
            elif len(cells) > width and any(rest := _texts(row)[width:]):
                oddities[f"records with more fields, kept in {EXTRA_FIELDS}"] += 1
                extras[len(kept)] = (separator or "\t").join(rest)
                fault = fault or _split_sentence(row, header, separator)
            if row.cells == header.cells:
                fault = "repeats the header"
            if fault:
                faults[len(kept)] = f"line {row.line} {fault}"
            kept.append(cells)
            extents.append(range(row.line, row.line + row.height))
            size += len(row.text)
    yield Chunk(_table(header.names, kept, extras, separator), faults, extents)


def _table(
    names: list[str], rows: list[list[Any]], extras: dict[int, str], separator: str | None
) -> pl.DataFrame:
    columns = {}
    for position, name in enumerate(names):
        cells = [row[position] for row in rows]
        columns[name] = pl.Series(cells, dtype=pl.String) if separator else json_column(cells)
    if extras:
        cells = [extras.get(position) for position in range(len(rows))]
        columns[unused(EXTRA_FIELDS, names)] = pl.Series(cells, dtype=pl.String)
    return pl.DataFrame(columns)


def _split_sentence(row: Row, header: Header, separator: str | None) -> str | None:
    """Return a fault if the extra field seems to come from a separator inside a sentence.

    That is an unquoted comma as in `Yes, it is` or `2,000 ran`. In a list any extra field counts,
    since two texts that are cut short could pass for copies.
    """
    if separator is None:
        return None
    surplus = [cell.strip() for cell in row.cells[header.width :]]
    is_split = header.is_of_a_list and any(surplus)
    if separator in (",", ";"):
        unquoted = re.sub(r'"[^"]*"', '""', row.text)
        is_split |= bool(re.search(rf"{separator} |\d,\d\d\d\b(?![,\r\n]|$)|\d,\d+ \w", unquoted))
    if is_split or (separator not in (",", ";") and any(" " in cell for cell in surplus)):
        return (
            f"has {len(row.cells)} fields, not {len(header.names)}: "
            f"a sentence with {separator!r} in it needs quotes"
        )
    return None


def _lacks_first_name(header: Row, head: Sequence[Row], options: ReadOptions) -> bool:
    """Tell whether the header omits the index column's name, as R and pandas can write it."""
    named = named_texts(_texts(header), options)
    body = [_texts(row) for row in head if row.line > header.line]
    longer = [cells for cells in body if len(cells) > len(header.cells)]

    def sentences(shift: int) -> int:
        texts = ([cells[at + shift].strip() for at in named] for cells in longer)
        return sum(all(" " in text or not text.isascii() for text in pair) for pair in texts)

    return sentences(1) - sentences(0) > len(body) / 2


def _header_by_look(name: object, head: Sequence[Row]) -> Row | None:
    """Return the table's first row if its cells look like names and the other rows' don't."""
    width = usual_width(head)

    def is_title(row: Row) -> bool:
        filled = sum(map(bool, map(str.strip, _texts(row))))
        return filled < 2 or len(row.cells) <= width / 2 or row.text.startswith("# ")

    def has_names(row: Row) -> bool:
        return not any(map(_NOT_A_NAME.search, _texts(row)))

    first = next((at for at, row in enumerate(head) if not is_title(row)), 0)
    row, body = head[first], head[first + 1 :]
    named = [text for text in _texts(row) if text]
    if named == [str(number) for number in range(len(named))]:  # as pandas numbers columns
        return row
    if not has_names(row):
        return None
    # `Good morning,Hello there` is as short as `First draft,Second draft`.
    phrases = [text for text in named if " " in text.strip() and not _NAME_WORD.search(text)]
    if sum(map(has_names, body)) > len(body) / 2 or len(phrases) == len(named):
        raise DataError(
            f"Can't tell whether line {row.line} of {name} is a header or a record. "
            f"Give --header {row.line} or --header none."
        )
    return row


def _texts(row: Row) -> list[str]:
    return ["" if cell is None else str(cell) for cell in row.cells]
