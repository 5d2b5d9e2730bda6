"""Reading CSV, TSV and other delimited text. A broken record never spoils its neighbours."""

import csv
import re
import threading
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from parasure.common.errors import DataError
from parasure.tables.formats import SEPARATORS, extension_of
from parasure.tables.options import SEPARATOR_NAMES, ListOptions, ReadOptions
from parasure.tables.readers.grid import (
    Row,
    chunks,
    find_header,
    first_rows,
    named_header,
    usual_width,
)
from parasure.tables.readers.text_files import UNDECODED, TextFile, spelt_out
from parasure.tables.records import CHUNK_CHARACTERS, LONGEST_RECORD, Records

_QUOTED_TSV = re.compile(r'(?:(?:"(?:[^"]|"")*+"|[^"\t\r\n]*+)(?:\t|[\r\n]*\Z))++')
_QUOTES_TO_WEIGH = 1000
_FIELD_LIMIT_LOCK = threading.Lock()
_NO_SEPARATOR = "\uffff"  # a noncharacter, so it never splits a line


def doubling_quotes(line: str) -> str:
    """Rewrite backslash-escaped quotes as CSV's doubled quotes."""

    def doubled(match: re.Match[str]) -> str:
        backslashes, escaped = divmod(len(match[1]), 2)
        return "\\" * backslashes + '"' * (1 + escaped)

    return re.sub(r'(?<!\\)(\\++)"', doubled, line)


@dataclass(frozen=True)
class Dialect:
    """How a delimited file separates and quotes its fields."""

    separator: str
    quoted: bool = True
    escaped: bool = False  # a quote in a field is \", as Spark writes it
    spaced: bool = False  # spaces after a separator belong to it

    def rows(self, lines: Iterable[str], width: int | None = None) -> Iterator[Row]:
        """Parse lines into rows. A stray quote makes one bad row, and spoils no other.

        `width`, the number of fields to expect, helps to tell a stray quote from a real one.
        """
        unread = iter(lines)
        number = 1
        # A quote that opens before this line would fail as an earlier one did, so don't look again.
        failed_until = 0
        put_back: deque[str] = deque()

        def next_line() -> str:
            return put_back.popleft() if put_back else next(unread, "")

        def continued(taken: list[str]) -> Iterator[str]:
            size = len(taken[0])
            yield taken[0]
            while number >= failed_until and size <= LONGEST_RECORD and (line := next_line()):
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
                failed_until = max(failed_until, number + len(taken) - 1)
                while len(taken) > 1:
                    put_back.appendleft(taken.pop())
                yield self._salvage(number, line, width)
            number += len(taken)

    def split(self, line: str) -> list[str]:
        """Split a line at each separator, taking quotes as text."""
        cells = line.rstrip("\r\n").split(self.separator)
        return [cell.lstrip(" ") for cell in cells] if self.spaced else cells

    def _unquote(self, lines: Iterable[str]) -> list[str] | None:
        lines = map(doubling_quotes, lines) if self.escaped else lines
        reader = csv.reader(
            lines, delimiter=self.separator, skipinitialspace=self.spaced, strict=True
        )
        with _FIELD_LIMIT_LOCK:  # the limit is the whole process's, so it is put back
            limit = csv.field_size_limit(2 * LONGEST_RECORD)
            try:
                return next(reader)
            except csv.Error:
                return None
            finally:
                csv.field_size_limit(limit)

    def _fits(self, cells: list[str], lines: list[str], width: int | None) -> bool:
        """Accept a quoted row, unless its width is wrong and it has swallowed a whole record."""
        if width is None or len(cells) == width:
            return True
        return all(len(self.split(line)) < width for line in lines[1:])

    def _salvage(self, number: int, line: str, width: int | None) -> Row:
        """Split a line whose quotes are not CSV's. It is bad unless they come in pairs."""
        cells = self.split(line)
        if len(cells) == width and all(cell.count('"') % 2 == 0 for cell in cells):
            return Row(number, cells, line)
        return Row(number, cells, line, "has a stray quote (--quoting none takes quotes as text)")


