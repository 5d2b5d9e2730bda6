"""Whether the error on the test split is further above its bound than chance explains."""

import math
from collections.abc import Mapping
from typing import Any

import polars as pl

from parasure.conformal.predictors import is_cross

STANDARD_ERRORS = 3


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
