"""The changes between two documents, each with its place and its telling words."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from parasure.explain.passages import evidence_in
from parasure.scoring.passages.reading import segments_for
from parasure.tables.documents.document import Document
from parasure.text.changes import Change, Kind, Offsets, Pieces, pieces
from parasure.text.sentences import Segment

_COLUMNS = ("changes", "possible_changes")
_POSSIBLE = {
    "contradiction": "possible contradiction",
    "removed": "possibly removed",
    "added": "possibly added",
}


class Quote(NamedTuple):
    """One side of a change."""

    offsets: Offsets
    place: str  # such as "line 12"
    heading: str
    pieces: Pieces


class PlacedChange(NamedTuple):
    """A change, with a quote from each document that has a part in it."""

    kind: Kind
    quotes: list[Quote | None]
    is_sure: bool

    @property
    def title(self) -> str:
        """Its kind, with a word of doubt if it is only possible."""
        return self.kind if self.is_sure else _POSSIBLE[self.kind]


@dataclass(frozen=True)
class SplitDocument:
    """A document with the segments that were judged."""

    document: Document
    segments: list[Segment]

    def shown(self, offsets: Offsets) -> str:
        """Return a part of the text on one line, and a table's row with its columns' names."""
        segment = self.segment_at(offsets[0])
        if segment.kind == "row" and offsets == (segment.start, segment.end):
            return segment.text
        return " ".join(self.document.text[slice(*offsets)].split())

    def segment_at(self, offset: int) -> Segment:
        """Return the segment that has this offset, or else the one before it."""
        return self.segments[max(0, bisect_right(self.segments, offset, key=lambda s: s.start) - 1)]


class DocumentComparison:
    """Two documents and their result row, which must be explained."""

    def __init__(self, documents: Sequence[Document], result: dict[str, Any], tokens: int) -> None:
        self.result = result
        self.sides = [SplitDocument(d, segments_for(d.text, tokens)) for d in documents]
        self.changes = [
            self._placed(Change.of(record), column == "changes")
            for column in _COLUMNS
            for record in result[column]
        ]

    def record(self) -> dict[str, Any]:
        """Return the result row, in which each change also has its places and its headings."""
        placed = iter(self.changes)

        def with_places(entry: dict[str, Any]) -> dict[str, Any]:
            return entry | {
                f"{name}{side}": quote and getattr(quote, name)
                for side, quote in enumerate(next(placed).quotes, 1)
                for name in ("place", "heading")
            }

        return self.result | {name: [*map(with_places, self.result[name])] for name in _COLUMNS}

    def _placed(self, change: Change, is_sure: bool) -> PlacedChange:
        first, second = (
            side.shown(span) if span else "" for side, span in zip(self.sides, change, strict=True)
        )
        whole = Change((0, len(first)), (0, len(second)))
        evidence = evidence_in((first, second), whole) if first and second else []
        quotes: list[Quote | None] = [None, None]
        for number, (side, span) in enumerate(zip(self.sides, change, strict=True)):
            if span:
                spans = [(e["start"], e["end"]) for e in evidence if e["sentence"] == number + 1]
                place = f"{side.document.unit} {side.document.number_at(span[0]):,}"
                heading = "".join(side.segment_at(span[0]).headings[-1:])
                quotes[number] = Quote(span, place, heading, pieces((first, second)[number], spans))
        return PlacedChange(change.kind, quotes, is_sure)
