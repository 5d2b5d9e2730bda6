"""One back end's file in a bundle's `calibration/`, from which any predictor can be fitted."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from parasure.common.files import replacing, sha256
from parasure.conformal.measures import MEASURES, Floats, Integers, Measure
from parasure.conformal.predictors import AnyPredictor, Calibration, CrossCalibration, is_cross
from parasure.runtime.manifest import damaged


@dataclass(frozen=True)
class CalibrationFile:
    # Of the calibration rows, which no model trained on.
    logits: Floats
    truth: Integers
    traits: Floats | None = None
    by_fold: Floats | None = None  # rows by fold models by labels
    # For cross-conformal prediction: each fold's own rows, by the model that didn't train on them.
    fold_logits: tuple[Floats, ...] = ()
    fold_truth: tuple[Integers, ...] = ()

    @classmethod
    def read(cls, path: Path, expected_hash: str | None) -> Self:
        """Raises `ModelError` if the file is damaged or its SHA-256 is not `expected_hash`."""
        try:
            if expected_hash not in (None, sha256(path)):
                raise ValueError("it is not the calibration that the manifest describes")
            found = load_file(path)
            folds = range(sum(name.startswith("fold_truth.") for name in found))
            return cls(
                found["logits"],
                found["truth"],
                found.get("traits"),
                found.get("by_fold"),
                tuple(found[f"fold_logits.{number}"] for number in folds),
                tuple(found[f"fold_truth.{number}"] for number in folds),
            )
        except (OSError, SafetensorError, KeyError, ValueError) as error:
            raise damaged(path, error) from error

    def save(self, path: Path) -> None:
        arrays: dict[str, Any] = {}
        for name, value in vars(self).items():
            if isinstance(value, tuple):
                arrays |= {f"{name}.{number}": each for number, each in enumerate(value)}
            elif value is not None:
                arrays[name] = value
        with replacing(path) as aside:
            aside.write_bytes(save({name: np.ascontiguousarray(a) for name, a in arrays.items()}))

    def fit(self, predictor: AnyPredictor, measure: Measure) -> Calibration | CrossCalibration:
        scores = MEASURES[measure]
        if is_cross(predictor):
            own = list(map(scores, self.fold_logits))
            return CrossCalibration.fit(own, self.fold_truth, predictor)
        return Calibration.fit(scores(self.logits), self.truth, predictor)
