"""A calibrated model, loaded from its folder."""

import hashlib
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from parasure.common.calls import warn
from parasure.common.errors import (
    HardwareError,
    MismatchError,
    ModelError,
    SpeedWarning,
    without_credentials,
)
from parasure.common.files import digest
from parasure.conformal.measures import MEASURES, Floats
from parasure.conformal.predictors import is_cross
from parasure.runtime import general
from parasure.runtime.backends import BackendOptions, candidates, options_for, remedy
from parasure.runtime.calibration import (
    ROWS_FILE,
    AnyCalibration,
    CalibrationFile,
    recalibrate_for_marks,
)
from parasure.runtime.manifest import (
    DEFAULT_BACKEND,
    MANIFEST_FILE,
    TRANSFORMERS_FOLDER,
    CalibrationRecord,
    Manifest,
    known_as,
    read_manifest,
)
from parasure.runtime.model_uri import is_general, is_registered
from parasure.runtime.served import Outputs, ServedModel, check_reference
from parasure.tables.locations import Location, PathOrUrl, is_url
from parasure.text.sentences import PASSAGES_VERSION
from parasure.text.tokens import MARKS_VERSION

_Fetch = Callable[[str], None]


@dataclass(frozen=True)
class Bundle:
    """A model, loaded with one back end and that back end's calibration."""

    manifest: Manifest
    model: ServedModel
    record: CalibrationRecord
    stored: CalibrationFile  # the calibration rows, from which any predictor can be fitted
    calibration: AnyCalibration
    location: str = ""  # where another process can load it from
    fingerprint: str = ""  # identifies the model and back end, wherever the bundle is copied
    backend: str = DEFAULT_BACKEND
    requested: BackendOptions = BackendOptions()  # noqa: RUF009 (frozen)
    alias: str | None = None  # such as models:/parasure@champion, if it was loaded by one
    name: str = ""  # the location as the user gave it, for summaries

    @classmethod
    def load(cls, folder: PathOrUrl, requested: BackendOptions | None = None) -> Self:
        """Load a bundle from a folder, an fsspec URL or a `models:` URI, or load `general`.

        It takes the best back end that reproduces its reference logits on this machine, and gives
        a `SpeedWarning` if that is a fallback.
        """
        requested = requested or BackendOptions()
        # The general model's student is calibrated only for CPUs.
        if is_general(folder) and requested.kind != "cpu":
            requested = replace(requested, fast=False)
        with _local_copy(folder, requested) as (path, location, fetch):
            manifest = read_manifest(path)
            names = candidates(manifest, requested, str(folder))
            best = manifest.backends[names[0]]
            has_warned = location == general.GENERAL and path == general.cached_bundle()
            if best.device != requested.kind and requested.precision != "int8" and not has_warned:
                message = (
                    f"The {requested.kind} GPU goes unused, as {folder} isn't calibrated for that. "
                    + remedy(requested, str(folder))
                )
                warn(message, SpeedWarning)
            failures = []
            for name in names:
                try:
                    bundle = cls._read(path, manifest, name, requested.device, fetch)
                    break
                except HardwareError as error:
                    failures.append(_with_remedy(error, manifest, name, requested, str(folder)))
            else:
                raise failures[-1]
        # Another calibration at the same device and precision is just as fast.
        if manifest.backends[name].standard_name != best.standard_name:
            message = f"Scoring with {name} instead of {names[0]}. {failures[0]}"
            warn(message, SpeedWarning)
        alias = str(folder) if is_registered(folder) and folder != location else None
        return replace(bundle._at(location, folder), requested=requested, alias=alias)

    @classmethod
    def load_backend(cls, folder: PathOrUrl, name: str) -> Self:
        """Load a bundle with the named back end, and no fallback."""
        with _local_copy(folder, options_for(name)) as (path, location, fetch):
            return cls._read(path, read_manifest(path), name, "auto", fetch)._at(location, folder)

    def _at(self, location: str, given: PathOrUrl) -> Self:
        bundle = replace(self, location=location, name=without_credentials(str(given)))
        if location != general.GENERAL:
            return bundle
        backend = self.manifest.backends[self.backend]
        # Exports in floating point agree wherever they are made, and int8 ones need not.
        weights = (backend.sha256, backend.hardware) if backend.precision == "int8" else None
        identity = repr((general.version(), backend.standard_name, weights))
        return replace(bundle, fingerprint=hashlib.sha256(identity.encode()).hexdigest())

    @classmethod
    def _read(cls, folder: Path, manifest: Manifest, name: str, device: str, fetch: _Fetch) -> Self:
        record, stored = _read_calibration(folder, manifest, name, fetch)
        backend = manifest.backends[name]

        # These files decide the logits, since the manifest holds the weights' hashes.
        described = [MANIFEST_FILE]
        model = None
        for part in [backend.cascade.full, name] if backend.cascade else [name]:
            spec = manifest.backends[part]
            tokenizer = [f"{spec.tokenizer_folder}/{stem}.json" for stem in ("config", "tokenizer")]
            described += tokenizer
            configs = (f"{fold}/{TRANSFORMERS_FOLDER}/config.json" for fold in spec.folds)
            for file in (*tokenizer, *configs, *(member.file for member in spec.members)):
                fetch(file)
            model = ServedModel(folder, manifest, part, None if device == "auto" else device, model)
            check_reference(model, part, spec)
        assert model
        fingerprint = digest(folder / file for file in described)
        if name != DEFAULT_BACKEND:
            fingerprint = hashlib.sha256(f"{fingerprint} {name}".encode()).hexdigest()
        if model.is_marked:
            fingerprint = hashlib.sha256(f"{fingerprint} {MARKS_VERSION}".encode()).hexdigest()
            if record.marks < MARKS_VERSION:
                fetch(ROWS_FILE)
                stored = recalibrate_for_marks(folder, manifest, model, stored, fingerprint)
        calibration = stored.fit(record.predictor, record.measure)
        return cls(manifest, model, record, stored, calibration, "", fingerprint, name)

    @property
    def knows_passages(self) -> bool:
        """Whether it is calibrated on passages, as this version of Parasure reads them."""
        is_current = self.record.passages_version == PASSAGES_VERSION
        return is_current and bool(self.stored.passage_rows.any())

    @cached_property
    def passage_calibration(self) -> AnyCalibration:
        """The calibration for passages. Without rows of them, it gives every label 1."""
        stored = self.stored if self.knows_passages else replace(self.stored, is_passage=None)
        return stored.fit(self.record.predictor, self.record.measure, passages=True)

    def p_values(self, logits: Floats, draws: Floats | None = None) -> Floats:
        """Compute p-values from logits: for a cross-conformal predictor, each fold model's."""
        return self.calibration.p_values(MEASURES[self.record.measure](logits), draws)

    def p_values_of(self, outputs: Outputs) -> Floats:
        """Compute p-values from the model's outputs.

        A pair that the model can't read gets 1 for every label, so its set leaves none out. So
        does a passage, if the bundle has no calibration for those.
        """
        logits = outputs.by_fold if is_cross(self.record.predictor) else outputs.logits
        assert logits is not None
        p_values = self.p_values(logits, outputs.draws)
        if outputs.is_passage is not None and outputs.is_passage.any():
            scores = MEASURES[self.record.measure](outputs.logits)
            as_passages = self.passage_calibration.p_values(scores, outputs.draws)
            p_values[outputs.is_passage] = as_passages[outputs.is_passage]
        p_values[[row for row, reason in enumerate(outputs.unread or ()) if reason]] = 1
        return p_values


