"""Calibrating a finished bundle for this machine's processor or GPU."""

from itertools import chain, count
from pathlib import Path
from typing import Any

import numpy as np

from parasure.common.console import say
from parasure.common.errors import MismatchError, ModelError, NotFiniteError, ParameterError
from parasure.conformal.measures import MEASURES, Floats, probabilities
from parasure.conformal.predictors import is_cross, prediction_sets
from parasure.export.calibrate import calibrate_backend
from parasure.export.int8 import against_full_model, against_full_precision, describe_check
from parasure.export.settings import CalibrationSettings
from parasure.runtime.backends import BackendOptions
from parasure.runtime.bundle import Bundle
from parasure.runtime.calibration import CalibrationFile, HeldOutRows
from parasure.runtime.engines import hardware
from parasure.runtime.manifest import (
    DEFAULT_BACKEND,
    MANIFEST_FILE,
    Backend,
    Manifest,
    backend_name,
    read_manifest,
)
from parasure.runtime.served import ServedModel, check_reference
from parasure.tables.locations import Location
from parasure.tables.locks import locked

_OTHER_BATCH_SIZE = 7  # pairs, to measure how much batching changes a result
_SIGNIFICANCE = 0.1


def adapt(bundle: Path, requested: BackendOptions, rows: HeldOutRows | None = None) -> list[str]:
    """Add back ends calibrated for the requested device, and return their names.

    The other back ends stay as they are. `rows` are those that the bundle was calibrated on. They
    are needed unless it holds their text.
    """
    manifest = read_manifest(bundle)
    precisions = ["int8"] if requested.kind == "cpu" else ["float16", "bfloat16", "float32"]
    if requested.precision not in ("auto", *precisions):
        raise ParameterError(
            f"On {requested.kind}, --precision is one of: auto, {', '.join(precisions)}."
        )
    rows = rows or HeldOutRows.read(bundle, manifest)
    # Beside fold models, the single model serves `--fast` alone.
    has_student = any(backend.cascade for backend in manifest.backends.values())
    added = []
    with locked(Location.at(bundle / MANIFEST_FILE)):
        for portable in dict.fromkeys([manifest.portable] + [DEFAULT_BACKEND] * has_student):
            adaptation = _Adaptation(bundle, requested, rows, portable)
            adaptation.add_full_and_fast()
            added += adaptation.added
    return added


def adapt_to_any_gpu(bundle: Path, rows: HeldOutRows) -> None:
    """Adapt the bundle to this machine's GPU, if it has one.

    A GPU that can't be used is only a warning, since the bundle still scores on the CPU.
    """
    if gpu := hardware.gpu():
        try:
            adapt(bundle, BackendOptions(device=gpu), rows)
        except ModelError as error:
            say(f"warning: {bundle} is not calibrated for the {gpu} GPU: {error}")


