"""Calibrating an exported model, through the very function that will score with it."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import save

from parasure.common.console import progress, say
from parasure.common.examples import Examples
from parasure.common.settings import Settings
from parasure.conformal.measures import Measure
from parasure.conformal.predictors import Predictor
from parasure.conformal.temperature import fit_temperature
from parasure.runtime.manifest import DEFAULT_BACKEND, CalibrationRecord, read_manifest
from parasure.runtime.served import ServedModel


class CalibrationSettings(Settings):
    predictor: Predictor
    measure: Measure


def calibrate(
    exported: Path,
    validation: Examples,
    calibration: Examples,
    settings: CalibrationSettings,
    provenance: dict[str, Any],
    output: Path,
) -> None:
    """Copy the bundle to `output` with its calibration. The temperature is fitted on validation."""
    manifest = read_manifest(exported)
    model = ServedModel(exported, manifest)
    rows = len(validation.pairs) + len(calibration.pairs)
    with progress(f"Calibrating {manifest.task}", rows) as bar:
        validation_logits = model.run(validation.pairs, bar.update).logits
        logits = model.run(calibration.pairs, bar.update).logits
    truth = calibration.truth_among(manifest.labels)
    counts = np.bincount(truth, minlength=len(manifest.labels)).tolist()
    record = CalibrationRecord(
        file=f"calibration/{DEFAULT_BACKEND}.safetensors",
        predictor=settings.predictor,
        measure=settings.measure,
        temperature=fit_temperature(validation_logits, validation.truth_among(manifest.labels)),
        rows=dict(zip(manifest.labels, counts, strict=True)),
    )
    say(f"Calibration rows: {', '.join(f'{n} {label}' for label, n in record.rows.items())}.")

    shutil.copytree(exported, output, dirs_exist_ok=True, copy_function=shutil.copyfile)
    (output / record.file).parent.mkdir(exist_ok=True)
    (output / record.file).write_bytes(save({"logits": logits, "truth": truth}))
    backend = manifest.backends[DEFAULT_BACKEND].model_copy(update={"calibration": record})
    changes = {
        "backends": {DEFAULT_BACKEND: backend},
        "provenance": {**provenance, **manifest.provenance},
    }
    manifest.model_copy(update=changes).save(output)
