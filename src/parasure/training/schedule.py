"""The rows and order of batches, and the weight of each class."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from parasure.common.examples import Examples

# Sorting within windows wastes little on padding, and batches still differ between epochs.
_BATCHES_A_WINDOW = 20


def shuffled_batches(
    lengths: Sequence[int], size: int, generator: np.random.Generator
) -> list[list[int]]:
    """One epoch: every row once, in batches of similar length, in random order."""
    order = generator.permutation(len(lengths)).tolist()
    window = size * _BATCHES_A_WINDOW
    batches: list[list[int]] = []
    for start in range(0, len(order), window):
        rows = sorted(order[start : start + window], key=lambda row: lengths[row])
        batches += [rows[first : first + size] for first in range(0, len(rows), size)]
    return [batches[number] for number in generator.permutation(len(batches))]


def finishing_rows(train: Examples, others: int, seed: int) -> list[int]:
    """The corpus's own rows, and at most `others` of the rest, so that those aren't forgotten."""
    is_own = np.ones(len(train.pairs), dtype=bool) if train.is_own is None else train.is_own
    rest = np.random.default_rng(seed).permutation(np.flatnonzero(~is_own))[:others]
    return sorted([*np.flatnonzero(is_own).tolist(), *rest.tolist()])


def class_weights(truth: NDArray[np.int64], classes: int, power: float) -> NDArray[np.float64]:
    """One over each class's count to the `power`, scaled so that the average row weighs 1."""
    weights = np.maximum(np.bincount(truth, minlength=classes), 1.0) ** -power
    scaled: NDArray[np.float64] = weights / weights[truth].mean()
    return scaled
