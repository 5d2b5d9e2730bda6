"""Measuring a bundle on a user's labelled pairs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from parasure.common.calls import warn
from parasure.common.console import progress
from parasure.common.errors import CalibrationWarning
from parasure.common.labels import Examples
from parasure.conformal.predictors import for_one_model, prediction_sets
from parasure.conformal.significance import Significance, by_label
from parasure.corpus.splits.keys import sentence_groups
from parasure.evaluation.classification import classification_report
from parasure.runtime.bundle import Bundle
from parasure.scoring.passages.routing import model_outputs
from parasure.scoring.results import warn_of_small_classes
from parasure.text.traits import traits


def measure(bundle: Bundle, rows: Examples, significance: Significance) -> dict[str, Any]:
    """Measure accuracy, error rates and set sizes. docs/formats.md lists the result's keys."""
    labels = bundle.manifest.labels
    record = bundle.record
    levels = by_label(significance, labels)
    truth = rows.truth_among(labels)
    with progress("Scoring", len(truth), delay=2) as bar:
        outputs = model_outputs(bundle.model, rows.pairs, bar.update)
    assert outputs.is_passage is not None
    for kind in np.unique(outputs.is_passage).tolist():
        warn_of_small_classes(bundle, significance, passages=kind)
    passages = bool(outputs.is_passage.mean() > 0.5)
    _warn_of_calibration_rows(bundle, rows)
    sets = prediction_sets(bundle.p_values_of(outputs), levels)
    missed = ~sets[np.arange(len(truth)), truth]
    sizes = sets.sum(axis=1)
    groups = np.unique(sentence_groups(rows.pairs), return_inverse=True)[1]
    predicted = outputs.logits.argmax(axis=1)
    report = classification_report(truth, predicted, groups, labels)

    is_mondrian = for_one_model(record.predictor) == "mondrian"
    classes = {}
    for number in np.unique(truth).tolist():
        in_class = truth == number
        label, level = labels[number], float(levels[number])
        calibrated = record.rows_for(label, passages)
        limit = noise_limit(level, calibrated, int(in_class.sum()), len(labels))
        classes[label] = {
            **_errors(missed[in_class], sizes[in_class]),
            "significance": level,
            "noise_limit": limit if is_mondrian else None,
        }
    calibrated = sum((record.passages if passages else record.rows).values())
    limit = noise_limit(float(levels.max()), calibrated, len(truth), 1)
    return {
        **report,
        **_errors(missed, sizes),
        "noise_limit": None if is_mondrian else limit,
        "set_sizes": np.bincount(sizes, minlength=len(labels) + 1).tolist(),
        "classes": classes,
        "model": bundle.name,
        "backend": bundle.backend,
        "predictor": record.predictor,
    }


def noise_limit(significance: float, calibration_rows: int, rows: int, classes: int) -> float:
    """Return the error rate that a valid predictor exceeds in at most one of 20 trials.

    The limit holds for all `classes` together. Both the calibration rows and the measured `rows`
    are random, so the number of misses is beta-binomial.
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
    """Warn of calibration rows, recognised by their traits since a bundle may hold no text."""
    known = {row.tobytes() for row in bundle.stored.traits}
    shared = sum(row.tobytes() in known for row in traits(rows.pairs))
    if shared > 0.02 * len(rows.pairs):
        message = (
            f"{shared:,} of these {len(rows.pairs):,} pairs look like the bundle's own calibration "
            "rows, which meet the error rate by construction. Evaluate on other rows."
        )
        warn(message, CalibrationWarning)
