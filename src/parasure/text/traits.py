"""Measurements of a pair's text that need no model and don't depend on the sentences' order."""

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
_LONGEST = 2000  # characters of each sentence


def traits(pairs: Sequence[Pair]) -> Floats:
    """Measure the pairs for the drift test, with a row per pair and a column per `TRAITS` entry."""
    rows = [
        _traits(*canonical_pair(first[:_LONGEST], second[:_LONGEST])) for first, second in pairs
    ]
    return np.array(rows, dtype=np.float64).reshape(len(pairs), len(TRAITS))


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


def overlap(first: str, second: str) -> float:
    """Return twice the number of shared distinct words, divided by the number of all words."""
    one, other = (_WORD.findall(sentence.lower()) for sentence in (first, second))
    return 2 * len(set(one) & set(other)) / max(1, len(one) + len(other))


def draws(pairs: Sequence[Pair]) -> Floats:
    """Return a pseudo-random number in (0, 1] for each pair, with which to smooth its p-values.

    It is a hash of the text, so a pair gets the same number in every run.
    """
    texts = ("\t".join(canonical_pair(*pair)).encode(errors="replace") for pair in pairs)
    return np.array([((xxhash.xxh3_64_intdigest(text) >> 11) + 1) / 2**53 for text in texts])
