"""A calibrated model, loaded from its folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from safetensors import SafetensorError
from safetensors.numpy import load_file

from parasure.common.errors import ModelError
from parasure.conformal.measures import MEASURES, Floats, Integers
from parasure.conformal.predictors import Calibration
from parasure.runtime.manifest import (
    DEFAULT_BACKEND,
    CalibrationRecord,
    Manifest,
    damaged,
    read_manifest,
)
from parasure.runtime.served import ServedModel


@dataclass(frozen=True)
class Bundle:
    manifest: Manifest
    model: ServedModel
    record: CalibrationRecord
    # The calibration rows, from which any predictor and measure can be fitted.
    logits: Floats
    truth: Integers
    calibration: Calibration

    @classmethod
    def load(cls, folder: Path) -> Self:
        manifest = read_manifest(folder)
        backend = manifest.backends.get(DEFAULT_BACKEND)
        if backend is None or backend.calibration is None:
            raise ModelError(
                f"{folder} holds no calibration for the {DEFAULT_BACKEND} back end. "
                f"Run `dvc repro calibrate`, and use the bundle in models/{manifest.task}."
            )
        record = backend.calibration
        try:
            rows = load_file(folder / record.file)
            logits, truth = rows["logits"], rows["truth"]
        except (OSError, SafetensorError, KeyError) as error:
            raise damaged(folder / record.file, error) from error
        calibration = Calibration.fit(MEASURES[record.measure](logits), truth, record.predictor)
        return cls(manifest, ServedModel(folder, manifest), record, logits, truth, calibration)

    def p_values(self, logits: Floats) -> Floats:
        return self.calibration.p_values(MEASURES[self.record.measure](logits))
