"""Reading a file's lines, through its compression, its encoding, and bytes that don't decode."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import IO, Self

from parasure.common.errors import DataError, first_line
from parasure.tables.compression import unpacked
from parasure.tables.locations import Location
from parasure.tables.records import LONGEST_RECORD, check_unpacked_size, too_long

BLOCK = 1 << 20
# Valid text has no lone surrogates, so they can stand for the bytes that didn't decode.
UNDECODED = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class TextFile:
    """A text file, perhaps compressed, and its encoding."""

    location: Location
    encoding: str
    errors: str  # as `open` takes it

    @classmethod
    def of(cls, location: Location, encoding: str | None) -> Self:
        """Check the file's unpacked size, and detect its encoding unless one is given.

        Without an `encoding`, the file must be UTF-8, or show that it is UTF-16 or UTF-32. A stray
        byte then refuses the file, since it may be in any code page. Once the user has named the
        encoding, such a byte is damage, and spoils only its own record.
        """
        with unpacked(location) as (file, packed):
            start = file.read(4)
            while packed and file.read(BLOCK):
                check_unpacked_size(location, packed.tell(), file.tell())
        if encoding:
            return cls(location, encoding, "surrogateescape")
        return cls(location, json.detect_encoding(start), "strict")

    @property
    def encoding_name(self) -> str:
        """The encoding's name for messages."""
        return self.encoding.upper().removesuffix("-SIG")

    @contextmanager
    def open(self) -> Iterator[IO[str]]:
        """Open the file as text, with its line ends unchanged."""
        try:
            with unpacked(self.location) as (file, _):
                yield io.TextIOWrapper(file, self.encoding, self.errors, newline="")
        except UnicodeError as error:
            cause = first_line(error)
            if isinstance(error, UnicodeDecodeError):
                around = error.object[max(0, error.start - 20) : error.end + 20]
                cause = f"it has the bytes {around!r}"
            raise DataError(
                f"{self.location} is not {self.encoding_name}: {cause}. Name its encoding with "
                "--encoding, such as cp1252 for Excel's CSV in Western Europe and the Americas. If "
                "it is UTF-8 with damaged records, --encoding utf-8 rejects just those."
            ) from error

    def lines(self) -> Iterator[str]:
        """Yield the lines with their line ends. One that is too long raises `DataError`."""
        with self.open() as file:
            for number, line in enumerate(iter(partial(file.readline, LONGEST_RECORD + 1), ""), 1):
                if len(line) > LONGEST_RECORD:
                    raise too_long(f"{self.location}, line {number:,},")
                yield line.removeprefix("\ufeff") or "\n"  # joined files have a BOM in the middle

    def start(self) -> str:
        """Return the first block of text, without a byte-order mark."""
        with self.open() as file:
            text = file.read(BLOCK).removeprefix("\ufeff")
            wide_line_ends = max(text.count("\n\0"), text.count("\0\n"))
            if self.errors == "strict" and wide_line_ends > text.count("\n") / 2:
                raise UnicodeError("its line ends are those of UTF-16")
            return text

    def undecoded_fault(self) -> str:
        """Return the reason for rejecting a record whose bytes don't fit the encoding."""
        return f"is not valid {self.encoding_name} (--encoding names another)"


def spelt_out(text: str) -> str:
    r"""Write each undecoded byte as `\xNN`, and each lone surrogate as `\uNNNN`."""

    def spell(match: re.Match[str]) -> str:
        code = ord(match[0])
        return f"\\x{code - 0xDC00:02x}" if 0xDC00 <= code <= 0xDCFF else f"\\u{code:04x}"

    return UNDECODED.sub(spell, text)
