"""From a file's bytes to its lines: gzip, the encoding, and bytes that don't decode."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import IO, Self, cast

from parasure.common.errors import DataError, first_line
from parasure.tables.formats import GZIP
from parasure.tables.locations import Location
from parasure.tables.records import LONGEST_RECORD, check_unpacked_size, too_long

BLOCK = 1 << 20
# Valid text has no lone surrogates, so they can stand for the bytes that didn't decode.
UNDECODED = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class TextFile:
    place: Location
    encoding: str
    errors: str  # as `open` takes it

    @classmethod
    def of(cls, place: Location, encoding: str | None) -> Self:
        """Without an `encoding`, the file must be UTF-8, or show that it is UTF-16 or UTF-32.

        A stray byte then refuses the file, since it may be in any code page. Once the user has
        named the encoding, such a byte is damage, and spoils only its own record.
        """
        with _unpacked(place) as (file, packed):
            start = file.read(4)
            while packed and file.read(BLOCK):
                check_unpacked_size(place, packed.tell(), file.tell())
        if encoding:
            return cls(place, encoding, "surrogateescape")
        return cls(place, json.detect_encoding(start), "strict")

    @property
    def encoding_name(self) -> str:
        return self.encoding.upper().removesuffix("-SIG")

    @contextmanager
    def open(self) -> Iterator[IO[str]]:
        try:
            with _unpacked(self.place) as (file, _):
                yield io.TextIOWrapper(file, self.encoding, self.errors, newline="")
        except UnicodeError as error:
            raise self._in_another_encoding(error) from error

    def lines(self) -> Iterator[str]:
        """With their line ends."""
        with self.open() as file:
            for number, line in enumerate(iter(partial(file.readline, LONGEST_RECORD + 1), ""), 1):
                if len(line) > LONGEST_RECORD:
                    raise too_long(f"{self.place}, line {number:,},")
                yield line.removeprefix("\ufeff") or "\n"  # joined files have a mark in the middle

    def start(self) -> str:
        with self.open() as file:
            text = file.read(BLOCK).removeprefix("\ufeff")
            if self.errors == "strict" and ("\n\0" in text or "\0\n" in text):
                raise UnicodeError("its line ends are those of UTF-16")
            return text

    def undecoded_fault(self) -> str:
        return f"is not valid {self.encoding_name} (--encoding names another)"

    def _in_another_encoding(self, error: UnicodeError) -> DataError:
        cause = first_line(error)
        if isinstance(error, UnicodeDecodeError):
            cause = f"it has the bytes {error.object[max(0, error.start - 20) : error.end + 20]!r}"
        return DataError(
            f"{self.place} is not {self.encoding_name}: {cause}. Name its encoding with "
            "--encoding, such as cp1252 for Excel's CSV in Western Europe and the Americas. If "
            "it is UTF-8 with damaged records, --encoding utf-8 rejects just those."
        )


def spelt_out(text: str) -> str:
    r"""With each byte that didn't decode as `\xNN`, and each half character as `\uNNNN`."""

    def spell(match: re.Match[str]) -> str:
        code = ord(match[0])
        return f"\\x{code - 0xDC00:02x}" if 0xDC00 <= code <= 0xDCFF else f"\\u{code:04x}"

    return UNDECODED.sub(spell, text)


@contextmanager
def _unpacked(place: Location) -> Iterator[tuple[IO[bytes], IO[bytes] | None]]:
    """The file's content, and the compressed file that it comes from, if any."""
    with place.open() as file:
        is_packed = file.read(2) == GZIP
        file.seek(0)
        try:
            yield (
                (cast(IO[bytes], gzip.GzipFile(fileobj=file)), file) if is_packed else (file, None)
            )
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise DataError(
                f"{place} is cut off or damaged ({first_line(error)}). Copy it again."
            ) from error
