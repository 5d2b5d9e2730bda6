"""A document's text, with the line, page or paragraph of each part of it."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from parasure.common.errors import DataError
from parasure.tables.records import LONGEST_TEXT

Unit = Literal["line", "page", "paragraph"]
Part = tuple[int, str]  # the number of a line, page or paragraph, and some of its text


@dataclass(frozen=True)
class Document:
    """A text file as it is, or another document as Markdown."""

    name: str
    text: str
    unit: Unit
    starts: list[int]  # the offset of each part
    numbers: list[int]
    path: Path | None = None  # of a file that is compared

    @classmethod
    def of(cls, name: str, unit: Unit, parts: Iterable[Part], longest: int = LONGEST_TEXT) -> Self:
        """Join the parts. Raises `DataError` as soon as they pass `longest` characters."""
        texts, starts, numbers = [], [], []
        size = 0
        for number, text in parts:
            texts.append(text)
            starts.append(size)
            numbers.append(number)
            if (size := size + len(text)) > longest:
                raise DataError(
                    f"{name} is over the limit for a document, {longest:,} characters. "
                    "Split it into parts."
                )
        return cls(name, "".join(texts), unit, starts, numbers)

    @classmethod
    def of_text(cls, name: str, text: str) -> Self:
        """Number the lines of a text that is in memory."""
        return cls.of(name, "line", enumerate(text.splitlines(keepends=True), 1))

    def number_at(self, offset: int) -> int:
        """Return the number of the line, page or paragraph that has this offset."""
        return self.numbers[bisect_right(self.starts, offset) - 1]
