"""Reading CSV, TSV and other delimited text. A broken record never spoils its neighbours."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from parasure.common.errors import DataError
from parasure.tables.formats import SEPARATORS, extension_of
from parasure.tables.options import SEPARATOR_NAMES, ListOptions, ReadOptions
from parasure.tables.readers.grid import (
    HEAD_ROWS,
    Row,
    chunks,
    find_header,
    is_empty,
    named_header,
    usual_width,
)
from parasure.tables.readers.text_files import UNDECODED, TextFile, spelt_out
from parasure.tables.records import CHUNK_CHARACTERS, LONGEST_RECORD, Records

_QUOTED_TSV = re.compile(r'(?:(?:"(?:[^"]|"")*+"|[^"\t\r\n]*+)(?:\t|[\r\n]*\Z))++')
_QUOTES_TO_WEIGH = 1000
_NO_SEPARATOR = "\uffff"  # which Unicode keeps out of text


def doubling_quotes(line: str) -> str:
    """From backslash escapes to CSV's."""

    def doubled(match: re.Match[str]) -> str:
        backslashes, escaped = divmod(len(match[1]), 2)
        return "\\" * backslashes + '"' * (1 + escaped)

    return re.sub(r'(?<!\\)(\\++)"', doubled, line)


@dataclass(frozen=True)
class Dialect:
    separator: str
    quoted: bool = True
    escaped: bool = False  # a quote in a field is \", as Spark writes it
    spaced: bool = False  # spaces after a separator belong to it

    def rows(self, lines: Iterable[str], width: int | None = None) -> Iterator[Row]:
        """`width`, the number of fields to expect, helps to tell a stray quote from a real one."""
        csv.field_size_limit(max(csv.field_size_limit(), 2 * LONGEST_RECORD))
        fresh, number = iter(lines), 1
        # A quote that opens before this line would fail as an earlier one did, so don't look again.
        hopeless = 0
        again: deque[str] = deque()

        def next_line() -> str:
            return again.popleft() if again else next(fresh, "")

        def continued(taken: list[str]) -> Iterator[str]:
            size = len(taken[0])
            yield taken[0]
            while number >= hopeless and size <= LONGEST_RECORD and (line := next_line()):
                taken.append(line)
                size += len(line)
                yield line

        while line := next_line():
            taken = [line]
            if not self.quoted or '"' not in line:
                yield Row(number, self.split(line), line)
            elif (cells := self._unquote(continued(taken))) and self._fits(cells, taken, width):
                yield Row(number, cells, "".join(taken), height=len(taken))
            else:
                hopeless = max(hopeless, number + len(taken) - 1)
                while len(taken) > 1:
                    again.appendleft(taken.pop())
                yield self._salvage(number, line, width)
            number += len(taken)

    def split(self, line: str) -> list[str]:
        """With quotes as text."""
        cells = line.rstrip("\r\n").split(self.separator)
        return [cell.lstrip(" ") for cell in cells] if self.spaced else cells

    def _unquote(self, lines: Iterable[str]) -> list[str] | None:
        lines = map(doubling_quotes, lines) if self.escaped else lines
        reader = csv.reader(
            lines, delimiter=self.separator, skipinitialspace=self.spaced, strict=True
        )
        try:
            return next(reader)
        except csv.Error:
            return None

    def _fits(self, cells: list[str], lines: list[str], width: int | None) -> bool:
        """Not if the fields are miscounted and the quote has swallowed a whole record."""
        if width is None or len(cells) == width:
            return True
        return all(len(self.split(line)) < width for line in lines[1:])

    def _salvage(self, number: int, line: str, width: int | None) -> Row:
        """One line whose quotes are not CSV's. In pairs, they are plain text."""
        cells = self.split(line)
        if len(cells) == width and all(cell.count('"') % 2 == 0 for cell in cells):
            return Row(number, cells, line)
        return Row(number, cells, line, "has a stray quote (--quoting none takes quotes as text)")


def read_delimited(file: TextFile, options: ReadOptions) -> Records:
    lines = _first_lines(file)
    separator = options.separator or _find_separator(file, lines, options)
    dialect = Dialect(separator, options.quoting != "none", options.quoting == "backslash")
    if options.quoting is None:
        dialect = replace(dialect, escaped=_escapes_quotes(file, separator))
    width = usual_width(_head(Dialect("\t", quoted=False), lines))
    is_csv_of_one_column = width == 1 and extension_of(file.place.name) == ".csv"
    if options.quoting is None and separator == "\t" and not is_csv_of_one_column:
        whole = map(doubling_quotes, file.lines()) if dialect.escaped else file.lines()
        dialect = replace(dialect, quoted=_tsv_is_quoted(whole, width))
    quoting = "backslash quoting" if dialect.escaped else "CSV quoting"
    header = find_header(file.place, _head(dialect, lines), options)
    if header.line and separator != " " and all(name[:1] == " " for name in header.names[1:]):
        dialect = replace(dialect, spaced=len(header.names) > 1)
        header = find_header(file.place, _head(dialect, lines), options)
    if len(header.names) == 1 and not options.separator:
        dialect = replace(dialect, separator=_NO_SEPARATOR)  # so any tab or comma is text
    found = [
        f"{SEPARATOR_NAMES.get(separator, repr(separator))}-separated"
        if dialect.separator == separator
        else "one column",
        quoting if dialect.quoted else "quotes as text",
        header.describe("line"),
    ]
    rows = _decoded(dialect.rows(file.lines(), max(len(header.cells), len(header.names))), file)
    oddities: Counter[str] = Counter()
    read = chunks(rows, header, oddities, dialect.separator)
    return Records(found, read, oddities, delimited=True, unit="line")


