"""A calibrated model, loaded from its folder."""

import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from safetensors import SafetensorError
from safetensors.numpy import load_file

from parasure.common.errors import ModelError
from parasure.common.files import digest
from parasure.conformal.measures import MEASURES, Floats, Integers
from parasure.conformal.predictors import Calibration
from parasure.runtime.manifest import (
    DEFAULT_BACKEND,
    MANIFEST_FILE,
    TRANSFORMERS_FOLDER,
    CalibrationRecord,
    Manifest,
    damaged,
    read_manifest,
)
from parasure.runtime.served import ServedModel
from parasure.storage.places import Location, Place, is_url

# With the weights' hash in the manifest, these decide the logits.
_DESCRIPTION = (
    MANIFEST_FILE,
    f"{TRANSFORMERS_FOLDER}/config.json",
    f"{TRANSFORMERS_FOLDER}/tokenizer.json",
)


@dataclass(frozen=True)
class Bundle:
    manifest: Manifest
    model: ServedModel
    record: CalibrationRecord
    # The calibration rows, from which any predictor and measure can be fitted.
    logits: Floats
    truth: Integers
    calibration: Calibration
    location: str = ""  # where another process can load it from
    fingerprint: str = ""  # the same for all copies

    @classmethod
    def load(cls, folder: Location) -> Self:
        """From a folder, or from an fsspec URL by way of a temporary copy."""
        if not is_url(folder):
            path = Path(folder).expanduser()
            return cls._read(path, str(path.resolve()))
        place = Place.at(folder)
        with tempfile.TemporaryDirectory() as copy:
            try:
                _download(place, Path(copy))
                return cls._read(Path(copy), str(folder))
            except ModelError as error:
                raise ModelError(str(error).replace(copy, str(place))) from error

    @classmethod
    def _read(cls, folder: Path, location: str) -> Self:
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
        model = ServedModel(folder, manifest)
        fingerprint = digest(folder / name for name in _DESCRIPTION)
        return cls(manifest, model, record, logits, truth, calibration, location, fingerprint)

    def p_values(self, logits: Floats) -> Floats:
        return self.calibration.p_values(MEASURES[self.record.measure](logits))


def _download(place: Place, folder: Path) -> None:
    """Only what scoring reads. What is missing is left for loading to report."""

    def fetch(name: str) -> None:
        path = (folder / name).resolve()
        if path.is_relative_to(folder.resolve()) and (place / name).kind() == "file":
            path.parent.mkdir(parents=True, exist_ok=True)
            with (place / name).open() as source, path.open("wb") as copy:
                shutil.copyfileobj(source, copy)

    for name in _DESCRIPTION:
        fetch(name)
    backend = read_manifest(folder).backends.get(DEFAULT_BACKEND)
    if backend and backend.calibration:
        fetch(backend.file)
        fetch(backend.calibration.file)
