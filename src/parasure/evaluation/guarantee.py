"""Whether a conformal predictor keeps its error rate, and how small its sets are."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from parasure.conformal import criteria
from parasure.conformal.measures import MEASURES, Floats, Integers, Measure
from parasure.conformal.predictors import Calibration, Predictor, forced_predictions
from parasure.evaluation.classification import macro_f1
from parasure.evaluation.settings import EvaluationSettings

CURVE = [percent / 100 for percent in range(1, 51)]


@dataclass(frozen=True)
class HeldOut:
    """The calibration rows and the test rows together."""

    labels: Sequence[str]
    logits: Floats
    truth: Integers
    groups: Integers
    is_test: np.ndarray[Any, np.dtype[np.bool_]]


def assess(
    rows: HeldOut,
    predictor: Predictor,
    measure: Measure,
    settings: EvaluationSettings,
    curve: Sequence[float] = (),
) -> tuple[dict[str, Any], pl.DataFrame]:
    """The figures at the chosen significance, and the curves over it and `curve`."""
    scores, test = MEASURES[measure](rows.logits), rows.is_test
    p_values = Calibration.fit(scores[~test], rows.truth[~test], predictor).p_values(scores[test])
    truth = rows.truth[test]
    significances = sorted({*curve, settings.significance})
    on_test = criteria.validity(p_values, truth, significances)
    redrawn = criteria.redrawn_validity(
        scores,
        rows.truth,
        rows.groups,
        calibration_groups=min(len(np.unique(rows.groups[~test])), rows.groups.max()),
        predictor=predictor,
        significances=significances,
        redraws=settings.redraws,
        seed=settings.seed,
    )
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
