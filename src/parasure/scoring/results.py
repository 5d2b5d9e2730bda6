"""Turning a model's outputs into the result columns."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
import polars as pl
from numpy.typing import NDArray

from parasure.common.calls import warn
from parasure.common.errors import CalibrationWarning
from parasure.common.labels import IMPRECISE, Pair, task_of
from parasure.conformal.measures import Floats, probabilities
from parasure.conformal.predictors import forced_predictions, prediction_sets
from parasure.conformal.significance import Significance, by_label, rows_needed
from parasure.runtime.bundle import Bundle
from parasure.runtime.served import Outputs
from parasure.tables.pairs import Sentences
from parasure.tables.results import STATUSES, result_schema
from parasure.text.directions import sides

NO_PASSAGE_CALIBRATION = (
    "This model has no calibration for passages, so it claims no error rate for them, and their "
    "sets hold every label. Give labelled passages to `parasure calibrate`, or use --model general."
)
_TRUNCATED, _PASSAGE = 1, 2


def packed(outputs: Outputs) -> Floats:
    """Pack a model's outputs into one row of numbers for each pair, as shards store them.

    A row has the logits, the sum of its flags, any smoothing draw, any direction, and any folds'
    logits.
    """
    optional = [column for column in (outputs.draws, outputs.directions) if column is not None]
    folds = [] if outputs.by_fold is None else list(outputs.by_fold.swapaxes(0, 1))
    flags = _TRUNCATED * outputs.truncated
    if outputs.is_passage is not None:
        flags += _PASSAGE * outputs.is_passage
    return np.column_stack([outputs.logits, flags, *optional, *folds])


def packed_width(bundle: Bundle) -> int:
    """Return how many numbers `packed` gives for each pair with this bundle."""
    folds = len(bundle.manifest.backends[bundle.backend].folds)
    optional = bundle.record.smoothed + bool(bundle.manifest.directions)
    return len(bundle.manifest.labels) * (1 + folds) + 1 + optional


def has_long_pairs(rows: Floats, bundle: Bundle) -> bool:
    """Return whether any of these packed outputs is that of a pair that must be read in pieces."""
    labels = bundle.manifest.labels
    return task_of(labels) is not None and bool(rows[:, len(labels)].any())


def _unpacked(rows: Floats, bundle: Bundle) -> Outputs:
    classes = len(bundle.manifest.labels)
    smoothed = bundle.record.smoothed
    has_directions = bool(bundle.manifest.directions)
    rest = rows[:, classes + 1 + smoothed + has_directions :]
    folds = rest.shape[1] // classes
    by_fold = rest.reshape(len(rows), folds, classes) if folds else None
    draws = rows[:, classes + 1] if smoothed else None
    directions = rows[:, classes + 1 + smoothed].astype(np.intp) if has_directions else None
    truncated, is_passage = (rows[:, classes].astype(int) & f > 0 for f in (_TRUNCATED, _PASSAGE))
    return Outputs(rows[:, :classes], truncated, by_fold, draws, None, directions, None, is_passage)


def scored_rows(
    bundle: Bundle,
    rows: Sequence[int],
    pairs: Sequence[Pair],
    outputs: Outputs,
    significance: Significance,
) -> pl.DataFrame:
    """Build the result columns from a model's outputs. `rows` are the pairs' row numbers."""
    labels = bundle.manifest.labels
    minority = not bundle.record.is_mostly_passages  # callers warn of the other kind beforehand
    if outputs.is_passage is not None and (outputs.is_passage == minority).any():
        warn_of_small_classes(bundle, significance, passages=minority)
    shares = probabilities(outputs.logits, bundle.record.temperature)
    p_values = bundle.p_values_of(outputs)
    sets = prediction_sets(p_values, by_label(significance, labels))
    prediction = outputs.logits.argmax(axis=1)
    ranked = np.sort(p_values, axis=1)
    sizes = sets.sum(axis=1)
    # A truncated pair is never decided, as what was cut off may tell the sentences apart.
    decided = (sizes == 1) & sets[np.arange(len(rows)), prediction] & ~outputs.truncated
    status = np.full(len(rows), STATUSES.index("ambiguous"))
    status[decided] = STATUSES.index("decided")
    status[sizes == 0] = STATUSES.index("outlier")
    # Rows share few different sets, so each is spelt out once.
    _, firsts, inverse = np.unique(
        np.packbits(sets, axis=1), return_index=True, return_inverse=True, axis=0
    )
    distinct_sets = [list(compress(labels, sets[row])) for row in firsts]
    columns = {
        "row": np.asarray(rows, dtype=np.int64),
        "prediction": pl.Series(labels).gather(prediction),
        **{f"prob_{label}": shares[:, number] for number, label in enumerate(labels)},
        **{f"p_{label}": p_values[:, number] for number, label in enumerate(labels)},
        "prediction_set": pl.Series(distinct_sets, dtype=pl.List(pl.String)).gather(
            inverse.ravel()
        ),
        "forced_prediction": pl.Series(labels).gather(forced_predictions(p_values, outputs.logits)),
        "confidence": 1 - ranked[:, -2],
        "credibility": ranked[:, -1],
        "status": pl.Series(STATUSES).gather(status),
        "reason": outputs.unread or [None] * len(rows),
        "truncated": outputs.truncated,
    }
    if IMPRECISE in labels:
        columns["more_detail"] = more_detail(pairs, outputs, prediction == labels.index(IMPRECISE))
    return pl.DataFrame(columns, schema=result_schema(labels))


def more_detail(
    pairs: Sequence[Pair], outputs: Outputs, is_imprecise: NDArray[np.bool_]
) -> list[str | None]:
    """Say which text of each imprecise pair says more, if the model knows and could read it."""
    answers: list[str | None] = [None] * len(pairs)
    if outputs.directions is not None:
        for row in np.flatnonzero(is_imprecise).tolist():
            if not (outputs.unread and outputs.unread[row]):
                answers[row] = sides(pairs[row])[outputs.directions[row]]
    return answers


def result_rows(
    bundle: Bundle, start: int, sentences: Sentences, stored: Floats, significance: Significance
) -> pl.DataFrame:
    """Build the results of all rows, rejected ones included, numbered from `start`.

    `stored` has the packed outputs of the rows that could be scored.
    """
    rows = start + np.arange(len(sentences.reasons))
    usable = sentences.reasons.is_null().to_numpy()
    outputs = replace(
        _unpacked(stored, bundle), unread=bundle.model.unread(sentences.usable_pairs())
    )
    # In the user's order, which `more_detail` refers to.
    pairs = list(zip(sentences.first.filter(usable), sentences.second.filter(usable), strict=True))
    scored = scored_rows(bundle, rows[usable].tolist(), pairs, outputs, significance)
    faults = zip(rows[~usable].tolist(), sentences.reasons.drop_nulls(), strict=True)
    rejected = [{"row": row, "status": "rejected", "reason": reason} for row, reason in faults]
    return pl.concat([scored, pl.DataFrame(rejected, scored.schema)]).sort("row")


def warn_of_small_classes(
    bundle: Bundle, significance: Significance, passages: bool | None = None
) -> None:
    """Warn of each label that has too few calibration rows for its significance.

    That is about `passages` or about other pairs, and by default about the bundle's usual kind.
    Also warn if labels have significances of their own, and the predictor can't keep them.
    """
    labels = bundle.manifest.labels
    record = bundle.record
    passages = record.is_mostly_passages if passages is None else passages
    if passages and not bundle.knows_passages:
        warn(NO_PASSAGE_CALIBRATION, CalibrationWarning)
        return
    levels = by_label(significance, labels)
    lowest = (bundle.passage_calibration if passages else bundle.calibration).lowest_p_values()
    folds = 0 if passages else len(bundle.stored.fold_truth)
    rows = [record.rows_for(label, passages) for label in labels]
    kind = " of passages" if passages else " of short pairs" * record.is_mostly_passages
    messages = []
    for level in sorted(set(levels[lowest > levels].tolist())):
        small = np.flatnonzero((lowest > levels) & (levels == level))
        needed = f"{rows_needed(level)} calibration rows{kind}" + (" in each fold" if folds else "")
        outcome = (
            "be left out of a set other than by chance. These have fewer"
            if record.smoothed
            else "ever be left out of a set. These have fewer, so every set holds them"
        )
        names = ", ".join(f"{labels[n]} ({rows[n]}{' in all' if folds else ''})" for n in small)
        messages.append(f"At significance {level}, a label needs {needed} to {outcome}: {names}.")
    if len(set(levels)) > 1 and record.kind != "mondrian":
        instead = (
            "The highest in its group counts. Run `parasure calibrate` on labelled rows of yours."
            if record.groups
            else f"Only the highest, {levels.max()}, counts, over all rows. Use Mondrian."
        )
        messages.append(
            f"With {record.kind} calibration, a label's own significance doesn't bound its "
            f"error. {instead}"
        )
    for message in messages:
        warn(message, CalibrationWarning)
