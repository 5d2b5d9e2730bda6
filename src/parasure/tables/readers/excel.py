"""Reading an Excel workbook's sheet of pairs, a row at a time."""

import io
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

import openpyxl

from parasure.common.errors import DataError
from parasure.tables.columns import check_has_texts
from parasure.tables.locations import Location
from parasure.tables.options import ReadOptions
from parasure.tables.readers.grid import HEAD_ROWS, Header, Row, chunks, find_header, is_empty
from parasure.tables.records import Chunk, EmptyFileError, Records, check_unpacked_size, parsing

# A workbook keeps its texts in one table, which has to be in memory.
_MOST_TEXT_BYTES = 400_000_000


def read_workbook(place: Location, options: ReadOptions) -> Records:
    found: list[str] = []
    oddities: Counter[str] = Counter()

    def read() -> Iterator[Chunk]:
        with _opened(place) as book:
            sheet, header = _sheet_of_pairs(place, book, options)
            found.extend([f"Excel sheet {sheet.title!r}", header.describe("row")])
            yield from chunks(_rows(sheet), header, oddities, separator=None)

    return Records(found, read(), oddities, unit="row")


def sheet_title(place: Location, options: ReadOptions) -> str:
    """The title of the sheet that `read_workbook` reads."""
    with _opened(place) as book:
        return str(_sheet_of_pairs(place, book, options)[0].title)


def sheet_titles(place: Location) -> list[str]:
    with _opened(place) as book:
        return [sheet.title for sheet in book.worksheets]


@contextmanager
def _opened(place: Location) -> Iterator[Any]:
    warnings.filterwarnings("ignore", module="openpyxl")  # about styles that it doesn't know
    remedy = "Unpack it if it is a ZIP archive, or save it again as .xlsx."
    with place.open() as file, parsing(place, "a valid Excel workbook", remedy):
        members = zipfile.ZipFile(file).infolist()
        for member in members:
            if "/worksheets/" not in member.filename and member.file_size > _MOST_TEXT_BYTES:
                raise DataError(
                    f"{place} holds over {_MOST_TEXT_BYTES // 10**6} MB of text, which is the "
                    "limit for a workbook. Save it as CSV."
                )
        unpacked = sum(member.file_size for member in members)
        check_unpacked_size(place, file.seek(0, io.SEEK_END), unpacked)
        yield openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)


def _sheet_of_pairs(place: Location, book: Any, options: ReadOptions) -> tuple[Any, Header]:
    sheets = [sheet for sheet in book.worksheets if options.sheet in (None, sheet.title)]
    if not sheets:
        raise DataError(
            f"{place} has no sheet {options.sheet!r}. Give --sheet one of {book.sheetnames}."
        )
    fitting, faults = [], []
    for sheet in sheets:
        head = list(islice((row for row in _rows(sheet) if not is_empty(row)), HEAD_ROWS))
        try:
            header = find_header(place, head, options)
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
        raise faults[0] if faults else EmptyFileError(place)
    titles = [sheet.title for sheet, _ in fitting] or book.sheetnames
    raise DataError(f"Can't tell which sheet of {place} to read. Give --sheet one of {titles}.")


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs state too few rows
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        cells = [_unescaped(each) if isinstance(each, str) else each for each in values]
        while cells and cells[-1] is None:
            cells.pop()
        yield Row(number, cells, "\t".join(map(str, cells)))


def _unescaped(text: str) -> str:
    """openpyxl leaves the escapes of control characters. Any other is the user's own text."""
    return re.sub("_x(00[01][0-9A-F]|005F)_", lambda code: chr(int(code[1], 16)), text)
