"""Narrowing an item's hits to the sentences that are most like it."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, combinations, pairwise
from typing import NamedTuple

import numpy as np

from parasure.common.labels import Pair
from parasure.mining.leaks.items import past_preamble, words
from parasure.mining.leaks.search import Hit
from parasure.mining.leaks.variants import with_values_of
from parasure.runtime import embedder
from parasure.text.changes import Offsets
from parasure.text.sentences import segments
from parasure.text.words import FUNCTION_WORDS, stem

_EMBEDDED = 6  # of an item's hits
_LEAST_LENGTH = 0.85  # as a share of the item's
_MARGIN = 2  # sentences on each side of the best run by words, where meaning may move its ends


class Part(NamedTuple):
    """Some sentences of a hit, and their cosine with the item."""

    hit: Hit
    start: int  # in the hit's text
    end: int
    similarity: float = 1

    @property
    def text(self) -> str:
        """What the training record has there."""
        return self.hit.text[self.start : self.end]


def nearest_parts(item: str, hits: Sequence[Hit]) -> list[Part]:
    """Return the part of each of the likeliest hits that is most like the item, the best first."""
    regions: dict[str, tuple[Hit, list[Offsets]]] = {}
    for _, hit, spans in sorted((_region(item, hit) for hit in hits), key=lambda r: -r[0]):
        regions.setdefault(hit.text[spans[0][0] : spans[-1][1]], (hit, spans))
    own = _weighted_vectors(item, _sentence_spans(item)).sum(axis=0)
    parts = {
        (part := _best_run(own, len(item), *region)).text: part
        for region in [*regions.values()][:_EMBEDDED]
    }
    compared = [as_compared(item, text) for text in parts]
    vectors = embedder.embed([text for pair in compared for text in pair])
    cosines = (vectors[::2] * vectors[1::2]).sum(axis=1).tolist()
    ranked = sorted(zip(cosines, parts.values(), strict=True), key=lambda entry: -entry[0])
    return [part._replace(similarity=round(cosine, 4)) for cosine, part in ranked]


def as_compared(item: str, text: str) -> Pair:
    """Return the two without a shared preamble, and the text with the item's names and figures."""
    item, text = past_preamble(item, text)
    return item, with_values_of(item, text)


def _region(item: str, hit: Hit) -> tuple[float, Hit, list[Offsets]]:
    """Find the sentences in and around the run that has most of the item's words at its length."""
    wanted, size = _terms(item), len(words(item))
    spans = _sentence_spans(hit.text)
    parts = [hit.text[start:end] for start, end in spans]
    shared = [_terms(part) & wanted for part in parts]
    sizes = list(accumulate((len(words(part)) for part in parts), initial=0))
    best = -1.0, 0, 0
    for first in range(len(spans)):
        found: Counter[object] = Counter()
        for last in range(first, len(spans)):
            found += shared[last]
            length = max(1, sizes[last + 1] - sizes[first])
            fit = min(1, length / size) ** 0.5 * min(1, 1.4 * size / length) ** 0.7 if size else 0
            score = (found & wanted).total() / max(1, wanted.total()) * fit
            best = max(best, (score, first, last), key=lambda run: run[0])
            if length > 2 * size:
                break
    score, first, last = best
    return score, hit, spans[max(0, first - _MARGIN) : last + _MARGIN + 1]


def _best_run(item: embedder.Vectors, size: int, hit: Hit, spans: list[Offsets]) -> Part:
    """Choose the run of sentences whose vectors add up to the nearest to the item's.

    A run that is much shorter than the item counts for less, as it may be only a shared preamble.
    """
    if len(spans) == 1:
        return Part(hit, *spans[0])
    sums = np.pad(_weighted_vectors(hit.text, spans), ((1, 0), (0, 0))).cumsum(axis=0)

    def likeness(run: tuple[int, int]) -> float:
        first, stop = run
        fit = min(1, (spans[stop - 1][1] - spans[first][0]) / (_LEAST_LENGTH * size))
        return float(embedder.unit(sums[stop] - sums[first]) @ item * np.sqrt(fit))

    first, stop = max(combinations(range(len(sums)), 2), key=likeness)
    return Part(hit, spans[first][0], spans[stop - 1][1])


def _weighted_vectors(text: str, spans: list[Offsets]) -> embedder.Vectors:
    lengths = np.array([[end - start] for start, end in spans], np.float32)
    return embedder.embed([text[start:end] for start, end in spans]) * lengths


def _sentence_spans(text: str) -> list[Offsets]:
    return [(segment.start, segment.end) for segment in segments(text)] or [(0, len(text))]


def _terms(text: str) -> Counter[object]:
    split = words(text)
    stems = [stem(word) for word in split if word not in FUNCTION_WORDS]
    return Counter({*stems, *pairwise(split)})
