"""Which rows an epoch trains on, in which batches, and how much each weighs."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from parasure.common.labels import Examples

# Sorting within windows wastes little on padding, and batches still differ between epochs.
_BATCHES_PER_WINDOW = 20


def drawn_rows(
    train: Examples, most: int | None, generator: np.random.Generator
) -> NDArray[np.intp]:
    """Draw an epoch's rows: all added ones, and at most `most` of each class's own."""
    is_own = True if train.is_own is None else train.is_own
    is_drawn = np.ones(len(train.pairs), dtype=bool)
    for number in range(len(train.labels)):
        rows = np.flatnonzero((train.truth == number) & is_own)
        if most and len(rows) > most:
            is_drawn[generator.permutation(rows)[most:]] = False
    return np.flatnonzero(is_drawn)


def shuffled_batches(
    lengths: Sequence[int], size: int, generator: np.random.Generator
) -> list[list[int]]:
    """Divide the rows into batches of similar length, in random order, for one epoch."""
    order = generator.permutation(len(lengths)).tolist()
    window = size * _BATCHES_PER_WINDOW
    batches: list[list[int]] = []
    for start in range(0, len(order), window):
        rows = sorted(order[start : start + window], key=lambda row: lengths[row])
        batches += [rows[first : first + size] for first in range(0, len(rows), size)]
    return [batches[number] for number in generator.permutation(len(batches))]


def class_weights(truth: NDArray[np.int64], classes: int, power: float) -> NDArray[np.float64]:
    """Weigh each class by one over its count to the `power`, so that the average row weighs 1."""
    weights = np.maximum(np.bincount(truth, minlength=classes), 1.0) ** -power
    scaled: NDArray[np.float64] = weights / weights[truth].mean()
    return scaled
