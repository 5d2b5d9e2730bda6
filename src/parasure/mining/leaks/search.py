"""Keeping, for each test item, the places of a training set that share most of its rare words.

Embedding a million records takes hours on a CPU, so words find the places, and only those are
embedded and judged. A long record is searched in overlapping windows.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from parasure.conformal.measures import Integers
from parasure.mining.leaks.items import LABEL, WORD, words
from parasure.mining.leaks.training_set import Field, TrainingChunk
from parasure.text.words import FUNCTION_WORDS, stem

HITS_AN_ITEM = 12
SEPARATOR = "\n\n"  # between the fields of a record
_WINDOW, _STRIDE = 800, 400  # characters
_OPENING_WORDS = 20  # of an item. A window that has them in a row is sure to be kept
_PAIR_WEIGHT = 0.35  # of two words in a row, against one word
_LENGTH_POWER = 0.15  # by which a window that is longer than the item scores less
_SCORES_AT_ONCE = 10**7


class Hit(NamedTuple):
    """A place in a training record, with enough text around it to hold a whole item."""

    score: float
    file: str
    position: int
    id: str | None
    fields: list[tuple[str, int, str, bool]]  # name, offset, text, and whether that is all of it

    @classmethod
    def from_json(cls, values: list[Any]) -> "Hit":
        """Return the hit that was written as these JSON values."""
        return cls._make([*values[:-1], list(map(tuple, values[-1]))])

    @property
    def text(self) -> str:
        """The excerpt, with a blank line between its fields."""
        return SEPARATOR.join(text for _, _, text, _ in self.fields)


class ItemSearch:
    """The best hits so far for each item."""

    def __init__(self, items: Sequence[str], sample: TrainingChunk) -> None:
        """Index the items. A word weighs more if it is rare among them and in the `sample`."""
        self.hits: list[list[Hit]] = [[] for _ in items]
        self._reach = [2 * len(item) for item in items]
        split = [words(item) for item in items]
        stems = [list(map(stem, item)) for item in split]
        self._numbers = {s: n for n, s in enumerate(sorted({s for item in stems for s in item}))}
        self._number = lru_cache(500_000)(lambda word: self._numbers.get(stem(word), -1))
        size = len(self._numbers)
        pairs = {self._numbers[a] * size + self._numbers[b] for s in stems for a, b in pairwise(s)}
        self._pairs = np.array(sorted(pairs), np.int64)
        self._sizes = np.array([max(1, len(item)) for item in split], np.float32)
        openings = [f" {' '.join(item[:_OPENING_WORDS])} " for item in split]
        self._openings = pl.DataFrame({"opening": openings}).with_row_index("item")
        self._openings = self._openings.filter(pl.col("opening") != "  ")

        terms = self._terms(pl.Series(split, dtype=pl.List(pl.String)))
        sampled = self._terms(_split([text for _, _, text in _windows(sample.fields())]))
        weights = _rarity(terms) * _rarity(sampled)
        weights[size:] *= _PAIR_WEIGHT
        weights[[n for word in FUNCTION_WORDS if (n := self._number(word)) >= 0]] *= 0.1
        weighted = terms @ sparse.diags_array(weights)
        totals = np.maximum(weighted.sum(axis=1), 1e-9)
        self._weights = (sparse.diags_array(1 / totals) @ weighted).T.tocsr().astype(np.float32)

    def add(self, chunk: TrainingChunk) -> int:
        """Search some more records, and return how many of them have text."""
        records, ids = chunk.fields(), chunk.ids()
        # Of equal windows the first is enough, and many would crowd out the other hits.
        firsts = {text: (row, start) for row, start, text in reversed(list(_windows(records)))}
        windows = sorted((*place, text) for text, place in firsts.items())
        step = max(1, _SCORES_AT_ONCE // len(self.hits))
        for batch in (windows[at : at + step] for at in range(0, len(windows), step)):
            scores = self._scores(_split([text for _, _, text in batch]))
            worst = [h[-1].score if len(h) == HITS_AN_ITEM else 0 for h in self.hits]
            for item in np.flatnonzero(scores.max(axis=1) > worst).tolist():
                better = np.flatnonzero(scores[item] > worst[item])
                best = better[np.argsort(-scores[item, better], kind="stable")[:HITS_AN_ITEM]]
                hits = self.hits[item]
                for at in best.tolist():
                    row, start, _ = batch[at]
                    reach = self._reach[item]
                    fields = _excerpt(records[row], start - reach, start + _WINDOW + reach)
                    if all(fields != hit.fields for hit in hits):
                        place = chunk.file, chunk.first + row, ids[row]
                        hits.append(Hit(float(scores[item, at]), *place, fields))
                self.hits[item] = sorted(hits, key=lambda hit: -hit.score)[:HITS_AN_ITEM]
        return sum(map(bool, records))

    def _scores(self, windows: pl.Series) -> NDArray[np.float32]:
        """Return, items by windows, the weighted share of an item's words that a window has."""
        scores: NDArray[np.float32] = (self._terms(windows) @ self._weights).T.toarray(order="C")
        lengths = np.maximum(windows.list.len().to_numpy(), 1).astype(np.float32)
        scores *= np.minimum(1, self._sizes[:, None] ** _LENGTH_POWER / lengths**_LENGTH_POWER)
        if self._openings.height:
            spaced = " " + windows.list.join(" ") + " "
            openings = self._openings["opening"].unique().to_list()
            found = spaced.str.extract_many(openings, overlapping=True).list.unique()
            rows = found.to_frame("opening").with_row_index("window").explode("opening")
            rows = rows.join(self._openings, "opening")
            scores[rows["item"].to_numpy(), rows["window"].to_numpy()] += 1
        return scores

    def _terms(self, texts: pl.Series) -> sparse.csr_array:
        """Mark which of the items' stems, and pairs of stems in a row, each list of words has."""
        size = len(self._numbers)
        rows = np.repeat(np.arange(len(texts)), texts.list.len().to_numpy())
        flat = texts.explode().drop_nulls()
        distinct = flat.unique()
        known = pl.Series(list(map(self._number, distinct)), dtype=pl.Int64)
        numbers: Integers = flat.replace_strict(distinct, known, return_dtype=pl.Int64).to_numpy()
        is_pair = (rows[1:] == rows[:-1]) & (numbers[1:] >= 0) & (numbers[:-1] >= 0)
        keys = (numbers[:-1] * size + numbers[1:])[is_pair]
        is_known = np.isin(keys, self._pairs)
        places = (
            np.concatenate([rows[numbers >= 0], rows[1:][is_pair][is_known]]),
            np.concatenate(
                [numbers[numbers >= 0], size + self._pairs.searchsorted(keys[is_known])]
            ),
        )
        shape = len(texts), size + len(self._pairs)
        return sparse.csr_array((np.ones(len(places[0]), np.float32), places), shape).sign()


