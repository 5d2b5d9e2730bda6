"""Conformal p-values, and the sets and predictions that follow from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from parasure.conformal.measures import Floats, Integers
from parasure.conformal.significance import check_significance

Predictor = Literal["inductive", "mondrian"]
CrossPredictor = Literal["cross", "mondrian_cross"]
AnyPredictor = Literal[Predictor, CrossPredictor]


def is_cross(predictor: AnyPredictor) -> bool:
    """Return whether the predictor is cross-conformal, and so has a model for each fold."""
    return predictor in ("cross", "mondrian_cross")


def for_one_model(predictor: AnyPredictor) -> Predictor:
    """Return how each model is calibrated. A cross-conformal predictor does that for each fold."""
    return "mondrian" if predictor in ("mondrian", "mondrian_cross") else "inductive"


@dataclass(frozen=True)
class Calibration:
    """One model's calibration: for each label, the sorted scores that new rows are ranked among."""

    references: tuple[Floats, ...]

    @classmethod
    def fit(cls, scores: Floats, truth: Integers, predictor: AnyPredictor) -> Self:
        """Calibrate on the nonconformity scores (rows by labels) of rows with known labels.

        The guarantee of `p_values` assumes that these rows were not used to train or choose the
        model.
        """
        true_scores = scores[np.arange(len(truth)), truth]
        labels = range(scores.shape[1])
        if for_one_model(predictor) == "mondrian":
            return cls(tuple(np.sort(true_scores[truth == label]) for label in labels))
        return cls((np.sort(true_scores),) * len(labels))

    def p_values(self, scores: Floats, draws: Floats | None = None) -> Floats:
        """Return a p-value for each of these nonconformity scores (rows by labels).

        It is (reference scores at least as high + 1) / (reference scores + 1).

        If the calibration rows and a new row are exchangeable, its true label's p-value is at
        most `e` with probability at most `e`. Mondrian calibration gives that within each class,
        and assumes exchangeability only within each class. A label without references gets 1.

        `draws`, one for each row and uniform from 0 to 1, smooth the p-values: only that share of
        the equal scores and of the 1 counts. The probability is then exactly `e`.
        """
        p_values = np.empty(scores.shape)
        for label, reference in enumerate(self.references):
            column = scores[:, label]
            counted = len(reference) + 1 - np.searchsorted(reference, column, side="left")
            if draws is not None and len(reference):
                above = len(reference) - np.searchsorted(reference, column, side="right")
                counted = above + draws * (counted - above)
            # One division of two integers: 2 / 20 is then exactly the float that 0.1 is.
            p_values[:, label] = counted / (len(reference) + 1)
        return p_values

    def lowest_p_values(self) -> Floats:
        """Return the lowest p-value that each label can get without smoothing."""
        return np.array([1 / (len(reference) + 1) for reference in self.references])


@dataclass(frozen=True)
class CrossCalibration:
    """A calibration for each of K models, on the fold that the model didn't train on."""

    folds: tuple[Calibration, ...]

    @classmethod
    def fit(
        cls, scores: Sequence[Floats], truth: Sequence[Integers], predictor: AnyPredictor
    ) -> Self:
        """Calibrate each model on its scores for its held-out fold, and that fold's labels."""
        folds = zip(scores, truth, strict=True)
        return cls(tuple(Calibration.fit(*fold, predictor) for fold in folds))

    def p_values(self, scores: Floats, draws: Floats | None = None) -> Floats:
        """Return the mean of the K models' p-values. `scores` is rows by models by labels.

        If the training rows and a new row are exchangeable, its true label's p-value is at most
        `e` with probability at most `2e` (Vovk and Wang, 2020). It is usually near or under `e`,
        but nothing guarantees that.
        """
        by_fold = (fold.p_values(scores[:, k], draws) for k, fold in enumerate(self.folds))
        return self._mean(sum(by_fold, np.zeros(scores[:, 0].shape)))

    def lowest_p_values(self) -> Floats:
        """Return the lowest mean p-value that each label can get without smoothing."""
        return self._mean(np.sum([fold.lowest_p_values() for fold in self.folds], axis=0))

    def _mean(self, total: Floats) -> Floats:
        # Rounded, so that three p-values of 0.1 have the mean 0.1.
        return np.round(total / len(self.folds), 14)


def prediction_sets(p_values: Floats, significance: float | Floats) -> NDArray[np.bool_]:
    """Return which labels are in each row's set. `significance` may have a value for each label.

    If the calibration rows and the new rows are exchangeable, then on average over both, a share of
    at most `significance` of the sets misses the true label. That promises nothing about any one
    row. A label's own significance bounds its error only with Mondrian calibration.
    """
    for level in np.atleast_1d(significance).tolist():
        check_significance(level)
    return p_values > significance


def forced_predictions(p_values: Floats, tie_breaker: Floats) -> Integers:
    """Return each row's label with the largest p-value, or among equals the largest tie-breaker.

    Unlike a prediction set, a single label has no guaranteed error rate.
    """
    largest = p_values == p_values.max(axis=1, keepdims=True)
    forced: Integers = np.where(largest, tie_breaker, -np.inf).argmax(axis=1)
    return forced
