"""The label audit: asking models that never saw a label, and ranking the doubtful labels."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from parasure.common.errors import DataError
from parasure.common.labels import (
    LABELS,
    NOT_PARAPHRASE,
    PARAPHRASE,
    PARAPHRASE_TYPES,
    Examples,
    Pair,
)
from parasure.conformal.measures import Floats, Integers, softmax_scores
from parasure.conformal.predictors import Calibration
from parasure.corpus.splits.finished import examples
from parasure.corpus.splits.folds import cross_folds
from parasure.corpus.splits.keys import draw, sentence_groups
from parasure.corpus.splits.schemas import pairs_of
from parasure.training.finetune import finetune
from parasure.training.settings import Recipe
from parasure.training.verifier import Verifier

_PARTS = 5
_UNSEEN = -20.0  # the log-probability of a label that no row to learn from has


def ask(
    folder: Path, pairs: Sequence[Pair], max_length: int, title: str, in_order: bool = False
) -> pl.DataFrame:
    """The model's log-probability of each of its labels. An NLI model needs `in_order`."""
    model = Verifier(folder, "auto", max_length)
    logits = model.logits(pairs, title, in_order)
    return pl.DataFrame(log_softmax(logits, axis=1), model.labels, orient="row")


def fold_opinions(
    pretrained: Path,
    rows: pl.DataFrame,
    validation: Examples,
    recipe: Recipe,
    count: int,
    checkpoints: Path,
) -> Floats:
    """Each row's log-probabilities of the five classes, from a model that didn't train on it.

    A row outside the training split gets one of the models too, so that all rows are alike.
    """
    folds = cross_folds(rows.filter(split="train"), count)
    held_out = {pair: k for k, fold in enumerate(folds) for pair in fold.held_out["pair_id"]}
    judges = np.array([held_out.get(pair, int(draw(0, pair) * count)) for pair in rows["pair_id"]])
    found = np.empty((rows.height, len(LABELS["spt"])))
    states = [checkpoints / f"audit-fold-{number}.pt" for number in range(count)]
    for number, fold in enumerate(folds):
        title, own = f"Auditing, fold {number + 1} of {count}", judges == number
        with tempfile.TemporaryDirectory() as trained:
            finetune(
                pretrained,
                examples(fold.train, "spt"),
                validation,
                recipe,
                output=Path(trained),
                checkpoint_file=states[number],
                title=title,
            )
            found[own] = ask(Path(trained), pairs_of(rows.filter(own)), recipe.max_length, title)
    for state in states:
        state.unlink()
    return found


def verdicts(opinions: pl.DataFrame) -> pl.Series:
    return pl.Series(opinions.columns).gather(opinions.to_numpy().argmax(axis=1))


def shares_by_label(labels: pl.Series, opinions: pl.DataFrame) -> dict[str, dict[str, Any]]:
    """For each label, its rows and the share that got each of the model's verdicts."""
    table, found = {}, verdicts(opinions)
    for label in LABELS["spt"]:
        if len(own := found.filter(labels == label)):
            shares = {name: (own == name).mean() for name in opinions.columns}
            if PARAPHRASE in shares:
                shares["agrees"] = shares[
                    PARAPHRASE if label in PARAPHRASE_TYPES else NOT_PARAPHRASE
                ]
            table[label] = {"rows": len(own), **shares}
    return table


def rank_doubtful_labels(rows: pl.DataFrame, opinions: Floats) -> pl.DataFrame:
    """The rows with a conformal p-value of their own label, the lowest first.

    `opinions` has a column for each output of each model. A logistic regression learns how far
    to trust each, and the p-values rank its scores. Both use training rows only.
    """
    truth, is_train = examples(rows, "spt").truth, (rows["split"] == "train").to_numpy()
    parts = np.array([int(draw(0, f"audit:{g}") * _PARTS) for g in sentence_groups(pairs_of(rows))])
    logits = np.empty((rows.height, len(LABELS["spt"])))
    for part in np.unique(parts):
        own, known = parts == part, is_train & (parts != part)
        logits[own] = _combined(opinions[known], truth[known], opinions[own])
    scores = softmax_scores(logits)
    p_values = Calibration.fit(scores[is_train], truth[is_train], "inductive").p_values(scores)
    numbers = np.arange(rows.height)
    ranked = rows.with_columns(
        suggested=pl.Series(LABELS["spt"]).gather(logits.argmax(axis=1)),
        p_label=p_values[numbers, truth],
        credibility=p_values.max(axis=1),
    )
    return ranked[np.argsort(-scores[numbers, truth], kind="stable")]


def _combined(known: Floats, truth: Integers, new: Floats) -> Floats:
    if len(set(truth)) < 2:
        raise DataError(
            "The audit has too few training rows. Raise the profile's audit.rows in params.yaml."
        )
    scaler = StandardScaler().fit(known)
    model = LogisticRegression(max_iter=1000).fit(scaler.transform(known), truth)
    logits = np.full((len(new), len(LABELS["spt"])), _UNSEEN)
    logits[:, model.classes_] = np.log(model.predict_proba(scaler.transform(new)).clip(1e-300))
    return logits
