"""From logits to nonconformity scores, and to temperature-scaled probabilities."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Measure = Literal["logit", "softmax"]

_TEMPERATURE_RANGE = (0.05, 20.0)


def logit_scores(logits: Floats) -> Floats:
    """Return each label's negated logit as its nonconformity score."""
    return -np.asarray(logits, dtype=np.float64)


def softmax_scores(logits: Floats) -> Floats:
    """Return the log-odds against each label as its nonconformity score.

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
    """Return the softmax of the logits at this temperature. It carries no conformal guarantee."""
    scaled = logits / temperature
    shares: Floats = np.exp(scaled - np.logaddexp.reduce(scaled, axis=1, keepdims=True))
    return shares


def fit_temperature(logits: Floats, truth: Integers) -> float:
    """Return the temperature with the lowest log loss on rows that the model didn't train on."""
    from scipy.optimize import minimize_scalar  # slow to import, and scoring doesn't need it

    def log_loss(log_temperature: float) -> float:
        scaled = logits / np.exp(log_temperature)
        true_logits = scaled[np.arange(len(truth)), truth]
        return float(np.mean(np.logaddexp.reduce(scaled, axis=1) - true_logits))

    best = minimize_scalar(log_loss, bounds=np.log(_TEMPERATURE_RANGE), method="bounded")
    return float(np.exp(best.x))
