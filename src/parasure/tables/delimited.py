"""Splitting lines into fields, so that a broken record never takes its neighbours with it."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from parasure.tables.grid import Row
from parasure.tables.records import LONGEST_RECORD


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
