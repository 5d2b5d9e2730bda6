"""The `changes` column: what conflicts, what was removed and what was added."""

import json
import sqlite3
import weakref
from collections.abc import Iterable, Sequence
from typing import get_args

import xxhash

from parasure.common.labels import CONTRADICTION, IMPRECISE, PARAPHRASE, PRECISE, Pair
from parasure.runtime.served import Outputs
from parasure.text.changes import Change, Kind, Offsets
from parasure.text.sentences import segments

Entry = tuple[str, str]  # a pair's hash, and its changes as JSON, with its texts in sorted order


def change_entries(pairs: Sequence[Pair], outputs: Outputs) -> list[Entry]:
    """Return the changes of the passages among these pairs, in the form in which they are kept."""
    return [
        (_key(pairs[row]), json.dumps(_as_sorted(pairs[row], changes)))
        for row, changes in outputs.changes.items()
    ]


class PassageChanges:
    """The changes that scoring found in passages, by pair. Many are kept on disk."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self._database = sqlite3.connect("", check_same_thread=False)  # "" is a temporary file
        weakref.finalize(self, self._database.close)
        self._database.execute("CREATE TABLE changes (pair TEXT PRIMARY KEY, list TEXT)")
        self._database.executemany("INSERT OR REPLACE INTO changes VALUES (?, ?)", entries)

    def of(self, pair: Pair) -> list[Change] | None:
        """Return a pair's changes, the gravest first, or None if the pair was read whole."""
        query = "SELECT list FROM changes WHERE pair = ?"
        if (row := self._database.execute(query, [_key(pair)]).fetchone()) is None:
            return None
        stored = [Change(*(s and (s[0], s[1]) for s in spans)) for spans in json.loads(row[0])]
        return sorted(_as_sorted(pair, stored), key=_gravity)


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
        differing = [s for s in own if s.text not in {o.text for o in other}] or own
        spans.append((differing[0].start, differing[-1].end) if differing else (0, len(text)))
    return spans


def _gravity(change: Change) -> tuple[int, Offsets, Offsets]:
    return get_args(Kind).index(change.kind), change.first or (0, 0), change.second or (0, 0)


def _as_sorted(pair: Pair, changes: Iterable[Change]) -> list[Change]:
    """Go from the pair's order to sorted order, or back."""
    return [change.swapped() if pair[0] > pair[1] else change for change in changes]


def _key(pair: Pair) -> str:
    first, second = sorted(pair)
    return xxhash.xxh3_128_hexdigest(f"{len(first)}:{first}{second}".encode())
