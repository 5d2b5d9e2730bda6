"""Running a model over many pairs, in batches of about the same number of tokens."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from parasure.common.errors import NotFiniteError
from parasure.text.tokens import Batch, EncodedPair, PairEncoder

Logits = NDArray[np.float64]
Forward = Callable[[Batch], NDArray[np.float32]]


@dataclass(frozen=True)
class EngineJob:
    """Pairs for an engine. It calls `meanwhile` once, when their batches are under way."""

    encoder: PairEncoder
    pairs: Sequence[EncodedPair]
    classes: int
    advance: Callable[[int], object]
    meanwhile: Callable[[], None]


def equal_length_batches(pairs: Sequence[EncodedPair], tokens: int) -> Iterator[list[int]]:
    """Positions of pairs of one length, about `tokens` tokens at a time.

    Without padding no work is wasted, and a pair's neighbours can't change its input.
    """

    def length(position: int) -> int:
        return len(pairs[position].ids)

    for width, run in groupby(sorted(range(len(pairs)), key=length), key=length):
        positions, size = list(run), max(1, tokens // width)
        for start in range(0, len(positions), size):
            yield positions[start : start + size]


def padded_batch(lengths: Sequence[int], tokens: int) -> int:
    """How many of these lengths, longest first, make a batch of at most `tokens`, or else one.

    It ends early where more than a quarter of a row would be padding.
    """
    most = min(len(lengths), max(1, tokens // lengths[0]))
    return next((row for row in range(most) if 4 * lengths[row] < 3 * lengths[0]), most)


def compute_logits(
    forward: Forward,
    encoder: PairEncoder,
    pairs: Sequence[EncodedPair],
    classes: int,
    advance: Callable[[int], object] | None = None,
    tokens: int = 1024,
) -> Logits:
    """The logits of every pair, in the order given. `advance` hears of each finished batch."""
    logits = np.empty((len(pairs), classes))
    for positions in equal_length_batches(pairs, tokens):
        logits[positions] = forward(encoder.pad([pairs[position] for position in positions]))
        if advance:
            advance(len(positions))
    return finite(logits)


def finite(logits: Logits) -> Logits:
    if not np.isfinite(logits).all():
        raise NotFiniteError(
            "The model gave a logit that is not a finite number. "
            "Train it again with a lower learning_rate, or with precision: float32."
        )
    return logits
