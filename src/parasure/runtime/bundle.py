"""A calibrated model, loaded from its folder."""

import hashlib
import shutil
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from parasure.common.errors import HardwareError, MismatchError, ModelError, SpeedWarning
from parasure.common.files import digest
from parasure.conformal.measures import MEASURES, Floats
from parasure.conformal.predictors import Calibration, CrossCalibration, is_cross
from parasure.runtime.backends import BackendOptions, candidates, remedy
from parasure.runtime.calibration import ROWS_FILE, CalibrationFile, renewed
from parasure.runtime.manifest import (
    DEFAULT_BACKEND,
    MANIFEST_FILE,
    TRANSFORMERS_FOLDER,
    CalibrationRecord,
    Manifest,
    known_as,
    read_manifest,
)
from parasure.runtime.model_uri import is_registered
from parasure.runtime.served import Outputs, ServedModel, check_reference
from parasure.tables.locations import Location, PathOrUrl, is_url
from parasure.text.tokens import MARKS_VERSION

Fetch = Callable[[str], None]


@dataclass(frozen=True)
class Bundle:
    manifest: Manifest
    model: ServedModel
    record: CalibrationRecord
    stored: CalibrationFile  # the calibration rows, from which any predictor can be fitted
    calibration: Calibration | CrossCalibration
    location: str = ""  # where another process can load it from
    fingerprint: str = ""  # the same for all copies, with this back end
    backend: str = DEFAULT_BACKEND
    requested: BackendOptions = BackendOptions()  # noqa: RUF009 (frozen)
    alias: str | None = None  # such as models:/parasure@champion, if it was loaded by one

    @classmethod
    def load(cls, folder: PathOrUrl, requested: BackendOptions | None = None) -> Self:
        """From a folder, an fsspec URL or MLflow, with the best back end that is right here."""
        requested = requested or BackendOptions()
        with _at_hand(folder) as (path, location, fetch):
            manifest = read_manifest(path)
            names = candidates(manifest, requested, str(folder))
            if (
                manifest.backends[names[0]].device != requested.kind
                and requested.precision != "int8"
            ):
                unused = (
                    f"The {requested.kind} GPU goes unused, as {folder} isn't calibrated for that."
                )
                _warn(f"{unused} {remedy(requested, str(folder))}")
            failed: tuple[str, HardwareError] | None = None
            for name in names:
                try:
                    loaded = cls._read(path, manifest, name, requested.device, fetch)
                except HardwareError as error:
                    explained = _with_remedy(error, manifest, name, requested, folder)
                    if name == names[-1]:
                        raise explained from None
                    failed = failed or (name, explained)
                    continue
                # Another calibration of the same form is as quick.
                if (
                    failed
                    and manifest.backends[failed[0]].standard_name
                    != manifest.backends[name].standard_name
                ):
                    _warn(f"Scoring with {name} instead of {failed[0]}. {failed[1]}")
                alias = str(folder) if is_registered(folder) and folder != location else None
                return replace(loaded, location=location, requested=requested, alias=alias)
        raise AssertionError("the last candidate either loads or raises")

    @classmethod
    def load_backend(cls, folder: PathOrUrl, name: str) -> Self:
        """With that back end or not at all."""
        with _at_hand(folder) as (path, location, fetch):
            manifest = read_manifest(path)
            return replace(cls._read(path, manifest, name, "auto", fetch), location=location)

    @classmethod
    def _read(cls, folder: Path, manifest: Manifest, name: str, device: str, fetch: Fetch) -> Self:
        record, rows = _calibration(folder, manifest, name, fetch)
        backend = manifest.backends[name]

        # With the weights' hashes in the manifest, these decide the logits.
        described, model = [MANIFEST_FILE], None
        for part in [backend.cascade.full, name] if backend.cascade else [name]:
            own = manifest.backends[part]
            described += [f"{own.tokenizer_folder}/{each}.json" for each in ("config", "tokenizer")]
            configs = (f"{fold}/{TRANSFORMERS_FOLDER}/config.json" for fold in own.folds)
            for file in (*described[-2:], *configs, *(member.file for member in own.members)):
                fetch(file)
            model = ServedModel(folder, manifest, part, None if device == "auto" else device, model)
            check_reference(model, part, own)
        assert model
        fingerprint = digest(folder / file for file in described)
        if name != DEFAULT_BACKEND:
            fingerprint = hashlib.sha256(f"{fingerprint} {name}".encode()).hexdigest()
        if model.is_marked:
            fingerprint = hashlib.sha256(f"{fingerprint} {MARKS_VERSION}".encode()).hexdigest()
            if record.marks < MARKS_VERSION:
                fetch(ROWS_FILE)
                rows = renewed(folder, manifest, model, rows, fingerprint)
        calibration = rows.fit(record.predictor, record.measure)
        return cls(manifest, model, record, rows, calibration, "", fingerprint, name)

    def p_values(self, logits: Floats, draws: Floats | None = None) -> Floats:
        """A cross-conformal predictor takes each fold model's logits."""
        return self.calibration.p_values(MEASURES[self.record.measure](logits), draws)

    def p_values_of(self, outputs: Outputs) -> Floats:
        """A pair that the model can't read gets 1 for every label, so no set leaves one out."""
        logits = outputs.by_fold if is_cross(self.record.predictor) else outputs.logits
        assert logits is not None
        p_values = self.p_values(logits, outputs.draws)
        p_values[[row for row, reason in enumerate(outputs.unread or ()) if reason]] = 1
        return p_values


