"""What every reader yields, and the limits that keep its memory bounded."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

import polars as pl

from parasure.common.console import printable
from parasure.common.errors import DataError, ParasureError, first_line, is_full_disk, is_transient

LONGEST_TEXT = 1_000_000  # characters, which is about 400 pages
LONGEST_RECORD = 16_000_000  # characters
MOST_COLUMNS = 16_000
DEEPEST_NESTING = 32  # levels of lists and objects in a record
# A compressed file may unpack to this many bytes, or to this many times its size if that is more.
MOST_UNPACKED_BYTES = 200_000_000
MOST_EXPANSION = 200

CHUNK_ROWS = 16_384
CHUNK_CHARACTERS = 8_000_000
CHUNK_CELLS = 1_000_000


class EmptyFileError(DataError):
    """A file holds no records."""

    def __init__(self, name: object) -> None:
        super().__init__(f"{name} is empty. Give a file with two text columns.")


@dataclass(frozen=True)
class Chunk:
    """Consecutive records of a file, few enough to hold in memory."""

    table: pl.DataFrame
    faults: dict[int, str] = field(default_factory=dict)  # why a record is bad, by its row
    # For each record, the numbers of its lines, JSON items or sheet rows in the file, from 1.
    extents: list[range] = field(default_factory=list)


@dataclass(frozen=True)
class Records:
    """An open file. There is always a first chunk, even if it has no rows."""

    description: list[str]  # what was detected, for the user; whole once the first chunk is read
    chunks: Iterator[Chunk]
    oddities: Counter[str] = field(default_factory=Counter)  # complete once the chunks are read
    delimited: bool = False
    unit: Literal["line", "item", "row"] | None = None  # what the chunks' extents count
    columnar_format: str | None = None  # such as `parquet`, for a file that has no such units


def is_full(rows: int, columns: int, characters: int) -> bool:
    """Tell whether a chunk has reached one of its limits."""
    return rows >= CHUNK_ROWS or rows * columns >= CHUNK_CELLS or characters >= CHUNK_CHARACTERS


def too_long(where: str) -> DataError:
    """Return the error for a record that is longer than the limit."""
    return DataError(
        f"{where} is longer than the limit for a record, {LONGEST_RECORD:,} characters. "
        "Check that it is a table of pairs, or remove the record."
    )


def too_deep(where: str) -> DataError:
    """Return the error for a value that is nested deeper than the limit."""
    return DataError(
        f"{where} has lists or objects nested more than {DEEPEST_NESTING} deep, which is the "
        "limit. Flatten that value, or remove it."
    )


def check_unpacked_size(name: object, packed: int, unpacked: int) -> None:
    """Raise `DataError` if a compressed file unpacks to more bytes than the limit."""
    if unpacked > max(MOST_UNPACKED_BYTES, MOST_EXPANSION * packed):
        raise DataError(
            f"{name} unpacks to more than {MOST_UNPACKED_BYTES // 10**6} MB and {MOST_EXPANSION} "
            "times its size, which is the limit. If it is a real table, save it uncompressed."
        )


@contextmanager
def parsing(name: object, expected: str, remedy: str) -> Iterator[None]:
    """Report the failure of a file format's library as one line about the file.

    Damage can make such a library raise any kind of error, or ask for any amount of memory.
    """
    try:
        yield
    except ParasureError:
        raise
    except (Exception, pl.exceptions.PanicException) as error:
        if is_full_disk(error) or is_transient(error):
            raise
        cause = printable(first_line(error))
        raise DataError(f"{name} is not {expected} ({cause}). {remedy}") from error


def check_width(name: object, columns: int) -> None:
    """Raise `DataError` if a file has more columns than the limit."""
    if columns > MOST_COLUMNS:
        raise DataError(
            f"{name} has more than {MOST_COLUMNS:,} columns, which is the limit. "
            "Give a file with one pair in each record."
        )
