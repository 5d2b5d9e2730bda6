"""Calibrating an exported model, through the very function that will score with it."""

import shutil
from collections import ChainMap, Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from parasure.common.console import progress, say
from parasure.common.files import sha256
from parasure.common.labels import Examples
from parasure.conformal.measures import fit_temperature
from parasure.conformal.predictors import for_one_model, is_cross
from parasure.export.settings import CalibrationSettings
from parasure.runtime.calibration import HeldOutRows
from parasure.runtime.manifest import MANIFEST_FILE, CalibrationRecord, Manifest, read_manifest
from parasure.runtime.served import ServedModel, reference_logits
from parasure.scoring.passages.routing import is_passage_pair, model_outputs
from parasure.text.sentences import PASSAGES_VERSION
from parasure.text.tokens import MARKS_VERSION


def calibrate(
    exported: Path,
    validation: Examples,
    calibration: Examples,
    settings: CalibrationSettings,
    provenance: dict[str, Any],
    output: Path,
    fast: Path | None = None,
    *,
    folds: Path | None = None,
    held_out: Sequence[Examples] = (),
) -> None:
    """Copy the exported bundle to `output`, and calibrate each of its back ends.

    The copy also gets the cascade in `fast`, and the fold models in `folds`. `held_out` has, for
    each fold model, the rows that it did not train on.
    """
    manifest = read_manifest(exported)
    for part in filter(None, (exported, fast, folds)):
        addition = read_manifest(part)
        skipped = shutil.ignore_patterns(MANIFEST_FILE)
        shutil.copytree(part, output, False, skipped, shutil.copyfile, dirs_exist_ok=True)
        changes = {
            "backends": manifest.backends | addition.backends,
            "checks": manifest.checks | addition.checks,
            "provenance": provenance | manifest.provenance | addition.provenance,
        }
        manifest = manifest.model_copy(update=changes)
    if held_out:  # fold models calibrate only the pairs that are read whole
        portable = ServedModel(output, manifest, manifest.portable)
        held_out = [_without_passages(fold, portable) for fold in held_out]
    rows = HeldOutRows(validation, calibration, tuple(held_out))
    fitted = ChainMap(*(check.get("temperatures", {}) for check in manifest.checks.values()))
    for name in manifest.backends:
        model = ServedModel(output, manifest, name)
        manifest = calibrate_backend(
            output, manifest, name, model, rows, settings, fitted.get(name)
        )
    record = manifest.backends[manifest.portable].calibration
    assert record
    say(f"Calibration rows: {', '.join(f'{n} {label}' for label, n in record.rows.items())}.")
    if record.passages:
        say(f"Passages, which are calibrated apart: {sum(record.passages.values()):,}.")
    if settings.keep_rows:
        manifest = rows.save(output, manifest)
        say(f"{output} holds the text of these and the validation rows (calibration.keep_rows).")
    manifest.save(output)


def calibrate_backend(
    bundle: Path,
    manifest: Manifest,
    name: str,
    model: ServedModel,
    rows: HeldOutRows,
    settings: CalibrationSettings,
    temperature: float | None = None,
) -> Manifest:
    """Write a back end's calibration file, and return the manifest that names it, not yet saved.

    Unless it is given, the temperature is fitted on validation. A back end without fold models,
    such as that of `--fast`, is calibrated inductively whatever the predictor.
    """
    labels = manifest.labels
    file = f"calibration/{name}.safetensors"
    with_folds = is_cross(settings.predictor) and bool(manifest.backends[name].folds)
    pairs = rows.size(with_folds) + (0 if temperature else len(rows.validation.pairs))
    with progress(f"Calibrating {manifest.task}, {name}", pairs) as bar:
        if not temperature:
            validation = model.run(rows.validation.pairs, bar.update).logits
            temperature = fit_temperature(validation, rows.validation.truth_among(labels))
        outputs = model_outputs(model, rows.calibration.pairs, bar.update)
        stored = rows.run_through(model, outputs, with_folds, bar.update)
    stored.save(bundle / file)
    is_passage = stored.passage_rows
    truth = np.concatenate(stored.fold_truth) if with_folds else stored.truth[~is_passage]
    record = CalibrationRecord(
        file=file,
        predictor=settings.predictor if with_folds else for_one_model(settings.predictor),
        measure=settings.measure,
        smoothed=settings.smoothed,
        temperature=temperature,
        rows=dict(zip(labels, np.bincount(truth, minlength=len(labels)).tolist(), strict=True)),
        sha256=sha256(bundle / file),
        marks=MARKS_VERSION,
        passages=Counter(labels[number] for number in stored.truth[is_passage]),
        passages_version=PASSAGES_VERSION,
    )
    changes = {
        "calibration": record,
        "hardware": model.engine.hardware(),
        "reference": reference_logits(model),
    }
    return manifest.with_backend(name, manifest.backends[name].model_copy(update=changes))


def _without_passages(rows: Examples, model: ServedModel) -> Examples:
    kept = [row for row, pair in enumerate(rows.pairs) if not is_passage_pair(model, pair)]
    return Examples([rows.pairs[row] for row in kept], rows.truth[kept], rows.labels)
