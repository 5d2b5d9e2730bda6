"""Finding the calibration that a scored file came from."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
import polars as pl

from parasure.common.errors import DataError, HardwareError
from parasure.common.labels import LABELS
from parasure.conformal.measures import Floats
from parasure.runtime.bundle import Bundle, calibration_at, manifest_at
from parasure.runtime.calibration_file import CalibrationFile
from parasure.runtime.manifest import Backend, CalibrationRecord, Manifest
from parasure.scoring.scored import ScoredFile
from parasure.scoring.scorer import Scorer
from parasure.storage.places import Location

_PAIRS_CHECKED = 24
_TOLERANCE = {"float16": 5e-3, "bfloat16": 3e-2}  # of a probability or p-value, between batchings
_EXACT_ENOUGH = 1e-4


def likely_model(scored: ScoredFile) -> str:
    task = "binary" if set(scored.labels) == set(LABELS["binary"]) else "spt"
    return str(scored.about.get("model") or f"models/{task}")


def find_calibration(
    model: Location, scored: ScoredFile, sample: pl.DataFrame, texts: tuple[str, str] | None
) -> tuple[Manifest, CalibrationRecord, CalibrationFile]:
    """Parquet names its back end. For other formats, a few rows of `sample` are scored again."""
    manifest = manifest_at(model)
    fits = set(manifest.labels) == set(scored.labels)
    names = [name for name, backend in manifest.backends.items() if fits and backend.calibration]
    if named := scored.about.get("backend"):
        same = {"sha256", "calibration", "device", "precision", "cascade"}
        own = Backend.model_validate(named).model_dump(include=same)
        names = [n for n in names if manifest.backends[n].model_dump(include=same) == own]
    elif names and not sample.is_empty():
        if texts is None:
            raise DataError(
                f"Can't tell which columns of {scored.files[0].place} hold the sentences, which "
                "show what scored it. Give --columns A B, or --labelled."
            )
        gaps = [(_gap(bundle, sample, texts), bundle) for bundle in _loadable(model, names)]
        for (gap, _), bundle in sorted(gaps, key=lambda each: each[0]):
            if gap <= _TOLERANCE.get(manifest.backends[bundle.backend].precision, _EXACT_ENOUGH):
                return manifest, bundle.record, bundle.stored
        names = []
    if not names:
        raise DataError(
            f"{model} did not score {scored.files[0].place}, or not in a way that runs here. "
            "Give the bundle that did with --model, or a labelled sheet with --labelled."
        )
    record, stored = calibration_at(model, names[0])
    if record.marks < scored.about.get("marks", 0):  # it was calibrated again for this file
        stored = Bundle.load_backend(model, names[0]).stored
    return manifest, record, stored


def _loadable(model: Location, names: list[str]) -> Iterator[Bundle]:
    """The back ends that run here, also as they were before any new quantity marks."""
    for name in names:
        with suppress(HardwareError):
            yield (bundle := Bundle.load_backend(model, name))
            record, stored = calibration_at(model, name)
            if not np.array_equal(stored.logits, bundle.logits):
                calibration = stored.fit(record.predictor, record.measure)
                yield replace(bundle, file=stored, logits=stored.logits, calibration=calibration)


def _gap(bundle: Bundle, sample: pl.DataFrame, texts: tuple[str, str]) -> tuple[float, float]:
    """The usual and the mean difference of a row. The mean tells a cascade from its full model."""
    rows = sample.head(_PAIRS_CHECKED)
    again = Scorer(bundle).score(rows.select(rows[name] for name in texts), 0.5, columns=texts)
    names = [f"{kind}_{label}" for kind in ("prob", "p") for label in bundle.manifest.labels]
    names = [name for name in names if name in rows.columns]
    gaps: Floats = np.abs(again[names].to_numpy() - rows[names].to_numpy()).max(axis=1)
    return float(np.nanmedian(gaps)), float(np.nanmean(gaps))
