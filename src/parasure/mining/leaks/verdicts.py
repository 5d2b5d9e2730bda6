"""Deciding whether an item leaked, from its hits. In doubt, it did.

The thresholds were chosen on the development items of benchmarks/leaks.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Literal, NamedTuple

from parasure.common.labels import CONTRADICTION, PARAPHRASE, PARAPHRASE_TYPES
from parasure.conformal.measures import probabilities
from parasure.mining.leaks.items import past_preamble, placed_words, words
from parasure.mining.leaks.narrowing import Part, as_compared, nearest_parts
from parasure.mining.leaks.search import SEPARATOR, Hit
from parasure.mining.leaks.variants import values_differ, wording_shared
from parasure.runtime.served import ServedModel
from parasure.scoring.passages.judging import log_odds
from parasure.scoring.passages.routing import model_outputs
from parasure.text.sentences import segments

Verdict = Literal["copy", "contained", "paraphrase", "variant", "clean"]

_FEWEST_WORDS = 6  # a shorter item can be inside any sentence by chance
_LEAST_PART = 0.5  # of an item, for a training field inside it to be a leak
_SAME_WORDING, _SAME_WITH_PREAMBLE = 0.6, 0.7
_JUDGED, _LEAST_COSINE = 2, 0.5  # the most parts that the model reads for an item, and which
_MODEL_WEIGHT, _COSINE_WEIGHT, _BIAS = 0.3, 12.6, -9.5  # of a logistic regression


class Match(NamedTuple):
    """A verdict, and the part of a training record that is most like the item."""

    verdict: Verdict
    part: Part


def best_matches(
    model: ServedModel, items: Sequence[str], hits: Sequence[list[Hit]]
) -> list[Match | None]:
    """Return each item's leak or else its nearest match, or None if it shares no word with any."""
    matches = [_word_for_word(item, found) for item, found in zip(items, hits, strict=True)]
    doubtful: list[tuple[int, Part]] = []
    for number, item in enumerate(items):
        if matches[number] is None and (nearest := nearest_parts(item, hits[number])):
            if reworded := [part for part in nearest if _has_its_wording(item, part.text)]:
                matches[number] = _as_leak(item, reworded[0])
                continue
            matches[number] = Match("clean", nearest[0])
            doubtful += [(number, p) for p in nearest[:_JUDGED] if p.similarity >= _LEAST_COSINE]
    pairs = [as_compared(items[number], part.text) for number, part in doubtful]
    verdicts = zip(doubtful, _probabilities(model, pairs), strict=True)
    for (number, part), (same, conflict) in reversed(list(verdicts)):  # so that the nearest wins
        # One detail that the model takes for a conflict doesn't make it another item.
        by_model = log_odds(same) + log_odds(same + conflict)
        if _MODEL_WEIGHT * by_model + _COSINE_WEIGHT * part.similarity + _BIAS > 0:
            matches[number] = _as_leak(items[number], part)
    return matches


def _has_its_wording(item: str, text: str) -> bool:
    is_same = wording_shared(*past_preamble(item, text)) >= _SAME_WORDING
    return is_same or wording_shared(item, text) >= _SAME_WITH_PREAMBLE


def _as_leak(item: str, part: Part) -> Match:
    return Match("variant" if values_differ(item, part.text) else "paraphrase", part)


def _probabilities(
    model: ServedModel, pairs: list[tuple[str, str]]
) -> Iterator[tuple[float, float]]:
    """Yield the probabilities of a paraphrase and a conflict. A pair is read whole if it fits."""
    outputs = model.run(pairs, None, [1] * len(pairs))
    assert outputs.unread is not None
    for row, pair in enumerate(pairs):
        logits = (
            model_outputs(model, [pair]).logits if outputs.truncated[row] else outputs.logits[[row]]
        )
        share = dict(zip(model.manifest.labels, probabilities(logits, 1)[0], strict=True))
        same = sum(share.get(label, 0) for label in (*PARAPHRASE_TYPES, PARAPHRASE))
        # Of text that the model can't read, the embedder's cosine says as little.
        yield (0, 0) if outputs.unread[row] else (same, share.get(CONTRADICTION, 0))


def _word_for_word(item: str, hits: list[Hit]) -> Match | None:
    matches = [match for hit in hits for match in _copies_in(words(item), hit)]
    return min(matches, key=lambda match: match.verdict != "copy", default=None)


def _copies_in(item: list[str], hit: Hit) -> Iterator[Match]:
    """Yield a match if the hit has the item's words in a row, or is itself most of the item."""
    sought = f" {' '.join(item)} "
    starts = list(accumulate((len(f[2]) + len(SEPARATOR) for f in hit.fields), initial=0))
    for start, (_, _, text, is_whole) in zip(starts, hit.fields, strict=False):
        own = words(text)
        is_most = len(own) >= max(_FEWEST_WORDS, _LEAST_PART * len(item))
        if is_whole and own and (own == item or (is_most and f" {' '.join(own)} " in sought)):
            yield Match("copy" if own == item else "contained", Part(hit, start, start + len(text)))
    placed = placed_words(hit.text)
    spaced = f" {' '.join(word for word, _, _ in placed)} "
    if len(item) >= _FEWEST_WORDS and (at := spaced.find(sought)) >= 0:
        first = spaced.count(" ", 0, at)
        is_all = len(placed) == len(item) and all(field[3] for field in hit.fields)
        start, end = placed[first][1], placed[first + len(item) - 1][2]
        end += hit.text[end : end + 1] in (".", "?", "!")
        yield Match("copy" if is_all else "contained", Part(hit, start, end))
    elif 2 < len(item) < _FEWEST_WORDS and sought in spaced:
        for segment in segments(hit.text):
            if words(segment.text) == item:
                yield Match("contained", Part(hit, segment.start, segment.end))