def manifest_at(folder: PathOrUrl) -> Manifest:
    """Read the manifest of a bundle at any location, without loading its model."""
    with _local_copy(folder) as (path, _, _):
        return read_manifest(path)


def calibration_at(folder: PathOrUrl, name: str) -> tuple[CalibrationRecord, CalibrationFile]:
    """Read a back end's stored calibration, even if that back end can't run here."""
    with _local_copy(folder) as (path, _, fetch):
        return _read_calibration(path, read_manifest(path), name, fetch)


def _read_calibration(
    folder: Path, manifest: Manifest, name: str, fetch: _Fetch
) -> tuple[CalibrationRecord, CalibrationFile]:
    backend = manifest.backends.get(name)
    if backend is None or backend.calibration is None:
        raise ModelError(f"{folder} holds no calibration for {name}. Copy the bundle again.")
    record = backend.calibration
    fetch(record.file)
    return record, CalibrationFile.read(folder / record.file, record.sha256)


@contextmanager
def _local_copy(
    folder: PathOrUrl, requested: BackendOptions | None = None
) -> Iterator[tuple[Path, str, _Fetch]]:
    """Yield a bundle's local folder, its lasting location, and a function that fetches a file.

    From a URL, only the files that are read are downloaded. Loading reports any that are missing.
    """
    if is_general(folder):
        with _general_bundle(requested or BackendOptions()) as path:
            yield path, general.GENERAL, lambda _: None
        return
    if is_registered(folder):
        from parasure.runtime.registry import fetch_bundle  # which imports MLflow

        path, version = fetch_bundle(str(folder))
        yield path, version, lambda _: None
        return
    if not is_url(folder):
        path = Path(folder).expanduser()
        yield path, str(path.resolve()), lambda _: None
        return
    remote = Location.at(folder)
    with tempfile.TemporaryDirectory() as copy:

        def fetch(name: str) -> None:
            path = Path(copy, name).resolve()
            inside = path.is_relative_to(Path(copy).resolve())
            if inside and not path.exists() and (remote / name).kind() == "file":
                path.parent.mkdir(parents=True, exist_ok=True)
                with (remote / name).open() as source, path.open("wb") as target:
                    shutil.copyfileobj(source, target)

        with known_as(Path(copy), str(remote)):
            fetch(MANIFEST_FILE)
            yield Path(copy), str(folder), fetch


@contextmanager
def _general_bundle(requested: BackendOptions) -> Iterator[Path]:
    """Yield the general model's folder for the device. `auto` falls back to the CPU's."""
    device = requested.kind if requested.device == "auto" else requested.device
    try:
        path = general.prepared_bundle(device, requested.fast)
    except HardwareError as error:
        if requested.device != "auto" or device == "cpu":
            raise
        warn(f"Scoring on the CPU. {error}", SpeedWarning)
        path = general.prepared_bundle()
    try:
        yield path
    except ModelError as error:
        again = f"Delete {path.parent}, and it is built again"
        raise type(error)(str(error).replace("Copy the bundle again", again)) from error


def _with_remedy(
    error: HardwareError, manifest: Manifest, name: str, requested: BackendOptions, location: str
) -> HardwareError:
    """Add the remedy to a mismatch. Other hardware errors have theirs already."""
    if not isinstance(error, MismatchError):
        return error
    if name == manifest.portable:
        return MismatchError(f"{error} Copy the bundle again, or reinstall Parasure.")
    device = manifest.backends[name].device
    options = requested if device == requested.kind != "cpu" else BackendOptions(device=device)
    return MismatchError(f"{error} {remedy(options, location)}")
