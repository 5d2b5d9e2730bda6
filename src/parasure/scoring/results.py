"""From a model's outputs to the result columns."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
import polars as pl

from parasure.common.errors import CalibrationWarning
from parasure.conformal.measures import Floats, probabilities
from parasure.conformal.predictors import for_one_model, forced_predictions, prediction_sets
from parasure.conformal.significance import Significance, by_label, rows_needed
from parasure.runtime.bundle import Bundle
from parasure.runtime.served import Outputs
from parasure.tables.pairs import Sentences
from parasure.tables.results import STATUSES, result_schema


def packed(outputs: Outputs) -> Floats:
    """A row for each pair: its logits, 1 if it was truncated, any draw, any fold models' logits."""
    draws = [] if outputs.draws is None else [outputs.draws]
    folds = [] if outputs.by_fold is None else list(outputs.by_fold.swapaxes(0, 1))
    return np.column_stack([outputs.logits, outputs.truncated, *draws, *folds])


def packed_width(bundle: Bundle) -> int:
    folds = len(bundle.manifest.backends[bundle.backend].folds)
    return len(bundle.manifest.labels) * (1 + folds) + 1 + bundle.record.smoothed


def _unpacked(rows: Floats, bundle: Bundle) -> Outputs:
    classes, smoothed = len(bundle.manifest.labels), bundle.record.smoothed
    rest = rows[:, classes + 1 + smoothed :]
    by_fold = rest.reshape(len(rows), rest.shape[1] // classes, classes) if rest.shape[1] else None
    draws = rows[:, classes + 1] if smoothed else None
    return Outputs(rows[:, :classes], rows[:, classes] == 1, by_fold, draws)


def scored_rows(
    bundle: Bundle, rows: Sequence[int], outputs: Outputs, significance: Significance
) -> pl.DataFrame:
    labels = bundle.manifest.labels
    shares = probabilities(outputs.logits, bundle.record.temperature)
    p_values = bundle.p_values_of(outputs)
    sets = prediction_sets(p_values, by_label(significance, labels))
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
        "reason": outputs.unread or [None] * len(rows),
        "truncated": outputs.truncated,
    }
    return pl.DataFrame(columns, schema=result_schema(labels))


def rejected_rows(labels: Sequence[str], reasons: dict[int, str]) -> pl.DataFrame:
    rows = [{"row": row, "status": "rejected", "reason": why} for row, why in reasons.items()]
    return pl.DataFrame(rows, schema=result_schema(labels))


def result_rows(
    bundle: Bundle, start: int, sentences: Sentences, stored: Floats, significance: Significance
) -> pl.DataFrame:
    """The results of the rows from `start` on. `stored` has the usable rows' packed outputs."""
    reasons, unread = sentences.reasons, bundle.model.unread(sentences.usable_pairs())
    outputs = replace(_unpacked(stored, bundle), unread=unread)
    rows, usable = start + np.arange(len(reasons)), reasons.is_null().to_numpy()
    faults = dict(zip(rows[~usable].tolist(), reasons.drop_nulls(), strict=True))
    scored = scored_rows(bundle, rows[usable].tolist(), outputs, significance)
    return pl.concat([scored, rejected_rows(bundle.manifest.labels, faults)]).sort("row")


def warn_of_small_classes(bundle: Bundle, significance: Significance) -> None:
    """Also of a significance for one label that the predictor can't keep."""
    labels, record = bundle.manifest.labels, bundle.record
    levels, lowest = by_label(significance, labels), bundle.calibration.lowest_p_values()
    by_class = for_one_model(record.predictor) == "mondrian"
    folds = len(bundle.stored.fold_truth)
    rows = [record.rows[label] if by_class else sum(record.rows.values()) for label in labels]
    messages = []
    for level in sorted(set(levels[lowest > levels].tolist())):
        small = np.flatnonzero((lowest > levels) & (levels == level))
        needed = f"{rows_needed(level)} calibration rows" + (" in each fold" if folds else "")
        outcome = (
            "be left out of a set other than by chance. These have fewer"
            if record.smoothed
            else "ever be left out of a set. These have fewer, so every set holds them"
        )
        names = ", ".join(f"{labels[n]} ({rows[n]}{' in all' if folds else ''})" for n in small)
        messages.append(f"At significance {level}, a label needs {needed} to {outcome}: {names}.")
    if len(set(levels)) > 1 and not by_class:
        messages.append(
            f"With {record.predictor} calibration, a label's own significance doesn't bound its "
            f"error. Only the highest, {levels.max()}, counts, over all rows. Use Mondrian."
        )
    for message in messages:
        warnings.warn(message, CalibrationWarning, stacklevel=3)