class _Adaptation:
    """Adds one model's back ends for a device. `portable` names its float32 back end."""

    def __init__(
        self, folder: Path, requested: BackendOptions, rows: HeldOutRows, portable: str
    ) -> None:
        self._folder, self._requested = folder, requested
        self._device = requested.kind if requested.device == "auto" else requested.device
        self._portable = Bundle.load_backend(folder, portable)
        self.manifest = self._portable.manifest
        self._rows = rows
        if not rows.are_those_of(self._portable.stored, self.manifest.labels):
            raise ModelError(
                f"These are not the rows that {folder} was calibrated on. Give --splits the "
                "data/splits of the run that made it, or --labelled the file that calibrated it."
            )
        self._full_precision: Floats | None = None
        self.added: list[str] = []

    def add_full_and_fast(self) -> None:
        """Add the quickest back end that loses little, and a cascade in front of it."""
        kind = self._requested.kind
        portable = self._portable.backend
        student = next((other for other in self.manifest.backends.values() if other.cascade), None)
        name, model = next(
            filter(None, map(self._try_adding, self._candidates())), (portable, None)
        )
        if model is None and kind != "cpu":
            remedy = "Score with --device cpu, or adapt with another --precision."
            raise ModelError(f"{self._folder} loses too much accuracy on {self._device}. {remedy}")
        if student and student.cascade and portable == DEFAULT_BACKEND:
            cascade = student.cascade.model_copy(update={"full": name})
            if kind != "cpu":
                precision = self.manifest.backends[name].precision
                student = student.in_torch(self._folder, kind, precision)
            student = student.model_copy(update={"cascade": cascade})
            self._try_adding(student, model or self._portable.model)

    def _candidates(self) -> list[Backend]:
        """List the full model's possible back ends on this device, the quickest first."""
        backends = self.manifest.backends
        portable = backends[self._portable.backend]
        if self._requested.kind == "cpu":
            int8 = backend_name("cpu", "int8", cross=bool(portable.folds))
            return [backends[int8]] if int8 in backends else []
        if self._requested.precision != "auto":
            precisions = [self._requested.precision]
        elif self._rows.validation.pairs:
            precisions = ["float16", "float32"]
        else:
            say("No validation rows can check half precision. To use it anyway, add --precision.")
            precisions = ["float32"]
        return [portable.in_torch(self._folder, self._requested.kind, name) for name in precisions]

    def _try_adding(
        self, backend: Backend, full: ServedModel | None = None
    ) -> tuple[str, ServedModel] | None:
        """Calibrate and save a back end, and return its name and model.

        Return None if it overflows or loses too much accuracy.
        """
        names = chain([backend.standard_name], (f"{backend.standard_name}-{n}" for n in count(2)))
        name = next(name for name in names if name not in self.manifest.backends)
        manifest = self.manifest.with_backend(name, backend)
        model = ServedModel(self._folder, manifest, name, self._device, full)
        if existing := self._calibrated_equal(backend, model):
            say(f"{existing} is calibrated for {model.engine.hardware()} already.")
            return existing, model
        record = self._portable.record
        settings = CalibrationSettings(
            **record.model_dump(include={"predictor", "measure", "smoothed"})
        )
        can_validate = bool(self._rows.validation.pairs)
        temperature = None if can_validate else record.temperature
        try:
            check = self._check(name, model) if can_validate else {"rows": 0, "kept": True}
            if not check["kept"]:
                return None
            manifest = calibrate_backend(
                self._folder, manifest, name, model, self._rows, settings, temperature
            )
        except NotFiniteError:
            say(f"{name} overflows, so it is left out.")
            return None
        if can_validate and not model.engine.same_in_any_batch:
            check |= self._batching_effect(manifest, name, model)
        self.manifest = manifest.with_check(name, check)
        self.manifest.save(self._folder)
        self.added.append(name)
        say(f"{name} is now calibrated for {model.engine.hardware()}.")
        return name, model

    def _calibrated_equal(self, backend: Backend, model: ServedModel) -> str | None:
        """Return the name of an equal back end whose calibration holds on this machine, if any."""
        identity = {"sha256", "device", "precision", "cascade"}
        for name, other in self.manifest.backends.items():
            if other.model_dump(include=identity) == backend.model_dump(include=identity):
                try:
                    check_reference(model, name, other)
                    return name
                except MismatchError:
                    continue
        return None

    def _check(self, name: str, model: ServedModel) -> dict[str, Any]:
        pairs = self._rows.validation.pairs
        if self._full_precision is None:
            self._full_precision = self._portable.model.run(pairs).logits
        truth = self._rows.validation.truth_among(self.manifest.labels)
        compare = against_full_model if model.full else against_full_precision
        check = compare(model.run(pairs).logits, self._full_precision, truth)
        say(describe_check(name, check))
        return check

    def _batching_effect(self, manifest: Manifest, name: str, model: ServedModel) -> dict[str, Any]:
        """Measure how much other batch sizes change the validation rows' probabilities and sets."""
        pairs = self._rows.validation.pairs
        record = manifest.backends[name].calibration
        assert record
        stored = CalibrationFile.read(self._folder / record.file, record.sha256)
        measure = MEASURES[record.measure]
        calibration = stored.fit(record.predictor, record.measure)
        blocks = np.diff([*range(0, len(pairs), _OTHER_BATCH_SIZE), len(pairs)]).tolist()
        shares, sets = [], []
        for outputs in (model.run(pairs), model.run(pairs, None, blocks)):
            logits: Any = outputs.by_fold if is_cross(record.predictor) else outputs.logits
            shares.append(probabilities(outputs.logits, record.temperature))
            sets.append(prediction_sets(calibration.p_values(measure(logits)), _SIGNIFICANCE))
        change = float(np.abs(shares[0] - shares[1]).max())
        flipped = float((sets[0] != sets[1]).any(axis=1).mean())
        say(
            f"{name}: in other batches, a probability changes by up to {change:.2g}, and "
            f"{flipped:.1%} of the sets at significance {_SIGNIFICANCE} flip."
        )
        return {"largest_change_between_batchings": change, "sets_flipped": flipped}
