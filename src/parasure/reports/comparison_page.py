"""The page of `parasure compare -o`: two documents side by side, with their changes marked."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from parasure.reports.html import render, script_values
from parasure.reports.placed_changes import DocumentComparison
from parasure.tables.locations import Location


def write_comparison(comparison: DocumentComparison, promise: str, target: Location) -> None:
    """Write one page that needs no other file. `promise` says what the error rate covers."""
    page = render(
        "comparison.html",
        names=[side.document.name for side in comparison.sides],
        result=comparison.result,
        changes=comparison.changes,
        counts=Counter(change.kind for change in comparison.changes if change.is_sure),
        panes=[list(_blocks(comparison, side)) for side in (0, 1)],
        promise=promise,
        **script_values("comparison.js"),
    )
    target.write(page.encode())


def _blocks(comparison: DocumentComparison, side: int) -> Iterator[dict[str, Any]]:
    """Yield one document's blocks, each with its sentences and what became of them."""
    own = comparison.sides[side]
    unchanged = {segment.text for segment in comparison.sides[1 - side].segments}
    quotes = [(n, q) for n, change in enumerate(comparison.changes) if (q := change.quotes[side])]
    shown = set()
    for _, members in groupby(own.segments, key=lambda segment: segment.block):
        sentences = []
        for segment in members:
            span = segment.start, segment.end
            inside = [(n, q) for n, q in quotes if q.offsets[0] <= span[0] < q.offsets[1]]
            if (offsets := inside[0][1].offsets if inside else span) in shown:
                continue  # it is part of a longer quote, or of a row
            shown.add(offsets)
            state = "same" if segment.text in unchanged else "reworded"
            if inside:
                change = comparison.changes[inside[0][0]]
                state = change.kind if change.is_sure else "possible"
            sentences.append(
                {
                    "state": state,
                    "changes": [number for number, _ in inside],
                    "pieces": inside[0][1].pieces if inside else [(own.shown(span), False)],
                }
            )
        if sentences:
            yield {"kind": segment.kind, "sentences": sentences}
