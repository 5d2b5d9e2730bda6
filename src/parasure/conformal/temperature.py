"""Temperature scaling (Guo et al., 2017). Its probabilities carry no guarantee."""

import numpy as np

from parasure.conformal.measures import Floats, Integers

_LOWEST, _HIGHEST = 0.05, 20.0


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
