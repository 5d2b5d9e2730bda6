"""From logits to nonconformity scores, and to temperature-scaled probabilities."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Measure = Literal["logit", "softmax"]


_LOWEST, _HIGHEST = 0.05, 20.0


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


def probabilities(logits: Floats, temperature: float) -> Floats:
    scaled = logits / temperature
    shares: Floats = np.exp(scaled - np.logaddexp.reduce(scaled, axis=1, keepdims=True))
    return shares


def fit_temperature(logits: Floats, truth: Integers) -> float:
    """The temperature with the lowest log loss on these rows, which must not be training rows."""
    from scipy.optimize import minimize_scalar  # slow to import, and scoring doesn't need it

    def log_loss(log_temperature: float) -> float:
        scaled = logits / np.exp(log_temperature)
        own = scaled[np.arange(len(truth)), truth]
        return float(np.mean(np.logaddexp.reduce(scaled, axis=1) - own))

    best = minimize_scalar(log_loss, bounds=np.log([_LOWEST, _HIGHEST]), method="bounded")
    return float(np.exp(best.x))
