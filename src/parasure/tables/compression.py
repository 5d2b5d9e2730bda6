"""Reading and writing text files that are compressed with gzip, bzip2, xz or zstd."""

import bz2
import gzip
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import IO, Any

from parasure.common.errors import DataError, first_line
from parasure.tables.locations import Location

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_READERS: dict[bytes, Callable[[IO[bytes]], Any]] = {  # by the pattern of a file's first bytes
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ": lzma.open,
    rb"\x28\xb5\x2f\xfd": zstd.open,
}
_WRITERS: dict[str, Callable[[IO[bytes]], AbstractContextManager[Any]]] = {
    # With no name and no time in the gzip header, the same rows give the same bytes.
    "gz": lambda file: gzip.GzipFile("", "wb", 6, file, mtime=0),
    "bz2": lambda file: bz2.open(file, "wb"),  # noqa: SIM115
    "xz": lambda file: lzma.open(file, "wb"),  # noqa: SIM115
    "zst": lambda file: zstd.open(file, "wb"),
}


@contextmanager
def unpacked(location: Location) -> Iterator[tuple[IO[bytes], IO[bytes] | None]]:
    """Yield the file's content, and the compressed file that it comes from, if any."""
    with location.open() as file:
        start = file.read(10)
        file.seek(0)
        reader = next((read for magic, read in _READERS.items() if re.match(magic, start)), None)
        if reader is None:
            yield file, None
            return
        try:
            yield reader(file), file
        except (EOFError, OSError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
            if getattr(error, "errno", None):  # the storage failed, and not the content
                raise
            raise DataError(
                f"{location} is cut off or damaged ({first_line(error)}). Copy it again."
            ) from error


def packing(file: IO[bytes], name: str) -> AbstractContextManager[IO[bytes]]:
    """Return a stream that writes to `file`, compressed if the name ends as `.gz` does."""
    writer = _WRITERS.get(name.lower().rpartition(".")[2])
    return writer(file) if writer else nullcontext(file)
