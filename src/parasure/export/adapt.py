"""Calibrating a finished bundle for this machine's processor or GPU."""

from itertools import count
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

_OTHER_BATCHING = 7  # pairs at a time
_SIGNIFICANCE = 0.1
_HOW = {"predictor", "measure", "smoothed"}


def adapt(bundle: Path, requested: BackendOptions, rows: HeldOutRows | None = None) -> list[str]:
    """Add calibrations for the wished device, and return their names. The others stay as they are.

    `rows` are those that it was calibrated on. They are needed unless it holds their text.
    """
    manifest = read_manifest(bundle)
    if requested.precision not in _precisions(requested.kind):
        raise ParameterError(
            f"On {requested.kind}, --precision is one of: {', '.join(_precisions(requested.kind))}."
        )
    rows = rows or HeldOutRows.read(bundle, manifest)
    # Beside fold models, the single model serves `--fast` alone.
    has_student = any(backend.cascade for backend in manifest.backends.values())
    added = []
    with locked(Location.at(bundle / MANIFEST_FILE)):
        for portable in dict.fromkeys([manifest.portable] + [DEFAULT_BACKEND] * has_student):
            run = _Adaptation(bundle, requested, rows, portable)
            run.add_full_and_fast()
            added += run.added
    return added


def adapt_to_any_gpu(bundle: Path, rows: HeldOutRows) -> None:
    """A GPU that can't be used leaves the bundle as it is, which still scores on the CPU."""
    if gpu := hardware.gpu():
        try:
            adapt(bundle, BackendOptions(device=gpu), rows)
        except ModelError as error:
            say(f"warning: {bundle} is not calibrated for the {gpu} GPU: {error}")


def _precisions(kind: str) -> tuple[str, ...]:
    return ("auto", "int8") if kind == "cpu" else ("auto", "float16", "bfloat16", "float32")


class _Adaptation:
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
        known, kind, portable = self.manifest.backends, self._requested.kind, self._portable.backend
        student = next((each for each in known.values() if each.cascade), None)
        name, model = next(filter(None, map(self._offer, self._forms())), (portable, None))
        if model is None and kind != "cpu":
            remedy = "Score with --device cpu, or adapt with another --precision."
            raise ModelError(f"{self._folder} loses too much on {self._device}. {remedy}")
        if student and student.cascade and portable == DEFAULT_BACKEND:
            cascade = student.cascade.model_copy(update={"full": name})
            if kind != "cpu":
                precision = self.manifest.backends[name].precision
                student = student.in_torch(self._folder, kind, precision)
            own = student.model_copy(update={"cascade": cascade})
            self._offer(own, model or self._portable.model)

    def _forms(self) -> list[Backend]:
        """Of the full model, the quickest first."""
        known, kind = self.manifest.backends, self._requested.kind
        portable = known[self._portable.backend]
        if kind == "cpu":
            int8 = backend_name(kind, "int8", cross=bool(portable.folds))
            return [known[int8]] if int8 in known else []
        asked = (
            [self._requested.precision]
            if self._requested.precision != "auto"
            else ["float16", "float32"]
        )
        if len(asked) > 1 and not self._rows.validation.pairs:
            say("No validation rows can check half precision. To use it anyway, add --precision.")
            asked = ["float32"]
        return [portable.in_torch(self._folder, kind, each) for each in asked]

    def _offer(
        self, backend: Backend, full: ServedModel | None = None
    ) -> tuple[str, ServedModel] | None:
        """Its name and model, once it is calibrated here and saved. None if it loses too much."""
        names = (
            backend.standard_name + (f"-{number}" if number > 1 else "") for number in count(1)
        )
        name = next(each for each in names if each not in self.manifest.backends)
        manifest = self.manifest.with_backend(name, backend)
        model = ServedModel(self._folder, manifest, name, self._device, full)
        if same := self._already(backend, model):
            say(f"{same} is calibrated for {model.engine.hardware()} already.")
            return same, model
        record = self._portable.record
        settings = CalibrationSettings(**record.model_dump(include=_HOW))
        checked = bool(self._rows.validation.pairs)
        try:
            check = self._check(name, model) if checked else {"rows": 0, "kept": True}
            if not check["kept"]:
                return None
            manifest = calibrate_backend(
                self._folder,
                manifest,
                name,
                model,
                self._rows,
                settings,
                None if checked else record.temperature,
            )
        except NotFiniteError:
            say(f"{name} overflows, so it is left out.")
            return None
        if checked and not model.engine.same_in_any_batch:
            check |= self._steadiness(manifest, name, model)
        self.manifest = manifest.with_check(name, check)
        self.manifest.save(self._folder)
        self.added.append(name)
        say(f"{name} is now calibrated for {model.engine.hardware()}.")
        return name, model

    def _already(self, backend: Backend, model: ServedModel) -> str | None:
        alike = {"sha256", "device", "precision", "cascade"}
        for name, other in self.manifest.backends.items():
            if other.model_dump(include=alike) == backend.model_dump(include=alike):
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
        given = model.run(pairs).logits, self._full_precision, self._truth("validation")
        check = against_full_model(*given) if model.full else against_full_precision(*given)
        say(describe_check(name, check))
        return check

    def _steadiness(self, manifest: Manifest, name: str, model: ServedModel) -> dict[str, Any]:
        """What other batches do to the validation rows' results."""
        record, pairs = manifest.backends[name].calibration, self._rows.validation.pairs
        assert record
        stored = CalibrationFile.read(self._folder / record.file, record.sha256)
        measure = MEASURES[record.measure]
        calibration = stored.fit(record.predictor, record.measure)
        blocks = np.diff([*range(0, len(pairs), _OTHER_BATCHING), len(pairs)]).tolist()
        both = model.run(pairs), model.run(pairs, None, blocks)
        shares = [probabilities(each.logits, record.temperature) for each in both]
        ranked: list[Any] = [o.by_fold if is_cross(record.predictor) else o.logits for o in both]
        sets = [
            prediction_sets(calibration.p_values(measure(each)), _SIGNIFICANCE) for each in ranked
        ]
        change = float(np.abs(shares[0] - shares[1]).max())
        flipped = float((sets[0] != sets[1]).any(axis=1).mean())
        say(
            f"{name}: in other batches, a probability changes by up to {change:.2g}, and "
            f"{flipped:.1%} of the sets at significance {_SIGNIFICANCE} flip."
        )
        return {"largest_change_between_batchings": change, "sets_flipped": flipped}

    def _truth(self, split: str) -> Any:
        return getattr(self._rows, split).truth_among(self.manifest.labels)
