"""Running a model over many pairs, in batches of about the same number of tokens."""

from collections.abc import Callable, Iterator, Sequence, Sized
from dataclasses import dataclass
from itertools import groupby
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from parasure.common.errors import NotFiniteError
from parasure.text.tokens import Batch, EncodedPair, PairEncoder

Logits = NDArray[np.float64]


@dataclass(frozen=True)
class EngineJob:
    """Tokenised pairs for an engine to score.

    The engine calls `advance` with the size of each batch, and `meanwhile` once, while it computes.
    """

    encoder: PairEncoder
    pairs: Sequence[EncodedPair]
    classes: int
    advance: Callable[[int], object]
    meanwhile: Callable[[], None]


class _Tokenised(Protocol):
    @property
    def ids(self) -> Sized: ...


def equal_length_batches(pairs: Sequence[_Tokenised], tokens: int) -> Iterator[list[int]]:
    """Yield the positions of pairs of equal length, about `tokens` tokens at a time.

    Without padding no work is wasted, and a pair's neighbours can't change its input.
    """

    def length(position: int) -> int:
        return len(pairs[position].ids)

    for width, run in groupby(sorted(range(len(pairs)), key=length), key=length):
        positions = list(run)
        size = max(1, tokens // width)
        for start in range(0, len(positions), size):
            yield positions[start : start + size]


def padded_batch(lengths: Sequence[int], tokens: int) -> int:
    """Count how many of these lengths, sorted longest first, go into the next padded batch.

    A batch has one row or more, and otherwise at most `tokens` tokens. It ends early where more
    than a quarter of a row would be padding.
    """
    most = min(len(lengths), max(1, tokens // lengths[0]))
    return next((row for row in range(most) if 4 * lengths[row] < 3 * lengths[0]), most)


def compute_logits(
    forward: Callable[[Batch], NDArray[np.float32]],
    encoder: PairEncoder,
    pairs: Sequence[EncodedPair],
    classes: int,
    advance: Callable[[int], object] | None = None,
) -> Logits:
    """Compute every pair's logits, in order. `advance` gets the size of each finished batch."""
    logits = np.empty((len(pairs), classes))
    for positions in equal_length_batches(pairs, tokens=1024):
        logits[positions] = forward(encoder.pad([pairs[position] for position in positions]))
        if advance:
            advance(len(positions))
    return finite(logits)


def finite(logits: Logits) -> Logits:
    """Return the logits, or raise `NotFiniteError` if any is infinite or NaN."""
    if not np.isfinite(logits).all():
        raise NotFiniteError(
            "The model gave a logit that is not a finite number. "
            "Train it again with a lower learning_rate, or with precision: float32."
        )
    return logits
