"""Numbers that follow from a pair's text alone, whichever sentence comes first."""

import re
from collections.abc import Sequence

import numpy as np
import xxhash

from parasure.common.labels import Pair
from parasure.conformal.measures import Floats
from parasure.text.normalise import canonical_pair

# Bundles store these for their calibration rows, so neither they nor their order may change.
TRAITS = (
    "length",
    "the ratio of the two lengths",
    "shared words",
    "word length",
    "digits",
    "capitals",
    "punctuation",
    "letters outside ASCII",
)
_WORD = re.compile(r"\w+")
_SEEN = 2000  # characters of each sentence


def traits(pairs: Sequence[Pair]) -> Floats:
    """Pairs by `TRAITS`, for the test of drift."""
    rows = [_traits(*canonical_pair(first[:_SEEN], second[:_SEEN])) for first, second in pairs]
    return np.array(rows, dtype=np.float64).reshape(len(pairs), len(TRAITS))


def overlap(first: str, second: str) -> float:
    """Twice the number of shared distinct words, over the words of both sentences together."""
    one, other = (_WORD.findall(sentence.lower()) for sentence in (first, second))
    return 2 * len(set(one) & set(other)) / max(1, len(one) + len(other))


def draws(pairs: Sequence[Pair]) -> Floats:
    """For smoothing: as if uniform from 0 to 1, but the same for a pair in every run."""
    texts = ("\t".join(canonical_pair(*pair)).encode(errors="replace") for pair in pairs)
    return np.array([((xxhash.xxh3_64_intdigest(text) >> 11) + 1) / 2**53 for text in texts])


def _traits(shorter: str, longer: str) -> list[float]:
    text = f"{shorter} {longer}"
    words = _WORD.findall(text)
    in_words = sum(map(len, words))
    counts = (
        sum(map(str.isdigit, text)),
        sum(map(str.isupper, text)),
        len(text) - in_words - text.count(" "),
        sum(not char.isascii() and char.isalpha() for char in text),
    )
    return [
        len(text),
        len(shorter) / max(1, len(longer)),
        overlap(shorter, longer),
        in_words / max(1, len(words)),
        *(count / len(text) for count in counts),
    ]
