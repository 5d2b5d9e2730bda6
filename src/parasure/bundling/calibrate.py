"""Calibrating an exported model, through the very function that will score with it."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import save

from parasure.bundling.rows import HeldOutRows
from parasure.common.console import progress, say
from parasure.common.examples import Examples
from parasure.common.files import replacing
from parasure.common.settings import Settings
from parasure.conformal.measures import Measure
from parasure.conformal.predictors import Predictor
from parasure.conformal.temperature import fit_temperature
from parasure.runtime.manifest import (
    DEFAULT_BACKEND,
    MANIFEST_FILE,
    CalibrationRecord,
    Manifest,
    read_manifest,
)
from parasure.runtime.reference import reference_logits
from parasure.runtime.served import ServedModel


class CalibrationSettings(Settings):
    predictor: Predictor
    measure: Measure
    keep_rows: bool = True


def calibrate(
    exported: Path,
    validation: Examples,
    calibration: Examples,
    settings: CalibrationSettings,
    provenance: dict[str, Any],
    output: Path,
    fast: Path | None = None,
) -> None:
    """Copy the bundle to `output`, with the cascade in `fast`, and calibrate each back end."""
    manifest, rows = read_manifest(exported), HeldOutRows(validation, calibration)
    for part in filter(None, (exported, fast)):
        content = read_manifest(part)
        skipped = shutil.ignore_patterns(MANIFEST_FILE)
        shutil.copytree(part, output, False, skipped, shutil.copyfile, dirs_exist_ok=True)
        changes = {
            "backends": manifest.backends | content.backends,
            "checks": manifest.checks | content.checks,
            "provenance": provenance | manifest.provenance | content.provenance,
        }
        manifest = manifest.model_copy(update=changes)
    for name in manifest.backends:
        model = ServedModel(output, manifest, name)
        manifest = calibrate_backend(output, manifest, name, model, rows, settings)
    record = manifest.backends[DEFAULT_BACKEND].calibration
    assert record
    say(f"Calibration rows: {', '.join(f'{n} {label}' for label, n in record.rows.items())}.")
    if settings.keep_rows:
        rows.save(output)
        say(f"{output} holds the text of these and the validation rows (calibration.keep_rows).")
    manifest.save(output)


def calibrate_backend(
    bundle: Path,
    manifest: Manifest,
    name: str,
    model: ServedModel,
    rows: HeldOutRows,
    settings: CalibrationSettings,
) -> Manifest:
    """Write its calibration file, and return the manifest that names it, not yet saved.

    The temperature is fitted on validation.
    """
    total = len(rows.validation.pairs) + len(rows.calibration.pairs)
    with progress(f"Calibrating {manifest.task}, {name}", total) as bar:
        validation = model.run(rows.validation.pairs, bar.update).logits
        logits = model.run(rows.calibration.pairs, bar.update).logits
    truth = rows.calibration.truth_among(manifest.labels)
    counts = np.bincount(truth, minlength=len(manifest.labels)).tolist()
    record = CalibrationRecord(
        file=f"calibration/{name}.safetensors",
        predictor=settings.predictor,
        measure=settings.measure,
        temperature=fit_temperature(validation, rows.validation.truth_among(manifest.labels)),
        rows=dict(zip(manifest.labels, counts, strict=True)),
    )
    with replacing(bundle / record.file) as aside:
        aside.write_bytes(save({"logits": logits, "truth": truth}))
    changes = {
        "calibration": record,
        "hardware": model.engine.hardware(),
        "reference": reference_logits(model),
    }
    return manifest.with_backend(name, manifest.backends[name].model_copy(update=changes))