def _first_lines(file: TextFile) -> list[str]:
    lines, size = [], 0
    for line in file.lines():
        lines.append(spelt_out(line))
        size += len(line) + 1000  # so a few thousand lines at most
        if size > CHUNK_CHARACTERS:
            break
    return lines


def _head(dialect: Dialect, lines: list[str]) -> list[Row]:
    return list(islice((row for row in dialect.rows(lines) if not is_empty(row)), HEAD_ROWS))


def _decoded(rows: Iterable[Row], file: TextFile) -> Iterator[Row]:
    for row in rows:
        if row.text.isascii() or not UNDECODED.search(row.text):
            yield row
        else:
            yield row._replace(cells=list(map(spelt_out, row.cells)), fault=file.undecoded_fault())


def _find_separator(file: TextFile, lines: list[str], options: ReadOptions) -> str:
    if lines and (told := re.fullmatch(r'"?sep=([^"\r\n])"?[\r\n]*', lines[0], re.IGNORECASE)):
        return told[1]
    heads = {mark: _head(Dialect(mark, quoted=mark != "\t"), lines) for mark in SEPARATOR_NAMES}
    for mark, head in heads.items():
        if not head or named_header(head, options):
            return mark

    def evenness(mark: str) -> float:
        """The share of rows that it splits alike. Text has few tabs, so any split counts."""
        head, width = heads[mark], usual_width(heads[mark])
        if any(row.line == options.header and len(row.cells) == 1 for row in head):
            return 0
        widths = [len(row.cells) for row in head]
        alike = sum(each > 1 and (each == width or mark == "\t") for each in widths)
        return alike / len(head)

    def in_prose(mark: str) -> bool:
        later = [cell for row in heads[mark] for cell in row.cells[1:]]
        return sum(cell.lstrip('"').startswith(" ") for cell in later) > len(later) / 2

    if evenness("\t") > 0.5:
        return "\t"
    likely = [mark for mark in heads if evenness(mark) > 0.5]
    outside_prose = [mark for mark in likely if not in_prose(mark)]
    if isinstance(options, ListOptions) and not outside_prose:
        return "\t"  # one column, whose commas are text
    likely = outside_prose or likely
    if len(likely) == 1:
        return likely[0]
    by_name = SEPARATORS.get(extension_of(file.place.name)[1:])
    if by_name and not likely and evenness(by_name):
        return by_name
    cause = " and ".join(map(repr, likely)) + " both fit" if likely else "none splits it evenly"
    raise DataError(
        f"Can't tell the separator of {file.place}: {cause}. "
        "Check that it has two text columns, and give --separator."
    )


def _escapes_quotes(file: TextFile, separator: str) -> bool:
    """In CSV, a quote after a backslash ends its field or is doubled, like any other."""
    mark, votes = re.escape(separator), 0
    lines = (line for line in file.lines() if '\\"' in line and re.search(f'(^|{mark})"', line))
    for line in islice(lines, _QUOTES_TO_WEIGH):
        doubled = re.search(rf'\\""[^"\r\n{mark}]', line)
        alone = re.search(rf'\\"[^"\r\n{mark}]|\\""({mark}|[\r\n]*$)', line)
        votes += -1 if doubled else bool(alone)
    return votes > 0


def _tsv_is_quoted(whole: Iterable[str], width: int) -> bool:
    """Spreadsheets quote TSV fields as in CSV, but in most corpora a quote is just text.

    Reading bare quotes as quoting silently merges records, so quoting needs evidence. The first
    quote may be anywhere in the file.
    """
    bare, votes = Dialect("\t", quoted=False), Counter[str]()
    with_quotes = (row for row in Dialect("\t").rows(whole) if '"' in row.text)
    for row in islice(with_quotes, _QUOTES_TO_WEIGH):
        lines = [bare.split(line) for line in re.findall(r"[^\r\n]+", row.text)]
        fields = [field for line in lines for field in line]
        if not _QUOTED_TSV.fullmatch(row.text):
            votes["text"] += 1
        elif len(fields) > len(row.cells):  # a tab or a line break between quotes
            whole_without = all(len(line) >= width for line in lines)
            merges = whole_without and (len(lines) > 1 or len(row.cells) < width)
            votes["text" if merges else "quoting"] += 1
        elif '""' in row.text or all(field.startswith('"') for field in fields):
            votes["quoting"] += 1
        elif all(("," in field) == ('"' in field) for field in fields):
            votes["as Excel quotes commas"] += 1
        else:
            votes["quoting" if row.line == 1 else "unclear"] += 1
    if votes["text"] or votes["quoting"]:
        return votes["quoting"] > votes["text"]
    return votes["as Excel quotes commas"] > 0 and not votes["unclear"]
