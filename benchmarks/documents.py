"""How many planted changes a model finds between two versions of a document, and at what cost."""

import argparse
import re
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from parasure import Scorer
from parasure.common.errors import short_errors
from parasure.text.changes import Change, Offsets
from parasure.text.sentences import segments

FOLDER = Path(__file__).with_name("documents")
PARTS = {
    "measuring": ("document_pairs", "measuring", "contract"),
    "development": ("development", "relations"),
}
Place = tuple[int, Offsets]  # a side, and a span of its text


def places(change: Change) -> list[Place]:
    return [(side, span) for side, span in enumerate(change) if span]


def overlaps(one: list[Place], other: list[Place]) -> bool:
    return any(s == t and a[0] < b[1] and b[0] < a[1] for s, a in one for t, b in other)


def planted_in(pair: dict[str, Any]) -> Iterator[Change]:
    """Find each planted change by its quotations, however the lines are wrapped."""

    def span(side: str, quote: str | None) -> Offsets | None:
        pattern = r"\s+".join(map(re.escape, (quote or "").split()))
        return re.search(pattern, pair[side]).span() if quote else None

    for change in pair.get("changes") or ():
        yield Change(span("first", change["first"]), span("second", change["second"]))


def counts_of(pair: dict[str, Any], result: dict[str, Any], verbose: bool) -> Counter[str]:
    texts = pair["first"], pair["second"]
    planted = list(planted_in(pair))
    kinds = {change.kind for change in planted}
    by_changes = (
        "contradiction" if "contradiction" in kinds else "imprecise" if kinds else "precise"
    )
    label = pair.get("label") or by_changes
    counts = Counter(pairs=1, right=result["prediction"] == label)
    counts.update(
        missed=label not in result["prediction_set"], labels=len(result["prediction_set"])
    )
    if pair.get("label"):
        return counts
    counts["possible"] = len(result["possible_changes"])
    listed = [Change.of(record) for record in result["changes"]]
    flagged, changed = ([p for c in each for p in places(c)] for each in (listed, planted))
    for change in planted:
        hits = [other for other in listed if overlaps(places(change), places(other))]
        counts.update(planted=1, found=bool(hits), same_kind=change.kind in {h.kind for h in hits})
        if verbose and not hits:
            print("  missed:", *(repr(texts[n][slice(*span)]) for n, span in places(change)))
    split = [segments(text) for text in texts]
    for side, own in enumerate(split):
        copies = {segment.text for segment in split[1 - side]}
        for segment in own:
            place = [(side, (segment.start, segment.end))]
            if segment.kind != "heading" and not overlaps(place, changed):
                is_flagged = overlaps(place, flagged)
                counts.update(kept=1, flagged=is_flagged, reworded=segment.text not in copies)
                if verbose and is_flagged:
                    print("  flagged:", repr(segment.text))
    counts["changed" if planted else "unchanged"] += 1
    counts["passed" if planted else "called_precise"] += result["prediction"] == "precise"
    return counts


def describe(counts: Counter[str]) -> Iterator[str]:
    for title, part, whole in (
        ("planted changes found", "found", "planted"),
        ("found, and of the right kind", "same_kind", "planted"),
        ("sentences flagged wrongly", "flagged", "kept"),
        ("sentences that a text diff would flag wrongly", "reworded", "kept"),
        ("only reworded, and called precise", "called_precise", "unchanged"),
        ("changed, and called precise", "passed", "changed"),
        ("predictions that are right", "right", "pairs"),
        ("sets that miss at 0.1", "missed", "pairs"),
    ):
        if total := counts[whole]:
            yield f"{title}: {counts[part]:,} of {total:,} ({counts[part] / total:.1%})"
    yield f"labels in a set: {counts['labels'] / counts['pairs']:.2f}"
    yield f"possible changes, which count for nothing above: {counts['possible']:,}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="general")
    parser.add_argument("--part", choices=list(PARTS), default="measuring")
    parser.add_argument("--rows", type=int, help="take each file's first pairs")
    parser.add_argument("--verbose", action="store_true", help="print each error")
    arguments = parser.parse_args()
    scorer = Scorer.load(arguments.model)
    total: Counter[str] = Counter()
    for name in PARTS[arguments.part]:
        pairs = pl.read_ndjson(FOLDER / f"{name}.jsonl", n_rows=arguments.rows)
        began = time.perf_counter()
        results = scorer.score(pairs.select("first", "second").rows(), explain=True)
        seconds = time.perf_counter() - began
        words = sum(len(text.split()) for text in pairs["first"])
        print(f"{name}: {pairs.height} pairs, {words:,} words a side, {seconds:.1f} s")
        counts: Counter[str] = Counter()
        for pair, result in zip(pairs.to_dicts(), results.to_dicts(), strict=True):
            counts.update(counts_of(pair, result, arguments.verbose))
        print(*(f"  {line}" for line in describe(counts)), sep="\n")
        total.update(counts)
    print("all:", *(f"  {line}" for line in describe(total)), sep="\n")


if __name__ == "__main__":
    with short_errors():
        main()