def read_delimited(file: TextFile, options: ReadOptions) -> Records:
    """Open a delimited file, detecting the separator, quoting and header that `options` omit."""
    lines = _first_lines(file)
    separator = options.separator or _find_separator(file, lines, options)
    dialect = Dialect(separator, options.quoting != "none", options.quoting == "backslash")
    if options.quoting is None:
        dialect = replace(dialect, escaped=_escapes_quotes(file, separator))
    width = usual_width(first_rows(Dialect("\t", quoted=False).rows(lines)))
    is_csv_of_one_column = width == 1 and extension_of(file.location.name) == ".csv"
    if options.quoting is None and separator == "\t" and not is_csv_of_one_column:
        whole = map(doubling_quotes, file.lines()) if dialect.escaped else file.lines()
        dialect = replace(dialect, quoted=_tsv_is_quoted(whole, width))
    quoting = "backslash quoting" if dialect.escaped else "CSV quoting"
    header = find_header(file.location, first_rows(dialect.rows(lines)), options)
    if header.line and separator != " " and all(name[:1] == " " for name in header.names[1:]):
        dialect = replace(dialect, spaced=len(header.names) > 1)
        header = find_header(file.location, first_rows(dialect.rows(lines)), options)
    if len(header.names) == 1 and not options.separator:
        dialect = replace(dialect, separator=_NO_SEPARATOR)  # so any tab or comma is text
    description = [
        f"{SEPARATOR_NAMES.get(separator, repr(separator))}-separated"
        if dialect.separator == separator
        else "one column",
        quoting if dialect.quoted else "quotes as text",
        header.describe("line"),
    ]
    rows = _decoded(dialect.rows(file.lines(), max(len(header.cells), len(header.names))), file)
    oddities: Counter[str] = Counter()
    body = chunks(rows, header, oddities, dialect.separator)
    return Records(description, body, oddities, delimited=True, unit="line")


def _first_lines(file: TextFile) -> list[str]:
    lines = []
    size = 0
    for line in file.lines():
        lines.append(spelt_out(line))
        size += len(line) + 1000  # so a few thousand lines at most
        if size > CHUNK_CHARACTERS:
            break
    return lines


def _decoded(rows: Iterable[Row], file: TextFile) -> Iterator[Row]:
    for row in rows:
        if row.text.isascii() or not UNDECODED.search(row.text):
            yield row
        else:
            yield row._replace(cells=list(map(spelt_out, row.cells)), fault=file.undecoded_fault())


def _find_separator(file: TextFile, lines: list[str], options: ReadOptions) -> str:
    if lines and (stated := re.fullmatch(r'"?sep=([^"\r\n])"?[\r\n]*', lines[0], re.IGNORECASE)):
        return stated[1]
    heads = {
        char: first_rows(Dialect(char, quoted=char != "\t").rows(lines)) for char in SEPARATOR_NAMES
    }
    for separator, head in heads.items():
        if not head or named_header(head, options):
            return separator

    def evenness(separator: str) -> float:
        """Return the share of rows that it splits alike. Tabs are rare, so any split counts."""
        head = heads[separator]
        width = usual_width(head)
        if any(row.line == options.header and len(row.cells) == 1 for row in head):
            return 0
        widths = [len(row.cells) for row in head]
        alike = sum(count > 1 and (count == width or separator == "\t") for count in widths)
        return alike / len(head)

    def in_prose(separator: str) -> bool:
        later = [cell for row in heads[separator] for cell in row.cells[1:]]
        return sum(cell.lstrip('"').startswith(" ") for cell in later) > len(later) / 2

    if evenness("\t") > 0.5:
        return "\t"
    likely = [char for char in heads if evenness(char) > 0.5]
    outside_prose = [separator for separator in likely if not in_prose(separator)]
    if isinstance(options, ListOptions) and not outside_prose:
        return "\t"  # one column, whose commas are text
    likely = outside_prose or likely
    if len(likely) == 1:
        return likely[0]
    by_name = SEPARATORS.get(extension_of(file.location.name)[1:])
    if by_name and not likely and evenness(by_name):
        return by_name
    cause = " and ".join(map(repr, likely)) + " both fit" if likely else "none splits it evenly"
    raise DataError(
        f"Can't tell the separator of {file.location}: {cause}. "
        "Check that it has two text columns, and give --separator."
    )


def _escapes_quotes(file: TextFile, separator: str) -> bool:
    """Tell whether a backslash escapes quotes. In CSV, such a quote is doubled or ends a field."""
    sep = re.escape(separator)
    votes = 0
    lines = (line for line in file.lines() if '\\"' in line and re.search(f'(^|{sep})"', line))
    for line in islice(lines, _QUOTES_TO_WEIGH):
        doubled = re.search(rf'\\""[^"\r\n{sep}]', line)
        alone = re.search(rf'\\"[^"\r\n{sep}]|\\""({sep}|[\r\n]*$)', line)
        votes += -1 if doubled else bool(alone)
    return votes > 0


def _tsv_is_quoted(whole: Iterable[str], width: int) -> bool:
    """Tell whether a TSV file quotes fields as spreadsheets do. In most corpora a quote is text.

    Reading bare quotes as quoting silently merges records, so quoting needs evidence. The first
    quote may be anywhere in the file.
    """
    bare = Dialect("\t", quoted=False)
    votes = Counter[str]()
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
