"""Inductive and Mondrian conformal p-values, and the sets and predictions that follow from them."""

import math
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from parasure.common.errors import ParameterError
from parasure.conformal.measures import Floats, Integers

Predictor = Literal["inductive", "mondrian"]


@dataclass(frozen=True)
class Calibration:
    """For each label, the sorted calibration scores that a new row's score is ranked among."""

    references: tuple[Floats, ...]

    @classmethod
    def fit(cls, scores: Floats, truth: Integers, predictor: Predictor) -> Self:
        """`scores` has a row for each calibration row and a column for each label."""
        own = scores[np.arange(len(truth)), truth]
        labels = range(scores.shape[1])
        if predictor == "mondrian":
            return cls(tuple(np.sort(own[truth == label]) for label in labels))
        return cls((np.sort(own),) * len(labels))

    def p_values(self, scores: Floats) -> Floats:
        """(Reference scores at least as high, plus 1) / (reference scores, plus 1).

        If the calibration rows and a new row are exchangeable, its true label's p-value is at
        most `e` with probability at most `e`. Mondrian calibration gives that within each class,
        and assumes exchangeability only within each class. A label without references gets 1.
        """
        p_values = np.empty(scores.shape)
        for label, reference in enumerate(self.references):
            as_high = len(reference) - np.searchsorted(reference, scores[:, label], side="left")
            # One division of two integers: 2 / 20 is then exactly the float that 0.1 is.
            p_values[:, label] = (as_high + 1) / (len(reference) + 1)
        return p_values


def prediction_sets(p_values: Floats, significance: float) -> NDArray[np.bool_]:
    """Which labels are in each row's set.

    Over calibration sets and new rows drawn alike, a share of at most `significance` of the sets
    misses the true label. That promises nothing about any one row.
    """
    check_significance(significance)
    return p_values > significance


def forced_predictions(p_values: Floats, tie_breaker: Floats) -> Integers:
    """The label with the largest p-value; among equals, the one with the largest tie-breaker."""
    largest = p_values == p_values.max(axis=1, keepdims=True)
    forced: Integers = np.where(largest, tie_breaker, -np.inf).argmax(axis=1)
    return forced


def rows_needed(significance: float) -> int:
    """The fewest calibration rows with which a label can ever be left out of a set."""
    check_significance(significance)
    estimate = max(1, math.floor(1 / significance) - 1)
    return estimate if 1 / (estimate + 1) <= significance else estimate + 1


def check_significance(significance: float) -> None:
    if not 0 < significance < 1 or math.isinf(1 / significance):
        raise ParameterError(
            f"The significance is {significance}, but it must be between 0 and 1. "
            "For an error rate of 10%, give 0.1."
        )
