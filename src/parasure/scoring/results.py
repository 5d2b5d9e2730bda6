"""From a model's outputs to the result columns."""

import warnings
from collections.abc import Sequence
from itertools import compress

import numpy as np
import polars as pl

from parasure.common.errors import CalibrationWarning
from parasure.conformal.measures import Floats
from parasure.conformal.predictors import forced_predictions, prediction_sets, rows_needed
from parasure.conformal.temperature import probabilities
from parasure.runtime.bundle import Bundle
from parasure.runtime.served import Outputs

STATUSES = ("decided", "ambiguous", "outlier", "rejected")


def packed(outputs: Outputs) -> Floats:
    """A row for each pair: its logits, then 1 if it was truncated."""
    return np.column_stack([outputs.logits, outputs.truncated])


def unpacked(rows: Floats) -> Outputs:
    return Outputs(rows[:, :-1], rows[:, -1] == 1)


def result_schema(labels: Sequence[str]) -> pl.Schema:
    return pl.Schema(
        {
            "row": pl.Int64(),
            "prediction": pl.String(),
            **{f"prob_{label}": pl.Float64() for label in labels},
            **{f"p_{label}": pl.Float64() for label in labels},
            "prediction_set": pl.List(pl.String()),
            "forced_prediction": pl.String(),
            "confidence": pl.Float64(),
            "credibility": pl.Float64(),
            "status": pl.String(),
            "reason": pl.String(),
            "truncated": pl.Boolean(),
        }
    )


def scored_rows(
    bundle: Bundle, rows: Sequence[int], outputs: Outputs, significance: float
) -> pl.DataFrame:
    labels = bundle.manifest.labels
    shares = probabilities(outputs.logits, bundle.record.temperature)
    p_values = bundle.p_values(outputs.logits)
    sets = prediction_sets(p_values, significance)
    prediction = outputs.logits.argmax(axis=1)
    ranked = np.sort(p_values, axis=1)
    sizes = sets.sum(axis=1)
    # What was cut off may be what tells the sentences apart.
    decided = (sizes == 1) & sets[np.arange(len(rows)), prediction] & ~outputs.truncated
    status = np.full(len(rows), STATUSES.index("ambiguous"))
    status[decided], status[sizes == 0] = STATUSES.index("decided"), STATUSES.index("outlier")
    # Rows share few different sets, so each is spelt out once.
    _, firsts, which = np.unique(
        np.packbits(sets, axis=1), return_index=True, return_inverse=True, axis=0
    )
    spelt = pl.Series(
        [list(compress(labels, sets[row])) for row in firsts], dtype=pl.List(pl.String)
    )
    columns = {
        "row": np.asarray(rows, dtype=np.int64),
        "prediction": pl.Series(labels).gather(prediction),
        **{f"prob_{label}": shares[:, number] for number, label in enumerate(labels)},
        **{f"p_{label}": p_values[:, number] for number, label in enumerate(labels)},
        "prediction_set": spelt.gather(which.ravel()),
        "forced_prediction": pl.Series(labels).gather(forced_predictions(p_values, outputs.logits)),
        "confidence": 1 - ranked[:, -2],
        "credibility": ranked[:, -1],
        "status": pl.Series(STATUSES).gather(status),
        "reason": [None] * len(rows),
        "truncated": outputs.truncated,
    }
    return pl.DataFrame(columns, schema=result_schema(labels))


def rejected_rows(labels: Sequence[str], reasons: dict[int, str]) -> pl.DataFrame:
    rows = [{"row": row, "status": "rejected", "reason": why} for row, why in reasons.items()]
    return pl.DataFrame(rows, schema=result_schema(labels))


def result_rows(
    bundle: Bundle, start: int, reasons: pl.Series, outputs: Outputs, significance: float
) -> pl.DataFrame:
    """The results of the rows from `start` on. `outputs` are those of the rows with no reason."""
    rows, usable = start + np.arange(len(reasons)), reasons.is_null().to_numpy()
    faults = dict(zip(rows[~usable].tolist(), reasons.drop_nulls(), strict=True))
    scored = scored_rows(bundle, rows[usable].tolist(), outputs, significance)
    return pl.concat([scored, rejected_rows(bundle.manifest.labels, faults)]).sort("row")


def warn_of_small_classes(bundle: Bundle, significance: float) -> None:
    needed = rows_needed(significance)
    small = [
        f"{label} ({len(scores)})"
        for label, scores in zip(bundle.manifest.labels, bundle.calibration.references, strict=True)
        if len(scores) < needed
    ]
    if small:
        message = (
            f"At significance {significance}, a label needs {needed} calibration rows to ever be "
            f"left out of a set. These have fewer, so every set holds them: {', '.join(small)}."
        )
        warnings.warn(message, CalibrationWarning, stacklevel=3)
