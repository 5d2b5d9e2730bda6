"""Reading an Excel workbook's sheet of pairs, a row at a time."""

import io
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from itertools import chain, islice
from typing import Any

import openpyxl

from parasure.common.errors import DataError
from parasure.tables.columns import check_has_texts
from parasure.tables.formats import GUIDE_TAB
from parasure.tables.locations import Location
from parasure.tables.options import ReadOptions
from parasure.tables.readers.grid import Header, Row, chunks, find_header, first_rows
from parasure.tables.records import Chunk, EmptyFileError, Records, check_unpacked_size, parsing

# A workbook keeps its texts in one table, which has to be in memory.
_MOST_TEXT_BYTES = 400_000_000
_ROWS_AT_ONCE = 16
_EXPECTED = "a valid Excel workbook"
_REMEDY = "Unpack it if it is a ZIP archive, or save it again as .xlsx."


def read_workbook(location: Location, options: ReadOptions) -> Records:
    """Open the sheet that `options` name, or else the only one that has text columns."""
    description: list[str] = []
    oddities: Counter[str] = Counter()

    def read() -> Iterator[Chunk]:
        with _opened(location) as book:
            sheet, header = _sheet_of_pairs(location, book, options)
            description.extend([f"Excel sheet {sheet.title!r}", header.describe("row")])
            yield from chunks(_rows(location, sheet), header, oddities, separator=None)

    return Records(description, read(), oddities, unit="row")


def sheet_title(location: Location, options: ReadOptions) -> str:
    """Return the title of the sheet that `read_workbook` reads."""
    with _opened(location) as book:
        return str(_sheet_of_pairs(location, book, options)[0].title)


def sheet_titles(location: Location) -> list[str]:
    """Return the titles of all the workbook's sheets."""
    with _opened(location) as book:
        return [sheet.title for sheet in book.worksheets]


@contextmanager
def _opened(location: Location) -> Iterator[Any]:
    with location.open() as file:
        with parsing(location, _EXPECTED, _REMEDY):
            members = zipfile.ZipFile(file).infolist()
        for member in members:
            if "/worksheets/" not in member.filename and member.file_size > _MOST_TEXT_BYTES:
                raise DataError(
                    f"{location} holds over {_MOST_TEXT_BYTES // 10**6} MB of text, which is the "
                    "limit for a workbook. Save it as CSV."
                )
        unpacked = sum(member.file_size for member in members)
        check_unpacked_size(location, file.seek(0, io.SEEK_END), unpacked)
        with parsing(location, _EXPECTED, _REMEDY), _without_warnings():
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        yield book


def _sheet_of_pairs(location: Location, book: Any, options: ReadOptions) -> tuple[Any, Header]:
    sheets = [sheet for sheet in book.worksheets if options.sheet in (None, sheet.title)]
    sheets = [sheet for sheet in sheets if sheet.title != GUIDE_TAB] or sheets
    if not sheets:
        raise DataError(
            f"{location} has no sheet {options.sheet!r}. Give --sheet one of {book.sheetnames}."
        )
    fitting = []
    faults = []
    for sheet in sheets:
        head = first_rows(_rows(location, sheet))
        try:
            header = find_header(location, head, options)
            if len(sheets) > 1:
                sample = next(chunks(head, header, Counter(), separator=None)).table
                check_has_texts(sample, options)
            fitting.append((sheet, header))
        except EmptyFileError:
            continue
        except DataError as fault:
            faults.append(fault)
    if len(fitting) == 1:
        return fitting[0]
    if not fitting and len(faults) < 2:
        raise faults[0] if faults else EmptyFileError(location)
    titles = [sheet.title for sheet, _ in fitting] or book.sheetnames
    raise DataError(f"Can't tell which sheet of {location} to read. Give --sheet one of {titles}.")


def _rows(location: Location, sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs state too few rows
    with parsing(location, _EXPECTED, _REMEDY):
        rows = sheet.iter_rows(values_only=True)
        for number, values in enumerate(chain.from_iterable(iter(partial(_next, rows), [])), 1):
            cells = [_unescaped(value) if isinstance(value, str) else value for value in values]
            while cells and cells[-1] is None:
                cells.pop()
            yield Row(number, cells, "\t".join(map(str, cells)))


def _next(rows: Iterator[tuple[Any, ...]]) -> list[tuple[Any, ...]]:
    with _without_warnings():
        return list(islice(rows, _ROWS_AT_ONCE))


def _without_warnings() -> AbstractContextManager[object]:
    """Hide what openpyxl says about the styles and extensions that it doesn't know."""
    return warnings.catch_warnings(action="ignore", category=UserWarning)


def _unescaped(text: str) -> str:
    """Decode the escapes of control characters that openpyxl leaves. Others are the user's text."""
    return re.sub("_x(00[01][0-9A-F]|005F)_", lambda code: chr(int(code[1], 16)), text)
