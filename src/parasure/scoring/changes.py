"""The `changes` column: what conflicts, what was removed and what was added."""

import json
import sqlite3
import weakref
from collections.abc import Collection, Iterable, Sequence
from typing import get_args

import xxhash

from parasure.common.labels import (
    CONTRADICTION,
    IMPRECISE,
    NOT_PARAPHRASE,
    PARAPHRASE,
    PRECISE,
    Pair,
)
from parasure.runtime.served import Outputs
from parasure.text.changes import Change, Findings, Kind, Offsets
from parasure.text.sentences import segments

Entry = tuple[str, str]  # a pair's hash, and its changes as JSON, with its texts in sorted order


def change_entries(pairs: Sequence[Pair], outputs: Outputs) -> list[Entry]:
    """Return the changes of the passages among these pairs, in the form in which they are kept."""
    return [
        (_key(pairs[row]), json.dumps(_as_sorted(pairs[row], findings)))
        for row, findings in outputs.findings.items()
    ]


class PassageChanges:
    """The changes that scoring found in passages, by pair. Many are kept on disk."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self._database = sqlite3.connect("", check_same_thread=False)  # "" is a temporary file
        weakref.finalize(self, self._database.close)
        self._database.execute("CREATE TABLE changes (pair TEXT PRIMARY KEY, list TEXT)")
        self._database.executemany("INSERT OR REPLACE INTO changes VALUES (?, ?)", entries)

    def of(self, pair: Pair) -> Findings | None:
        """Return a pair's changes, the gravest first, or None if the pair was read whole."""
        query = "SELECT list FROM changes WHERE pair = ?"
        if (row := self._database.execute(query, [_key(pair)]).fetchone()) is None:
            return None
        stored = (
            [Change(*(span and (span[0], span[1]) for span in spans)) for spans in changes]
            for changes in json.loads(row[0])
        )
        changes, possible = _as_sorted(pair, Findings(*stored))
        return Findings(sorted(changes, key=_gravity), possible)


def still_possible(findings: Findings, prediction_set: Collection[str]) -> list[Change]:
    """Return the unlisted changes that the prediction set doesn't rule out."""
    labels = {"contradiction": CONTRADICTION, "removed": IMPRECISE, "added": IMPRECISE}
    is_open = NOT_PARAPHRASE in prediction_set and not findings.changes
    return [c for c in findings.possible if is_open or labels[c.kind] in prediction_set]


def changes_by_label(pair: Pair, label: str, more_detail: str | None) -> list[Change]:
    """Return the changes of a pair that was read whole, which follow from its label."""
    if label in (PRECISE, PARAPHRASE):
        return []
    first, second = _differing_parts(pair)
    if label == CONTRADICTION:
        return [Change(first, second)]
    says_more = more_detail if label == IMPRECISE else None
    removed, added = [Change(first, None)], [Change(None, second)]
    return removed * (says_more != "second") + added * (says_more != "first")


def _differing_parts(pair: Pair) -> list[Offsets]:
    """Return the span of each text without the sentences that the other has word for word."""
    split = [segments(text) for text in pair]
    spans = []
    for text, own, other in zip(pair, split, split[::-1], strict=True):
        shared = {segment.text for segment in other}
        differing = [segment for segment in own if segment.text not in shared] or own
        spans.append((differing[0].start, differing[-1].end) if differing else (0, len(text)))
    return spans


def _gravity(change: Change) -> tuple[int, Offsets, Offsets]:
    return get_args(Kind).index(change.kind), change.first or (0, 0), change.second or (0, 0)


def _as_sorted(pair: Pair, findings: Findings) -> Findings:
    """Go from the pair's order to sorted order, or back."""
    return findings.swapped() if pair[0] > pair[1] else findings


def _key(pair: Pair) -> str:
    first, second = sorted(pair)
    return xxhash.xxh3_128_hexdigest(f"{len(first)}:{first}{second}".encode())