def _rarity(terms: sparse.csr_array) -> NDArray[np.float64]:
    rarity: NDArray[np.float64] = np.log(2 + terms.shape[0] / (1 + terms.sum(axis=0, dtype=float)))
    return rarity


def _split(texts: list[str]) -> pl.Series:
    lower = pl.Series(texts, dtype=pl.String).str.normalize("NFKC").str.to_lowercase()
    return lower.str.replace_all(LABEL, " ").str.extract_all(WORD)


def _windows(records: list[list[Field]]) -> Iterator[tuple[int, int, str]]:
    """Yield each window's record, its start in the record's joined fields, and its text."""
    for row, fields in enumerate(records):
        text = SEPARATOR.join(text for _, text in fields)
        for start in range(0, max(1, len(text) - _STRIDE), _STRIDE):
            yield row, start, text[start : start + _WINDOW]


def _excerpt(fields: list[Field], start: int, end: int) -> list[tuple[str, int, str, bool]]:
    """Return what each field has between two offsets into the record's joined fields."""
    parts = []
    for name, text in fields:
        if part := text[max(0, start) : max(0, end)]:
            parts.append((name, max(0, start), part, len(part) == len(text)))
        start, end = (offset - len(text) - len(SEPARATOR) for offset in (start, end))
    return parts
