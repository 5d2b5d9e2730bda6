"""Measuring a model on text from outside its training corpus."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from parasure.common.console import progress
from parasure.common.labels import IMPRECISE, PARAPHRASE
from parasure.conformal.predictors import prediction_sets
from parasure.corpus.splits.finished import examples
from parasure.corpus.splits.schemas import pairs_of
from parasure.evaluation.classification import macro_f1
from parasure.runtime.bundle import Bundle
from parasure.runtime.served import Outputs
from parasure.scoring.passages.routing import model_outputs
from parasure.scoring.results import more_detail


def allowed_labels(rows: pl.DataFrame, labels: Sequence[str]) -> NDArray[np.bool_]:
    """Return the column `allowed` as a mask of rows by labels."""
    return np.column_stack([rows["allowed"].list.contains(label) for label in labels])


def by_slice(rows: pl.DataFrame, is_right: NDArray[np.bool_]) -> dict[str, Any]:
    """Return each slice's accuracy, their mean, which is the transfer score, and the worst."""
    outcomes = rows.select("slice", right=pl.Series(is_right))
    slices = dict(outcomes.group_by("slice", maintain_order=True).mean().rows())
    accuracies = list(slices.values())
    return {"mean": float(np.mean(accuracies)), "worst": min(accuracies), "slices": slices}


def transfer(bundle: Bundle, rows: pl.DataFrame, significance: float = 0.1) -> dict[str, Any]:
    """Measure the predictions and the sets on one part of the transfer benchmark.

    A prediction is right if it is allowed, and a set misses if it holds no allowed label.
    """
    outputs = _run(bundle, rows, "The transfer benchmark")
    allowed = allowed_labels(rows, bundle.manifest.labels)
    sets = prediction_sets(bundle.p_values_of(outputs), significance)
    outcomes = rows.select("group", missed=pl.Series((sets & allowed).sum(axis=1) == 0))
    return {
        "rows": rows.height,
        **by_slice(rows, allowed[np.arange(rows.height), outputs.logits.argmax(axis=1)]),
        "missed": outcomes["missed"].mean(),
        "missed_by_group": dict(outcomes.group_by("group", maintain_order=True).mean().rows()),
        "set_size": float(sets.sum(axis=1).mean()),
    }


def binary_transfer(bundle: Bundle, rows: pl.DataFrame) -> dict[str, Any]:
    """Measure a binary model, for which only the group `same` holds paraphrases."""
    predicted = _run(bundle, rows, "The transfer benchmark").logits.argmax(axis=1)
    is_called = predicted == bundle.manifest.labels.index(PARAPHRASE)
    return {
        "rows": rows.height,
        **by_slice(rows, is_called == (rows["group"] == "same").to_numpy()),
    }


def held_out_families(bundle: Bundle, rows: pl.DataFrame) -> dict[str, Any]:
    """Measure macro F1 and the direction on rows of the general corpus.

    `direction` is the share right among the imprecise rows, whatever class is predicted for them.
    It is None for a model that knows no directions.
    """
    labels = bundle.manifest.labels
    outputs = _run(bundle, rows, "Held-out families")
    truth = examples(rows, "spt").truth_among(labels)
    answers = more_detail(pairs_of(rows), outputs, truth == labels.index(IMPRECISE))
    known = rows.with_columns(answer=pl.Series(answers, dtype=pl.String)).drop_nulls("more_detail")
    return {
        "rows": rows.height,
        "macro_f1": macro_f1(truth, outputs.logits.argmax(axis=1), len(labels)),
        "direction": (known["answer"] == known["more_detail"]).mean(),
    }


def _run(bundle: Bundle, rows: pl.DataFrame, title: str) -> Outputs:
    with progress(f"{title}, {bundle.backend}", rows.height) as bar:
        return model_outputs(bundle.model, pairs_of(rows), bar.update)
