"""The label audit: asking models that never saw a label, and ranking the doubtful labels."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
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

_PARTS = 5  # of the cross-validation that combines the opinions
_UNSEEN = -20.0  # the log-probability given to a label that no training row has


def ask(
    folder: Path, pairs: Sequence[Pair], max_length: int, title: str, in_order: bool = False
) -> pl.DataFrame:
    """Return a model's log-probability of each label for each pair: its opinions.

    Set `in_order` for an NLI model, which must read the two texts in the order given.
    """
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
    """Train `count` fold models, and return each row's log-probabilities from one that missed it.

    A row outside the training split is also judged by one model, so that all rows are comparable.
    """
    folds = cross_folds(rows.filter(split="train"), count)
    held_out = {pair: k for k, fold in enumerate(folds) for pair in fold.held_out["pair_id"]}
    judges = np.array([held_out.get(pair, int(draw(0, pair) * count)) for pair in rows["pair_id"]])
    opinions = np.empty((rows.height, len(LABELS["spt"])))
    checkpoint_files = [checkpoints / f"audit-fold-{number}.pt" for number in range(count)]
    for number, fold in enumerate(folds):
        title = f"Auditing, fold {number + 1} of {count}"
        judged = judges == number
        with tempfile.TemporaryDirectory() as trained:
            finetune(
                pretrained,
                examples(fold.train, "spt"),
                validation,
                recipe,
                output=Path(trained),
                checkpoint_file=checkpoint_files[number],
                title=title,
            )
            pairs = pairs_of(rows.filter(judged))
            opinions[judged] = ask(Path(trained), pairs, recipe.max_length, title)
    for file in checkpoint_files:
        file.unlink()
    return opinions


def verdicts(opinions: pl.DataFrame) -> pl.Series:
    """Return each row's most probable label."""
    return pl.Series(opinions.columns).gather(opinions.to_numpy().argmax(axis=1))


def shares_by_label(labels: pl.Series, opinions: pl.DataFrame) -> dict[str, dict[str, Any]]:
    """Count each label's rows, and the share of them that got each of the model's verdicts."""
    table = {}
    predicted = verdicts(opinions)
    for label in LABELS["spt"]:
        if len(of_label := predicted.filter(labels == label)):
            shares = {name: (of_label == name).mean() for name in opinions.columns}
            if PARAPHRASE in shares:
                expected = PARAPHRASE if label in PARAPHRASE_TYPES else NOT_PARAPHRASE
                shares["agrees"] = shares[expected]
            table[label] = {"rows": len(of_label), **shares}
    return table


def rank_doubtful_labels(rows: pl.DataFrame, opinions: Floats) -> pl.DataFrame:
    """Sort the rows by the conformal p-value of their label, lowest first.

    `opinions` has a column for each output of each model. A logistic regression learns how far
    to trust each, and the p-values rank its scores. Both are fitted on training rows only.
    """
    truth = examples(rows, "spt").truth
    is_train = (rows["split"] == "train").to_numpy()
    parts = np.array([int(draw(0, f"audit:{g}") * _PARTS) for g in sentence_groups(pairs_of(rows))])
    logits = np.empty((rows.height, len(LABELS["spt"])))
    for part in np.unique(parts):
        in_part = parts == part
        known = is_train & ~in_part
        logits[in_part] = _stacked_logits(opinions[known], truth[known], opinions[in_part])
    scores = softmax_scores(logits)
    p_values = Calibration.fit(scores[is_train], truth[is_train], "inductive").p_values(scores)
    numbers = np.arange(rows.height)
    ranked = rows.with_columns(
        suggested=pl.Series(LABELS["spt"]).gather(logits.argmax(axis=1)),
        p_label=p_values[numbers, truth],
        credibility=p_values.max(axis=1),
    )
    return ranked[np.argsort(-scores[numbers, truth], kind="stable")]


def _stacked_logits(known: Floats, truth: Integers, new: Floats) -> Floats:
    """Fit a logistic regression to the `known` opinions, and return its logits for the `new`."""
    if len(set(truth)) < 2:
        raise DataError(
            "The audit has too few training rows. Raise the profile's audit.rows in params.yaml."
        )
    model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)).fit(known, truth)
    logits = np.full((len(new), len(LABELS["spt"])), _UNSEEN)
    logits[:, model.classes_] = np.log(model.predict_proba(new).clip(1e-300))
    return logits
