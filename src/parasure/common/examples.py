"""Labelled pairs, as training and calibration take them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Examples:
    pairs: list[tuple[str, str]]
    truth: NDArray[np.int64]  # positions in `labels`
    labels: tuple[str, ...]
    is_own: NDArray[np.bool_] | None = None  # which rows are the corpus's, if some may not be

    def truth_among(self, labels: tuple[str, ...]) -> NDArray[np.int64]:
        """The same labels, numbered as a model with these outputs numbers them."""
        return np.array([labels.index(label) for label in self.labels], dtype=np.int64)[self.truth]
