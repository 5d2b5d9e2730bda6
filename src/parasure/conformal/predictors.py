"""Conformal p-values, and the sets and predictions that follow from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from parasure.conformal.measures import Floats, Integers
from parasure.conformal.significance import check_significance as check_significance
from parasure.conformal.significance import rows_needed as rows_needed

Predictor = Literal["inductive", "mondrian"]
CrossPredictor = Literal["cross", "mondrian_cross"]
AnyPredictor = Literal[Predictor, CrossPredictor]


def is_cross(predictor: AnyPredictor) -> bool:
    return predictor in ("cross", "mondrian_cross")


def for_one_model(predictor: AnyPredictor) -> Predictor:
    """What a cross-conformal predictor does with each fold."""
    return "mondrian" if predictor in ("mondrian", "mondrian_cross") else "inductive"


@dataclass(frozen=True)
class Calibration:
    """For each label, the sorted calibration scores that a new row's score is ranked among."""

    references: tuple[Floats, ...]

    @classmethod
    def fit(cls, scores: Floats, truth: Integers, predictor: AnyPredictor) -> Self:
        """`scores` has a row for each calibration row and a column for each label."""
        own = scores[np.arange(len(truth)), truth]
        labels = range(scores.shape[1])
        if for_one_model(predictor) == "mondrian":
            return cls(tuple(np.sort(own[truth == label]) for label in labels))
        return cls((np.sort(own),) * len(labels))

    def p_values(self, scores: Floats, draws: Floats | None = None) -> Floats:
        """(Reference scores at least as high, plus 1) / (reference scores, plus 1).

        If the calibration rows and a new row are exchangeable, its true label's p-value is at
        most `e` with probability at most `e`. Mondrian calibration gives that within each class,
        and assumes exchangeability only within each class. A label without references gets 1.

        `draws`, one for each row and uniform from 0 to 1, smooth the p-values: only that share of
        the equal scores and of the 1 counts. The probability is then exactly `e`.
        """
        p_values = np.empty(scores.shape)
        for label, reference in enumerate(self.references):
            own = scores[:, label]
            counted = len(reference) + 1 - np.searchsorted(reference, own, side="left")
            if draws is not None and len(reference):
                above = len(reference) - np.searchsorted(reference, own, side="right")
                counted = above + draws * (counted - above)
            # One division of two integers: 2 / 20 is then exactly the float that 0.1 is.
            p_values[:, label] = counted / (len(reference) + 1)
        return p_values

    def lowest_p_values(self) -> Floats:
        """What each label gets, unsmoothed, when it fits a row worst."""
        return np.array([1 / (len(reference) + 1) for reference in self.references])


@dataclass(frozen=True)
class CrossCalibration:
    """A calibration for each of K models, on the fold that the model didn't train on."""

    folds: tuple[Calibration, ...]

    @classmethod
    def fit(
        cls, scores: Sequence[Floats], truth: Sequence[Integers], predictor: AnyPredictor
    ) -> Self:
        """Each model's scores of its own fold, and that fold's labels."""
        folds = zip(scores, truth, strict=True)
        return cls(tuple(Calibration.fit(*fold, predictor) for fold in folds))

    def p_values(self, scores: Floats, draws: Floats | None = None) -> Floats:
        """The mean of the K p-values. `scores` is rows by models by labels.

        If the training rows and a new row are exchangeable, its true label's p-value is at most
        `e` with probability at most `2e` (Vovk and Wang, 2020). It is usually near or under `e`,
        but nothing guarantees that.
        """
        each = (fold.p_values(scores[:, k], draws) for k, fold in enumerate(self.folds))
        return self._mean(sum(each, np.zeros(scores[:, 0].shape)))

    def lowest_p_values(self) -> Floats:
        return self._mean(np.sum([fold.lowest_p_values() for fold in self.folds], axis=0))

    def _mean(self, total: Floats) -> Floats:
        # Rounded, so that three p-values of 0.1 have the mean 0.1.
        return np.round(total / len(self.folds), 14)


def prediction_sets(p_values: Floats, significance: float | Floats) -> NDArray[np.bool_]:
    """Which labels are in each row's set. `significance` may have a value for each label.

    Over calibration sets and new rows drawn alike, a share of at most `significance` of the sets
    misses the true label. That promises nothing about any one row. A label's own significance
    bounds its error only with Mondrian calibration.
    """
    for level in np.atleast_1d(significance).tolist():
        check_significance(level)
    return p_values > significance


def forced_predictions(p_values: Floats, tie_breaker: Floats) -> Integers:
    """The label with the largest p-value; among equals, the one with the largest tie-breaker."""
    largest = p_values == p_values.max(axis=1, keepdims=True)
    forced: Integers = np.where(largest, tie_breaker, -np.inf).argmax(axis=1)
    return forced
