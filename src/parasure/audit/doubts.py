"""The ontology paper's two tables, and the labels that the models find hardest to believe."""

from typing import Any

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from parasure.common.errors import DataError
from parasure.common.labels import LABELS, NOT_PARAPHRASE, PARAPHRASE, PARAPHRASE_TYPES
from parasure.conformal.measures import Floats, Integers, softmax_scores
from parasure.conformal.predictors import Calibration
from parasure.corpus.keys import draw, sentence_groups
from parasure.corpus.schemas import pairs_of
from parasure.corpus.splits import examples

_PARTS = 5
_UNSEEN = -20.0  # the log-probability of a label that no row to learn from has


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


def doubts(rows: pl.DataFrame, opinions: Floats) -> pl.DataFrame:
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
