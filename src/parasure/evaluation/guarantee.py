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

CURVE = [percent / 100 for percent in range(1, 51)]  # the significances in the plots
_STANDARD_ERRORS = 3  # by which a test error may exceed its bound without an alarm


@dataclass(frozen=True)
class HeldOutLogits:
    """A model's logits for the calibration rows and the test rows together."""

    labels: Sequence[str]
    logits: Floats
    truth: Integers
    groups: Integers
    is_test: np.ndarray[Any, np.dtype[np.bool_]]
    draws: Floats | None = None  # for smoothed p-values
    # For cross-conformal predictors: each fold model's logits, and the stored calibration.
    by_fold: Floats | None = None
    stored: CalibrationFile | None = None


def assess(
    rows: HeldOutLogits,
    predictor: AnyPredictor,
    measure: Measure,
    settings: EvaluationSettings,
    curve: Sequence[float] = (),
) -> tuple[dict[str, Any], pl.DataFrame]:
    """Measure a predictor's errors and set sizes, on the test split and over redraws.

    Returns the figures at the settings' significance, and a table that adds those in `curve`.
    """
    test = rows.is_test
    significances = sorted({*curve, settings.significance})
    if is_cross(predictor):
        assert rows.stored
        assert rows.by_fold is not None
        scores = MEASURES[measure](rows.by_fold)
        all_p_values = rows.stored.fit(predictor, measure).p_values(scores, rows.draws)
        # Redrawing the folds would need training, so all the held-out rows are tested instead.
        redrawn = criteria.validity(all_p_values, rows.truth, significances)
    else:
        scores = MEASURES[measure](rows.logits)
        calibration = Calibration.fit(scores[~test], rows.truth[~test], predictor)
        all_p_values = calibration.p_values(scores, rows.draws)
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
    p_values, truth = all_p_values[test], rows.truth[test]
    on_test = criteria.validity(p_values, truth, significances)
    chosen = significances.index(settings.significance)
    forced = forced_predictions(p_values, rows.logits[test])
    figures = {
        "forced_macro_f1": macro_f1(truth, forced, len(rows.labels)),
        "S": criteria.mean_p_value(p_values),
        "OF": criteria.observed_fuzziness(p_values, truth),
        "test": _figures_at(on_test, chosen, rows.labels),
        "redraws": _figures_at(redrawn, chosen, rows.labels),
    }
    curves = {
        "significance": significances,
        **_curves("test", on_test, rows.labels),
        **_curves("redraws", redrawn, rows.labels),
    }
    return figures, pl.DataFrame(curves).fill_nan(None)


def coverage_alarms(
    conformal: Mapping[str, Any], calibration: Mapping[str, int], actual: pl.Series
) -> list[str]:
    """Return a message for each test error that exceeds its bound by more than chance explains.

    `conformal` is that part of the metrics, `calibration` counts each label's calibration rows, and
    `actual` has the test rows' labels. Both are samples, so both add to the tolerance.
    """
    predictor = conformal["predictor"]
    test = conformal["test"]
    bound = min(1.0, conformal["significance"] * (2 if is_cross(predictor) else 1))
    subsets = [("all rows", test["error"], sum(calibration.values()), len(actual))]
    if "mondrian" in predictor:
        errors = test["class_error"].items()
        subsets = [(n, error, calibration[n], int((actual == n).sum())) for n, error in errors]
    alarms = []
    for name, error, calibrated, tested in subsets:
        if calibrated and tested:
            variance = bound * (1 - bound) * (1 / calibrated + 1 / tested)
            if error > bound + (tolerance := _STANDARD_ERRORS * math.sqrt(variance)):
                alarms.append(
                    f"The test error of {name} is {error:.3f}, above {bound:g} by more than the "
                    f"tolerance of {tolerance:.3f} ({_STANDARD_ERRORS} standard errors)."
                )
    return alarms


def _figures_at(
    validity: criteria.Validity, position: int, labels: Sequence[str]
) -> dict[str, Any]:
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
