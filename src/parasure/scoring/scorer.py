"""The public way to score pairs from Python."""

import os
import warnings
from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
import polars as pl

from parasure.common import console
from parasure.common.labels import Pair
from parasure.conformal.measures import Floats
from parasure.conformal.significance import Significance, by_label
from parasure.runtime.backends import BackendOptions
from parasure.runtime.bundle import Bundle
from parasure.scoring.drift import (
    DriftWarning,
    describe_drift,
    drift_of,
    drift_record,
    sample_positions,
)
from parasure.scoring.explanations import GROUNDED, Explainer, GeneratedExplainer, with_explanations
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
        self._writers: dict[Explainer, GeneratedExplainer] = {}

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        fast: bool = False,
        *,
        device: str = "auto",
        precision: str = "auto",
    ) -> Self:
        """Load a bundle from a folder, a URL, or MLflow, as in `models:/parasure@champion`.

        `fast` asks for its fast model. `device` is `cpu`, `cuda`, `cuda:N` or `mps`, and
        `precision` is `int8`, `float16`, `bfloat16` or `float32`. `auto` takes the quickest that
        the bundle is calibrated for.
        """
        return cls(Bundle.load(path, BackendOptions(fast, device, precision)))

    @property
    def labels(self) -> tuple[str, ...]:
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
        """One row for each pair, in order: the input's columns, then the result columns.

        `pairs` may also be a table of polars, pandas, Arrow or `datasets`. `columns` names its two
        text columns, or gives their positions. A pair with a blank sentence is `rejected`.

        On pairs drawn like the calibration pairs, on average at most a share `significance` of
        the prediction sets misses the true label. A mapping such as
        `{"contradiction": 0.02, "default": 0.1}` gives labels a significance of their own.

        If the pairs are found to be unlike the calibration pairs, it warns with `DriftWarning`.
        That test takes 30 distinct pairs in one call.

        `explain` adds the columns `explanation` and `evidence`. So does `explainer`, which is
        `grounded`, `generated`, or the folder of a generated explainer.
        """
        by_label(significance, self.labels)
        writer = self.writer(explainer)
        table = as_frame(pairs)
        sentences = Sentences.of(table, text_columns(table, columns, by_content=False))
        warn_of_small_classes(self.bundle, significance)
        numbers: dict[Pair, int] = {}
        which = [numbers.setdefault(pair, len(numbers)) for pair in sentences.usable_pairs()]
        distinct = list(numbers)
        with console.progress("Scoring" if progress else None, len(distinct)) as bar:
            runs = [
                self.bundle.model.run(distinct[start : start + _CHUNK_ROWS], bar.update)
                for start in range(0, len(distinct) or 1, _CHUNK_ROWS)
            ]
        outputs = np.concatenate([packed(run) for run in runs])
        results = result_rows(self.bundle, 0, sentences, outputs[which], significance)
        self._check_drift(distinct, outputs[:, : len(self.labels)])
        if explain or explainer:
            generate = writer.texts if writer else None
            results = with_explanations(results, sentences.first, sentences.second, generate)
        return beside_results(table, results)

    def writer(self, explainer: Explainer | None) -> GeneratedExplainer | None:
        """A generated explainer, loaded once. The grounded one needs none."""
        if explainer is None or explainer == GROUNDED:
            return None
        if explainer not in self._writers:
            self._writers[explainer] = GeneratedExplainer(explainer, self.bundle)
        return self._writers[explainer]

    def _check_drift(self, pairs: list[Pair], logits: Floats) -> None:
        drawn = sample_positions(len(pairs))
        drift = drift_of(self.bundle.stored, logits[drawn], [pairs[row] for row in drawn])
        self.drift = drift_record(drift, self.labels)
        if drift.finding in ("text", "class_mix"):
            message = describe_drift(drift, self.labels, self.bundle.record.predictor)
            warnings.warn(message, DriftWarning, stacklevel=3)
