"""The public way to score pairs from Python."""

import os
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, Self

import numpy as np
import polars as pl

from parasure.common import console
from parasure.common.calls import warn
from parasure.common.labels import Pair
from parasure.conformal.measures import Floats
from parasure.conformal.significance import Significance, by_label
from parasure.runtime.backends import BackendOptions
from parasure.runtime.bundle import Bundle
from parasure.runtime.general import default_model
from parasure.scoring.changes import PassageChanges, change_entries
from parasure.scoring.drift import (
    DriftWarning,
    describe_drift,
    drift_of,
    drift_record,
    sample_positions,
)
from parasure.scoring.explanations import GROUNDED, Explainer, GeneratedExplainer, with_explanations
from parasure.scoring.passages.routing import model_outputs
from parasure.scoring.results import packed, result_rows, warn_of_small_classes
from parasure.tables.columns import beside_results, text_columns
from parasure.tables.frames import as_frame
from parasure.tables.pairs import Sentences

_CHUNK_ROWS = 65_536


class Scorer:
    """A calibrated model that says how two sentences relate, and how sure it is.

    Attributes:
        drift: What the latest call of `score` found when it compared its pairs with the
            calibration pairs, as `parasure score --json` gives it. None before the first call.
    """

    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle
        self.drift: dict[str, Any] | None = None
        self._explainers: dict[Explainer, GeneratedExplainer] = {}

    def __repr__(self) -> str:
        bundle = self.bundle
        return f"<Scorer: {bundle.name}, {bundle.backend}; labels: {', '.join(self.labels)}>"

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str] | None = None,
        fast: bool = False,
        *,
        device: str = "auto",
        precision: str = "auto",
    ) -> Self:
        """Load a calibrated model.

        Args:
            path: `general`, a bundle's folder or URL, or an MLflow model such as
                `models:/parasure@champion`. The default is `models/spt` where that exists, and
                otherwise `general`, whose first use downloads and exports its encoder.
            fast: Whether to use the bundle's fast model.
            device: `cpu`, `cuda`, `cuda:N` or `mps`. `auto` takes the quickest device that the
                bundle is calibrated for.
            precision: `int8`, `float16`, `bfloat16` or `float32`. `auto` takes the quickest
                precision that the bundle is calibrated for.

        Returns:
            A scorer that is ready to use.

        Raises:
            ModelError: The bundle is missing or damaged, or can't run on this machine.
            ParameterError: The device or the precision is unknown.

        Example:
            >>> Scorer.load().labels[:2]  # doctest: +SKIP
            ('precise', 'imprecise')
        """
        path = default_model() if path is None else path
        return cls(Bundle.load(path, BackendOptions(fast, device, precision)))

    @property
    def labels(self) -> tuple[str, ...]:
        """The model's labels, in the order of the result columns."""
        return self.bundle.manifest.labels

    def score(
        self,
        pairs: Iterable[Sequence[str | None]] | pl.DataFrame | Any,
        significance: Significance = 0.1,
        *,
        columns: Sequence[str | int] | None = None,
        progress: bool = False,
        explain: bool = False,
        explainer: Explainer | None = None,
    ) -> pl.DataFrame:
        """Predict how the two texts of each pair relate, with a set of plausible labels.

        On pairs that are drawn like the calibration pairs, on average at most a share
        `significance` of the prediction sets misses the true label. If the pairs are found to be
        unlike the calibration pairs, a `DriftWarning` says so. That test takes 30 distinct pairs
        in one call. Long texts are compared sentence by sentence.

        Args:
            pairs: Pairs of strings, or a table of polars, pandas, Arrow or `datasets`.
            significance: The error rate to allow. A mapping such as
                `{"contradiction": 0.02, "default": 0.1}` gives labels a rate of their own.
            columns: The names or positions of a table's two text columns.
            progress: Whether to show a progress bar.
            explain: Whether to add `explanation`, `evidence`, `changes` and `possible_changes`.
            explainer: `grounded`, `generated`, or the folder of a generated explainer. Naming
                one implies `explain`.

        Returns:
            One row for each pair, in order: the input's columns, then the result columns that
            docs/scoring.md describes. A pair with a blank sentence has the status `rejected`.

        Raises:
            DataError: `pairs` has no two text columns.
            ParameterError: The significance or the explainer doesn't fit this model.
            ModelError: The generated explainer can't be found or loaded.

        Example:
            >>> pairs = [("The gate is shut.", "The gate is closed.")]
            >>> results = Scorer.load().score(pairs, 0.05)  # doctest: +SKIP
            >>> results.select("prediction", "prediction_set", "status")  # doctest: +SKIP
        """
        by_label(significance, self.labels)  # refuses a wrong significance before any work
        generated = self.load_explainer(explainer)
        table = as_frame(pairs)
        sentences = Sentences.of(table, text_columns(table, columns, by_content=False))
        warn_of_small_classes(self.bundle, significance)
        numbers: dict[Pair, int] = {}
        inverse = [numbers.setdefault(pair, len(numbers)) for pair in sentences.usable_pairs()]
        distinct = list(numbers)
        with console.progress("Scoring" if progress else None, len(distinct)) as bar:
            starts = range(0, len(distinct) or 1, _CHUNK_ROWS)
            chunks = [distinct[start : start + _CHUNK_ROWS] for start in starts]
            runs = [model_outputs(self.bundle.model, chunk, bar.update) for chunk in chunks]
        outputs = np.concatenate([packed(run) for run in runs])
        results = result_rows(self.bundle, 0, sentences, outputs[inverse], significance)
        self._check_drift(distinct, outputs[:, : len(self.labels)])
        if explain or explainer:
            changes = PassageChanges(chain.from_iterable(map(change_entries, chunks, runs)))
            texts = sentences.first, sentences.second
            results = with_explanations(results, *texts, changes, generated)
        return beside_results(table, results)

    def load_explainer(self, explainer: Explainer | None) -> GeneratedExplainer | None:
        """Load a generated explainer once. Return None for the grounded one, which has no model."""
        if explainer is None or explainer == GROUNDED:
            return None
        if explainer not in self._explainers:
            self._explainers[explainer] = GeneratedExplainer(explainer, self.bundle)
        return self._explainers[explainer]

    def _check_drift(self, pairs: list[Pair], logits: Floats) -> None:
        drawn = sample_positions(len(pairs))
        drift = drift_of(self.bundle.stored, logits[drawn], [pairs[row] for row in drawn])
        self.drift = drift_record(drift, self.labels)
        if drift.is_found:
            message = describe_drift(drift, self.labels, self.bundle.record.kind)
            warn(message, DriftWarning)
