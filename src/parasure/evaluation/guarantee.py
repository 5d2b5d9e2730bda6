"""Whether a conformal predictor keeps its error rate, and how small its sets are."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from parasure.conformal import criteria
from parasure.conformal.measures import MEASURES, Floats, Integers, Measure
from parasure.conformal.predictors import AnyPredictor, Calibration, forced_predictions, is_cross
from parasure.evaluation.classification import macro_f1
from parasure.evaluation.settings import EvaluationSettings
from parasure.runtime.calibration import CalibrationFile

CURVE = [percent / 100 for percent in range(1, 51)]

STANDARD_ERRORS = 3


@dataclass(frozen=True)
class HeldOutLogits:
    """The calibration rows and the test rows together."""

    labels: Sequence[str]
    logits: Floats
    truth: Integers
    groups: Integers
    is_test: np.ndarray[Any, np.dtype[np.bool_]]
    draws: Floats | None = None  # for smoothed p-values
    # For cross-conformal predictors: each fold model's logits, and those of its own fold.
    by_fold: Floats | None = None
    stored: CalibrationFile | None = None


def assess(
    rows: HeldOutLogits,
    predictor: AnyPredictor,
    measure: Measure,
    settings: EvaluationSettings,
    curve: Sequence[float] = (),
) -> tuple[dict[str, Any], pl.DataFrame]:
    """The figures at the chosen significance, and the curves over it and `curve`."""
    test, significances = rows.is_test, sorted({*curve, settings.significance})
    if is_cross(predictor):
        assert rows.stored
        assert rows.by_fold is not None
        scores = MEASURES[measure](rows.by_fold)
        of_all = rows.stored.fit(predictor, measure).p_values(scores, rows.draws)
        # The folds can't be redrawn without training. Any of these rows may be drawn as a test row.
        redrawn = criteria.validity(of_all, rows.truth, significances)
    else:
        scores = MEASURES[measure](rows.logits)
        calibration = Calibration.fit(scores[~test], rows.truth[~test], predictor)
        of_all = calibration.p_values(scores, rows.draws)
        redrawn = criteria.redrawn_validity(
            scores,
            rows.truth,
            rows.groups,
            calibration_groups=min(len(np.unique(rows.groups[~test])), rows.groups.max()),
            predictor=predictor,
            significances=significances,
            redraws=settings.redraws,
            seed=settings.seed,
            smoothing=rows.draws,
        )
    p_values, truth = of_all[test], rows.truth[test]
    on_test = criteria.validity(p_values, truth, significances)
    chosen = significances.index(settings.significance)
    forced = forced_predictions(p_values, rows.logits[test])
    figures = {
        "forced_macro_f1": macro_f1(truth, forced, len(rows.labels)),
        "S": criteria.mean_p_value(p_values),
        "OF": criteria.observed_fuzziness(p_values, truth),
        "test": _at(on_test, chosen, rows.labels),
        "redraws": _at(redrawn, chosen, rows.labels),
    }
    curves = {
        "significance": significances,
        **_curves("test", on_test, rows.labels),
        **_curves("redraws", redrawn, rows.labels),
    }
    return figures, pl.DataFrame(curves).fill_nan(None)


def _at(validity: criteria.Validity, position: int, labels: Sequence[str]) -> dict[str, Any]:
    errors = zip(labels, validity.class_errors[:, position].tolist(), strict=True)
    return {
        "error": float(validity.error[position]),
        "class_error": {label: error for label, error in errors if not math.isnan(error)},
        "N": float(validity.set_size[position]),
    }


def _curves(prefix: str, validity: criteria.Validity, labels: Sequence[str]) -> dict[str, Floats]:
    by_class = zip(labels, validity.class_errors, strict=True)
    return {
        f"{prefix}_error": validity.error,
        **{f"{prefix}_{label}": errors for label, errors in by_class},
        f"{prefix}_set_size": validity.set_size,
    }


def coverage_alarms(
    conformal: Mapping[str, Any], calibration: Mapping[str, int], actual: pl.Series
) -> list[str]:
    """`conformal` is that part of the metrics, and `actual` has the test rows' labels.

    Both the calibration rows and the test rows are samples, so both add to the tolerance.
    """
    predictor, test = conformal["predictor"], conformal["test"]
    bound = min(1.0, conformal["significance"] * (2 if is_cross(predictor) else 1))
    parts = [("all rows", test["error"], sum(calibration.values()), len(actual))]
    if "mondrian" in predictor:
        errors = test["class_error"].items()
        parts = [(n, error, calibration[n], int((actual == n).sum())) for n, error in errors]
    alarms = []
    for name, error, calibrated, tested in parts:
        if calibrated and tested:
            variance = bound * (1 - bound) * (1 / calibrated + 1 / tested)
            if error > bound + (tolerance := STANDARD_ERRORS * math.sqrt(variance)):
                alarms.append(
                    f"The test error of {name} is {error:.3f}, above {bound:g} by more than the "
                    f"tolerance of {tolerance:.3f} ({STANDARD_ERRORS} standard errors)."
                )
    return alarms
