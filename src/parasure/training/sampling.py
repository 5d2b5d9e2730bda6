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
    is_drawn = np.ones(len(train.pairs), dtype=bool)
    for rows in _thinned_classes(train, most):
        is_drawn[generator.permutation(rows)[most:]] = False
    return np.flatnonzero(is_drawn)


def row_weights(train: Examples, power: float, most: int | None) -> NDArray[np.float64]:
    """Weigh each row by one over its class's count to the `power`, and one over its chance.

    That is its chance to be among `drawn_rows`, so drawing fewer leaves the expected loss as it is.
    The average drawn row weighs 1.
    """
    chances = np.ones(len(train.pairs))
    for rows in _thinned_classes(train, most):
        chances[rows] = (most or len(rows)) / len(rows)
    by_class = np.bincount(train.truth).clip(1).astype(float)[train.truth] ** -power
    weights: NDArray[np.float64] = by_class / by_class.mean() * chances.mean() / chances
    return weights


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


def _thinned_classes(train: Examples, most: int | None) -> list[NDArray[np.intp]]:
    """List the own rows of each class that has more than `most` of them."""
    is_own = True if train.is_own is None else train.is_own
    classes = (np.flatnonzero((train.truth == n) & is_own) for n in range(len(train.labels)))
    return [rows for rows in classes if most and len(rows) > most]
