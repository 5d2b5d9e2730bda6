"""A change of meaning between two texts, and its place in each."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any, Literal, NamedTuple

from parasure.common.labels import Pair

Offsets = tuple[int, int]  # in code points
Pieces = list[tuple[str, bool]]  # runs of a text, each with whether it is highlighted
Kind = Literal["contradiction", "removed", "added"]  # the gravest first


class Change(NamedTuple):
    """Two parts that conflict, or one that only the first or only the second text has."""

    first: Offsets | None
    second: Offsets | None

    @classmethod
    def of(cls, record: Mapping[str, Any]) -> "Change":
        """Return the change that an entry of the column `changes` describes."""
        first, second = (
            None if record[f"start{n}"] is None else (record[f"start{n}"], record[f"end{n}"])
            for n in (1, 2)
        )
        return cls(first, second)

    @property
    def kind(self) -> Kind:
        """What happened, going from the first text to the second."""
        return "added" if not self.first else "contradiction" if self.second else "removed"

    def swapped(self) -> "Change":
        """Return this change for the two texts in the other order."""
        return Change(self.second, self.first)

    def record(self, pair: Pair) -> dict[str, str | int | None]:
        """Return this change as an entry of the column `changes`."""
        record: dict[str, str | int | None] = {"kind": self.kind}
        for number, (text, offsets) in enumerate(zip(pair, self, strict=True), 1):
            start, end = offsets or (None, None)
            part = text[start:end] if offsets else None
            record |= {f"text{number}": part, f"start{number}": start, f"end{number}": end}
        return record


class Findings(NamedTuple):
    """What was found between two passages."""

    changes: list[Change]
    # The likeliest conflict if `changes` has none, and likewise the likeliest addition or removal.
    possible: list[Change]

    def swapped(self) -> "Findings":
        """Return these findings for the two texts in the other order."""
        return Findings(*([change.swapped() for change in changes] for changes in self))


def pieces(text: str, spans: Sequence[Offsets]) -> Pieces:
    """Cut a text into the runs that are inside the spans, and those that are not."""
    inside = {offset for span in spans for offset in range(*span)}
    runs = groupby(range(len(text)), inside.__contains__)
    return [("".join(text[offset] for offset in run), is_inside) for is_inside, run in runs]
