"""Accuracy and F1, with bootstrap intervals.

Everything follows from a confusion matrix, so a resample costs one weighted sum.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from parasure.conformal.measures import Floats, Integers

_BOOTSTRAPS = 2000


def macro_f1(truth: Integers, predicted: Integers, classes: int) -> float:
    """Return the mean F1 of the labels that occur in `truth`."""
    return float(_f1(_confusion_matrix(truth, predicted, classes))[np.unique(truth)].mean())


def classification_report(
    truth: Integers,
    predicted: Integers,
    groups: Integers,
    labels: Sequence[str],
    *,
    bootstraps: int = _BOOTSTRAPS,
    seed: int = 0,
    left_out: str | None = None,
) -> dict[str, Any]:
    """Report accuracy and F1 with 95% intervals, beside the majority baseline.

    F1 covers the labels that occur in `truth`, except `left_out`. The intervals resample whole
    groups, since pairs that share a sentence are not independent.
    """
    scored = [number for number in np.unique(truth) if labels[number] != left_out]
    confusion, resamples = _resample(truth, predicted, groups, len(labels), bootstraps, seed)
    f1 = _f1(confusion)
    resampled_f1 = np.ma.masked_invalid(_f1(resamples))
    commonest = np.full_like(truth, np.bincount(truth).argmax())
    baseline = _confusion_matrix(truth, commonest, len(labels))
    return {
        "rows": len(truth),
        "accuracy": float(_accuracy(confusion)),
        "macro_f1": float(f1[scored].mean()),
        "f1": {labels[number]: float(f1[number]) for number in scored},
        "intervals": {
            "accuracy": _interval(_accuracy(resamples)),
            "macro_f1": _interval(resampled_f1[:, scored].mean(axis=1)),
            "f1": {labels[number]: _interval(resampled_f1[:, number]) for number in scored},
        },
        "majority_baseline": {
            "accuracy": float(_accuracy(baseline)),
            "macro_f1": float(_f1(baseline)[scored].mean()),
        },
        "predicts_one_label": len(np.unique(predicted)) == 1,
    }


@dataclass(frozen=True)
class PairedDifference:
    """The difference of a metric between two models, with its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:+.3f} (95% interval {self.low:+.3f} to {self.high:+.3f})"


def paired_difference(
    truth: Integers,
    first: Integers,
    second: Integers,
    groups: Any,
    classes: int,
    left_out: int | None = None,
) -> dict[str, PairedDifference]:
    """Return the second predictions' `accuracy` and `macro_f1` minus the first's.

    Both get the same resamples of whole groups, so what is hard for both cancels out.
    """
    scored = [number for number in np.unique(truth) if number != left_out]

    def figures(predicted: Integers) -> dict[str, Any]:
        """Compute each metric on the rows themselves, followed by each resample."""
        confusion, resamples = _resample(truth, predicted, groups, classes, _BOOTSTRAPS, seed=0)
        matrices = np.concatenate([confusion[None], resamples])
        # A label is left out of a resample that doesn't have it, for both models alike.
        f1 = np.ma.masked_where(matrices.sum(axis=-1) == 0, _f1(matrices))
        return {"accuracy": _accuracy(matrices), "macro_f1": f1[:, scored].mean(axis=1)}

    before, after = figures(first), figures(second)
    changes = {name: after[name] - before[name] for name in before}
    return {
        name: PairedDifference(float(values[0]), **_interval(values[1:]))
        for name, values in changes.items()
    }


def _confusion_matrix(truth: Integers, predicted: Integers, classes: int) -> Integers:
    """Count the rows, with a row for each true label and a column for each prediction."""
    return np.bincount(truth * classes + predicted, minlength=classes**2).reshape(classes, classes)


def _resample(
    truth: Integers, predicted: Integers, groups: Any, classes: int, bootstraps: int, seed: int
) -> tuple[Floats, Floats]:
    """Return the confusion matrix, and one for each bootstrap resample of the groups."""
    _, group = np.unique(groups, return_inverse=True)
    count = group.max() + 1
    by_group = np.zeros((count, classes, classes))
    np.add.at(by_group, (group, truth, predicted), 1)
    generator = np.random.default_rng(seed)
    chances = np.full(count, 1 / count)
    times_drawn = (generator.multinomial(count, chances) for _ in range(bootstraps))
    resamples = np.array([np.tensordot(times, by_group, axes=1) for times in times_drawn])
    return by_group.sum(axis=0), resamples


def _accuracy(confusion: Any) -> Floats:
    accuracy: Floats = np.trace(confusion, axis1=-2, axis2=-1) / confusion.sum(axis=(-2, -1))
    return accuracy


def _f1(confusion: Any) -> Floats:
    """Return each label's F1, which is NaN if the label neither occurs nor is predicted."""
    right = np.diagonal(confusion, axis1=-2, axis2=-1)
    with np.errstate(invalid="ignore"):
        f1: Floats = 2 * right / (confusion.sum(axis=-1) + confusion.sum(axis=-2))
    return f1


def _interval(values: Any) -> dict[str, float]:
    known = np.ma.compressed(values)
    low, high = np.quantile(known, [0.025, 0.975]) if len(known) else (0.0, 1.0)
    return {"low": float(low), "high": float(high)}
