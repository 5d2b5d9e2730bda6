"""Measuring a bundle on a user's labelled pairs."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from parasure.common.console import progress
from parasure.common.errors import CalibrationWarning
from parasure.common.labels import Examples
from parasure.conformal.predictors import for_one_model, prediction_sets
from parasure.conformal.significance import Significance, by_label
from parasure.corpus.splits.keys import sentence_groups
from parasure.evaluation.classification import classification_report
from parasure.runtime.bundle import Bundle
from parasure.scoring.results import warn_of_small_classes
from parasure.text.traits import traits

_BOOTSTRAPS = 2000


def measure(bundle: Bundle, rows: Examples, significance: Significance) -> dict[str, Any]:
    """docs/formats.md lists the keys."""
    labels, record = bundle.manifest.labels, bundle.record
    levels, truth = by_label(significance, labels), rows.truth_among(labels)
    warn_of_small_classes(bundle, significance)
    with progress("Scoring", len(truth), delay=2) as bar:
        outputs = bundle.model.run(rows.pairs, bar.update)
    _warn_of_calibration_rows(bundle, rows)
    sets = prediction_sets(bundle.p_values_of(outputs), levels)
    missed, sizes = ~sets[np.arange(len(truth)), truth], sets.sum(axis=1)
    groups = np.unique(sentence_groups(rows.pairs), return_inverse=True)[1]
    predicted = outputs.logits.argmax(axis=1)
    report = classification_report(truth, predicted, groups, labels, bootstraps=_BOOTSTRAPS, seed=0)

    by_class = for_one_model(record.predictor) == "mondrian"
    classes = {}
    for number in np.unique(truth).tolist():
        own, label, level = truth == number, labels[number], float(levels[number])
        limit = noise_limit(level, record.rows[label], int(own.sum()), len(labels))
        classes[label] = {
            **_errors(missed[own], sizes[own]),
            "significance": level,
            "noise_limit": limit if by_class else None,
        }
    limit = noise_limit(float(levels.max()), sum(record.rows.values()), len(truth), 1)
    return {
        **report,
        **_errors(missed, sizes),
        "noise_limit": None if by_class else limit,
        "set_sizes": np.bincount(sizes, minlength=len(labels) + 1).tolist(),
        "classes": classes,
        "backend": bundle.backend,
        "predictor": record.predictor,
    }


def noise_limit(significance: float, calibration_rows: int, rows: int, classes: int) -> float:
    """The error that a valid predictor exceeds in any of `classes` in one of 20 trials at most.

    Both the calibration rows and these rows are random, so misses are beta-binomial.
    """
    weight = calibration_rows + 1
    misses = stats.betabinom(rows, significance * weight, (1 - significance) * weight)
    return float((misses.pmf(np.arange(rows + 1)).cumsum() >= 1 - 0.05 / classes).argmax() / rows)


def _errors(missed: NDArray[np.bool_], sizes: NDArray[np.int64]) -> dict[str, Any]:
    interval = stats.binomtest(int(missed.sum()), len(missed)).proportion_ci()
    return {
        "rows": len(missed),
        "error": float(missed.mean()),
        "error_interval": {"low": float(interval.low), "high": float(interval.high)},
        "set_size": float(sizes.mean()),
    }


def _warn_of_calibration_rows(bundle: Bundle, rows: Examples) -> None:
    """A pair is known by its traits, since a bundle need not hold any text."""
    known = {row.tobytes() for row in bundle.stored.traits}
    shared = sum(row.tobytes() in known for row in traits(rows.pairs))
    if shared > 0.02 * len(rows.pairs):
        message = (
            f"{shared:,} of these {len(rows.pairs):,} pairs look like the bundle's own calibration "
            "rows, on which its error is right by construction. Evaluate on other rows."
        )
        warnings.warn(message, CalibrationWarning, stacklevel=3)
