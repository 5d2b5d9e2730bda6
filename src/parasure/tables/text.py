"""From a file's bytes to its lines: gzip, the encoding, and bytes that don't decode."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import IO, Self, cast

from parasure.common.errors import DataError, first_line
from parasure.storage.places import Place
from parasure.tables.formats import GZIP
from parasure.tables.records import LONGEST_RECORD, too_long

BLOCK = 1 << 20
# Valid text has no lone surrogates, so they can stand for the bytes that didn't decode.
UNDECODED = re.compile("[\ud800-\udfff]")

_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


def _keep_bytes(error: UnicodeError) -> tuple[str, int]:
    """Like `surrogateescape`, which refuses the low bytes of broken UTF-16."""
    assert isinstance(error, UnicodeDecodeError)
    return "".join(chr(0xDC00 + byte) for byte in error.object[error.start : error.end]), error.end


codecs.register_error("parasure", _keep_bytes)


@dataclass(frozen=True)
class TextFile:
    place: Place
    encoding: str

    @classmethod
    def of(cls, place: Place, encoding: str | None) -> Self:
        return cls(place, encoding or _find_encoding(place))

    @contextmanager
    def open(self) -> Iterator[IO[str]]:
        with _unpacked(self.place) as file:
            yield io.TextIOWrapper(file, self.encoding, "parasure", newline="")

    def lines(self) -> Iterator[str]:
        """With their line ends."""
        with self.open() as file:
            for number, line in enumerate(iter(partial(file.readline, LONGEST_RECORD + 1), ""), 1):
                if len(line) > LONGEST_RECORD:
                    raise too_long(f"{self.place}, line {number:,},")
                yield line.removeprefix("\ufeff") or "\n"  # joined files have a mark in the middle

    def start(self) -> str:
        with self.open() as file:
            return file.read(BLOCK).removeprefix("\ufeff")

    def undecoded_fault(self) -> str:
        return f"is not valid {self.encoding.upper()} (--encoding names another)"


def spelt_out(text: str) -> str:
    r"""With each byte that didn't decode as `\xNN`, and each half character as `\uNNNN`."""

    def spell(match: re.Match[str]) -> str:
        code = ord(match[0])
        return f"\\x{code - 0xDC00:02x}" if 0xDC00 <= code <= 0xDCFF else f"\\u{code:04x}"

    return UNDECODED.sub(spell, text)


@contextmanager
def _unpacked(place: Place) -> Iterator[IO[bytes]]:
    with place.open() as file:
        packed = file.read(2) == GZIP
        file.seek(0)
        try:
            yield cast(IO[bytes], gzip.GzipFile(fileobj=file)) if packed else file
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise DataError(
                f"{place} is cut off or damaged ({first_line(error)}). Copy it again."
            ) from error


def _find_encoding(place: Place) -> str:
    """Statistical detectors mistake short Western text for other code pages, so rules decide."""
    with _unpacked(place) as file:
        start = file.read(BLOCK)
        for mark, encoding in _BYTE_ORDER_MARKS.items():
            if start.startswith(mark):
                return encoding
        for encoding in ("utf-16-le", "utf-16-be"):
            text = start.decode(encoding, "ignore")
            if 2 * sum(map(text.count, "\n\r\t,")) > sum(map(start.count, b"\n\r\t,")):
                return encoding
        file.seek(0)
        return "windows-1252" if _is_western(file) else "utf-8"


def _is_western(file: IO[bytes]) -> bool:
    """Whether next to no bytes above ASCII are UTF-8, and most stand alone as accents do.

    The first such byte may be in the last line. Other scripts' code pages come in longer runs;
    read as UTF-8 their records are rejected, which is better than scoring them garbled.
    """
    valid = invalid = in_runs = 0
    for text in codecs.iterdecode(iter(partial(file.read, BLOCK), b""), "utf-8", "surrogateescape"):
        if text.isascii():
            continue
        runs = [len(run) for run in re.findall("[\udc80-\udcff]+", text)]
        invalid += sum(runs)
        in_runs += sum(run for run in runs if run > 2)
        valid += len(text) - len(text.encode("ascii", "ignore")) - sum(runs)
        if valid + invalid > 10_000:
            break
    return invalid > 10 * valid and in_runs < invalid / 2
