"""Counting a scored file of any size, for every significance on the page's slider."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl

from parasure.conformal.predictors import prediction_sets
from parasure.tables.results import STATUSES

LEVELS = (0.001, 0.002, 0.005, *(percent / 100 for percent in range(1, 51)))


class SignificanceCounts:
    """Running counts of statuses and labels: as scored, and at each significance in `levels`."""

    def __init__(self, labels: Sequence[str], levels: Sequence[float]) -> None:
        self.labels = labels
        self.levels = levels
        self.rows = self.scored = 0
        self.statuses = Counter(dict.fromkeys(STATUSES, 0))
        self.predictions = Counter(dict.fromkeys(labels, 0))
        self.by_level = {status: np.zeros(len(levels), dtype=int) for status in STATUSES[:3]}
        self.in_sets = np.zeros((len(levels), len(labels)), dtype=int)

    def add(self, table: pl.DataFrame) -> None:
        """Count one more table of scored rows."""
        self.rows += table.height
        self.statuses.update(dict(table["status"].drop_nulls().value_counts().rows()))
        scored = table.filter(pl.col("prediction").is_not_null())
        self.scored += scored.height
        self.predictions.update(dict(scored["prediction"].value_counts().rows()))
        p_values = np.column_stack([scored[f"p_{label}"].to_numpy() for label in self.labels])
        predicted = np.column_stack([scored["prediction"] == label for label in self.labels])
        is_whole = ~scored["truncated"].to_numpy().astype(bool)
        for index, level in enumerate(self.levels):
            sets = prediction_sets(p_values, level)
            decided = int(((sets == predicted).all(axis=1) & is_whole).sum())
            outliers = int((~sets.any(axis=1)).sum())
            self.by_level["decided"][index] += decided
            self.by_level["outlier"][index] += outliers
            self.by_level["ambiguous"][index] += scored.height - decided - outliers
            self.in_sets[index] += sets.sum(axis=0)
