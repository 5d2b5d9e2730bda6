"""Nonconformity measures: how badly each label fits a row, given the row's logits."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Measure = Literal["logit", "softmax"]


def logit_scores(logits: Floats) -> Floats:
    return -np.asarray(logits, dtype=np.float64)


def softmax_scores(logits: Floats) -> Floats:
    """The log-odds against each label.

    They rank rows exactly as `1 - softmax` does, but confident rows don't all round to 0 and tie.
    """
    logits = np.asarray(logits, dtype=np.float64)
    others = [
        np.logaddexp.reduce(np.delete(logits, label, axis=-1), axis=-1)
        for label in range(logits.shape[-1])
    ]
    scores: Floats = np.stack(others, axis=-1) - logits
    return scores


MEASURES: dict[Measure, Callable[[Floats], Floats]] = {
    "logit": logit_scores,
    "softmax": softmax_scores,
}
