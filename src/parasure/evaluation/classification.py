"""Accuracy and F1, with bootstrap intervals.

Everything follows from a confusion matrix, so a resample costs one weighted sum.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from parasure.conformal.measures import Floats, Integers

BOOTSTRAPS = 2000


def confusion_matrix(truth: Integers, predicted: Integers, classes: int) -> Integers:
    """True labels by predicted labels."""
    return np.bincount(truth * classes + predicted, minlength=classes**2).reshape(classes, classes)


def macro_f1(truth: Integers, predicted: Integers, classes: int) -> float:
    """The mean F1 of the labels that occur in `truth`."""
    return float(f1_of(confusion_matrix(truth, predicted, classes))[np.unique(truth)].mean())


def classification_report(
    truth: Integers,
    predicted: Integers,
    groups: Integers,
    labels: Sequence[str],
    *,
    bootstraps: int,
    seed: int,
    left_out: str | None = None,
) -> dict[str, Any]:
    """F1 is for the labels that occur in `truth`, but for `left_out`.

    The 95% intervals resample whole groups, since pairs that share a sentence are not independent.
    """
    scored = [number for number in np.unique(truth) if labels[number] != left_out]
    whole, drawn = resampled(truth, predicted, groups, len(labels), bootstraps, seed)
    f1, resampled_f1 = f1_of(whole), np.ma.masked_invalid(f1_of(drawn))
    commonest = np.full_like(truth, np.bincount(truth).argmax())
    baseline = confusion_matrix(truth, commonest, len(labels))
    return {
        "rows": len(truth),
        "accuracy": float(accuracy_of(whole)),
        "macro_f1": float(f1[scored].mean()),
        "f1": {labels[number]: float(f1[number]) for number in scored},
        "intervals": {
            "accuracy": interval_of(accuracy_of(drawn)),
            "macro_f1": interval_of(resampled_f1[:, scored].mean(axis=1)),
            "f1": {labels[number]: interval_of(resampled_f1[:, number]) for number in scored},
        },
        "majority_baseline": {
            "accuracy": float(accuracy_of(baseline)),
            "macro_f1": float(f1_of(baseline)[scored].mean()),
        },
        "predicts_one_label": len(np.unique(predicted)) == 1,
    }


def resampled(
    truth: Integers, predicted: Integers, groups: Any, classes: int, bootstraps: int, seed: int
) -> tuple[Floats, Floats]:
    """The confusion matrix, and that of each resample. The groups and the seed fix those."""
    _, group = np.unique(groups, return_inverse=True)
    count = group.max() + 1
    by_group = np.zeros((count, classes, classes))
    np.add.at(by_group, (group, truth, predicted), 1)
    generator, chances = np.random.default_rng(seed), np.full(count, 1 / count)
    times_drawn = (generator.multinomial(count, chances) for _ in range(bootstraps))
    drawn = np.array([np.tensordot(times, by_group, axes=1) for times in times_drawn])
    return by_group.sum(axis=0), drawn


def accuracy_of(confusion: Any) -> Floats:
    accuracy: Floats = np.trace(confusion, axis1=-2, axis2=-1) / confusion.sum(axis=(-2, -1))
    return accuracy


def f1_of(confusion: Any) -> Floats:
    """NaN for a label that neither occurs nor is predicted."""
    right = np.diagonal(confusion, axis1=-2, axis2=-1)
    with np.errstate(invalid="ignore"):
        f1: Floats = 2 * right / (confusion.sum(axis=-1) + confusion.sum(axis=-2))
    return f1


def interval_of(values: Any) -> dict[str, float]:
    known = np.ma.compressed(values)
    low, high = np.quantile(known, [0.025, 0.975]) if len(known) else (0.0, 1.0)
    return {"low": float(low), "high": float(high)}


@dataclass(frozen=True)
class PairedDifference:
    """With its 95% interval."""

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
    """Of `accuracy` and `macro_f1`: the second predictions' less the first's.

    Both get the same resamples of whole groups, so what is hard for both cancels out.
    """
    scored = [number for number in np.unique(truth) if number != left_out]

    def figures(predicted: Integers) -> dict[str, Any]:
        """The rows' own, and then each resample's."""
        whole, drawn = resampled(truth, predicted, groups, classes, BOOTSTRAPS, seed=0)
        every = np.concatenate([whole[None], drawn])
        # A label is left out of a resample that doesn't have it, for both models alike.
        f1 = np.ma.masked_where(every.sum(axis=-1) == 0, f1_of(every))
        return {"accuracy": accuracy_of(every), "macro_f1": f1[:, scored].mean(axis=1)}

    before, after = figures(first), figures(second)
    changes = {name: after[name] - before[name] for name in before}
    return {
        name: PairedDifference(float(own[0]), **interval_of(own[1:]))
        for name, own in changes.items()
    }