def manifest_at(folder: PathOrUrl) -> Manifest:
    with _at_hand(folder) as (path, _, _):
        return read_manifest(path)


def calibration_at(folder: PathOrUrl, name: str) -> tuple[CalibrationRecord, CalibrationFile]:
    """As the bundle stores it, for a back end that need not be able to run here."""
    with _at_hand(folder) as (path, _, fetch):
        return _calibration(path, read_manifest(path), name, fetch)


def _calibration(
    folder: Path, manifest: Manifest, name: str, fetch: Fetch
) -> tuple[CalibrationRecord, CalibrationFile]:
    backend = manifest.backends.get(name)
    if backend is None or backend.calibration is None:
        raise ModelError(f"{folder} holds no calibration for {name}. Copy the bundle again.")
    fetch(backend.calibration.file)
    record = backend.calibration
    return record, CalibrationFile.read(folder / record.file, record.sha256)


@contextmanager
def _at_hand(folder: PathOrUrl) -> Iterator[tuple[Path, str, Fetch]]:
    """A local folder, where another process finds it, and what brings one of its files there.

    Of a URL, only what is read is downloaded. What is missing is left for loading to report.
    """
    if is_registered(folder):
        from parasure.runtime.registry import fetch_bundle  # which imports MLflow

        path, version = fetch_bundle(str(folder))
        yield path, version, lambda _: None
        return
    if not is_url(folder):
        path = Path(folder).expanduser()
        yield path, str(path.resolve()), lambda _: None
        return
    place = Location.at(folder)
    with tempfile.TemporaryDirectory() as copy:

        def fetch(name: str) -> None:
            path = Path(copy, name).resolve()
            inside = path.is_relative_to(Path(copy).resolve())
            if inside and not path.exists() and (place / name).kind() == "file":
                path.parent.mkdir(parents=True, exist_ok=True)
                with (place / name).open() as source, path.open("wb") as target:
                    shutil.copyfileobj(source, target)

        with known_as(Path(copy), str(place)):
            fetch(MANIFEST_FILE)
            yield Path(copy), str(folder), fetch


def _with_remedy(
    error: HardwareError,
    manifest: Manifest,
    name: str,
    requested: BackendOptions,
    folder: PathOrUrl,
) -> HardwareError:
    if not isinstance(error, MismatchError):
        return error
    if name == manifest.portable:
        return MismatchError(f"{error} Copy the bundle again, or reinstall Parasure.")
    device = manifest.backends[name].device
    own = requested if device == requested.kind != "cpu" else BackendOptions(device=device)
    return MismatchError(f"{error} {remedy(own, str(folder))}")


def _warn(message: str) -> None:
    warnings.warn(message, SpeedWarning, stacklevel=4)
