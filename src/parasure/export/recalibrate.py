"""`parasure calibrate`: a new bundle from a finished model and a user's labelled pairs."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from parasure.common.console import say
from parasure.common.errors import (
    DataError,
    HardwareError,
    ModelError,
    NotFiniteError,
    ParameterError,
)
from parasure.common.files import emptied, swap_in
from parasure.common.labels import Examples
from parasure.conformal.predictors import for_one_model, is_cross
from parasure.conformal.significance import Significance, by_label
from parasure.export.calibrate import calibrate_backend
from parasure.export.settings import CalibrationSettings
from parasure.runtime.bundle import Bundle
from parasure.runtime.calibration import ROWS_FILE, HeldOutRows
from parasure.runtime.manifest import (
    FAST_FOLDER,
    FOLDS_FOLDER,
    MANIFEST_FILE,
    TRANSFORMERS_FOLDER,
    Manifest,
    known_as,
    read_manifest,
)
from parasure.runtime.model_uri import is_registered
from parasure.runtime.served import ServedModel
from parasure.scoring.results import warn_of_small_classes
from parasure.tables.labelled import read_labelled
from parasure.tables.locations import Location, is_url
from parasure.tables.locks import locked
from parasure.tables.options import ReadOptions
from parasure.text.normalise import canonical_pair

_MODEL_FOLDERS = ("onnx", TRANSFORMERS_FOLDER, FAST_FOLDER, FOLDS_FOLDER)


def calibrate_on(
    labelled: str,
    output: str,
    model: str,
    *,
    label_map: str | None,
    label_column: str | None,
    validation: str | None,
    options: ReadOptions,
    significance: Significance,
    changes: dict[str, Any],
) -> None:
    """`changes` are the calibration settings that the user has named."""
    if url := next(filter(is_url, (model, output)), None):
        raise ParameterError(f"{Location.at(url)} is no local folder. Work on a local copy.")
    folder, target = Path(model).expanduser(), Path(output).expanduser()
    if is_registered(model):
        from parasure.runtime.registry import fetch_bundle  # which imports MLflow

        folder, _ = fetch_bundle(model)
    check_output(target, folder)
    how, classifier = {"predictor": "mondrian", "measure": "softmax", "smoothed": False}, None
    if (folder / MANIFEST_FILE).exists():
        if label_map is not None:
            raise ParameterError(f"{folder} is a bundle, which has labels. Leave out --label-map.")
        manifest = read_manifest(folder)
        labels = manifest.labels
        if record := manifest.backends[manifest.portable].calibration:
            how = record.model_dump(include=set(how))
            how["predictor"] = for_one_model(record.predictor)
    elif label_map is not None or (folder / "config.json").exists():
        from parasure.export.wrap import Classifier  # a bundle needs no torch

        classifier = Classifier.load(str(folder) if folder.exists() else model, label_map)
        labels = classifier.labels
    else:
        raise ModelError(
            f"There is no model bundle at {folder}. Give the folder of one with --model, "
            "or add --label-map if it is a Hugging Face classifier."
        )
    settings = _settings(how | changes)
    by_label(significance, labels)

    read = partial(read_labelled, labels=labels, options=options, column=label_column)
    rows = read(labelled, output=Location.at(target))
    own = read(validation, output=Location.at(target)) if validation else None
    if own and {canonical_pair(*p) for p in own.pairs} & {canonical_pair(*p) for p in rows.pairs}:
        raise DataError("--validation shares pairs with the calibration rows. Remove them from it.")
    source = (
        ModelSource(model, partial(classifier.write, validation=own))
        if classifier
        else copy_of(folder)
    )
    kept = own or (None if classifier else validation_rows(folder))
    name = "standard input" if labelled == "-" else labelled.rstrip("/").rpartition("/")[2]
    new = recalibrate(source, rows, name.partition("?")[0], settings, target, kept, bool(own))
    warn_of_small_classes(Bundle.load_backend(target, new.portable), significance)
    say(f"{target} is calibrated on {len(rows.pairs):,} pairs, for {', '.join(new.backends)}.")
    if settings.keep_rows:
        say("It holds their text, as --keep-rows asked.")


def _settings(values: dict[str, Any]) -> CalibrationSettings:
    try:
        settings = CalibrationSettings(**values)
        if not is_cross(settings.predictor):
            return settings
    except ValidationError:
        pass
    raise ParameterError(
        "--predictor is mondrian or inductive, and --measure is softmax or logit. "
        "Cross-conformal prediction needs training: see calibration.predictor in params.yaml."
    )


@dataclass(frozen=True)
class ModelSource:
    name: str  # as the user knows it
    write: Callable[[Path], Manifest]  # its files into an empty folder


def copy_of(bundle: Path) -> ModelSource:
    def write(folder: Path) -> Manifest:
        manifest = read_manifest(bundle)
        for name in _MODEL_FOLDERS:
            for path in filter(Path.is_file, (bundle / name).rglob("*")):
                copy = folder / path.relative_to(bundle)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, copy)
        return manifest

    return ModelSource(str(bundle), write)


def validation_rows(bundle: Path) -> Examples | None:
    if not (bundle / ROWS_FILE).exists():
        return None
    return HeldOutRows.read(bundle, read_manifest(bundle)).validation


def check_output(output: Path, model: Path) -> None:
    """It may be new, empty, or an earlier output of `recalibrate`."""
    new, old = output.resolve(), model.resolve()
    if new.is_relative_to(old) or old.is_relative_to(new):
        raise ParameterError(f"Writing {output} would change {model}. Name a folder elsewhere.")
    if not output.exists() or (output.is_dir() and not any(output.iterdir())):
        return
    with suppress(ModelError):
        manifest = read_manifest(output)
        own = {"calibration", MANIFEST_FILE, *_MODEL_FOLDERS}
        if "calibrated_on" in manifest.provenance and own >= {p.name for p in output.iterdir()}:
            return
    raise ParameterError(
        f"{output} holds what `parasure calibrate` didn't write, and it would be lost. "
        "Name a new folder."
    )


def recalibrate(
    source: ModelSource,
    rows: Examples,
    name: str,
    settings: CalibrationSettings,
    output: Path,
    validation: Examples | None = None,
    refit: bool = False,
) -> Manifest:
    """Calibrate on `rows` each back end that runs here. `name` says what the rows are.

    With `refit`, `validation` gives the temperatures. Otherwise they stay, and it serves only
    `settings.keep_rows`.
    """
    none = Examples([], np.empty(0, dtype=np.int64), rows.labels)
    held_out = HeldOutRows(validation or none, rows)
    with _replacing_folder(output) as draft, known_as(draft, source.name):
        old = source.write(draft)
        provenance = {**old.provenance, "calibrated_on": {"name": name, "rows": len(rows.pairs)}}
        cleared: dict[str, object] = {"backends": {}, "checks": {}, "rows_sha256": None}
        new = old.model_copy(update={**cleared, "provenance": provenance})
        # A cascade comes after its full model. Copies for other processors become one.
        for own, backend in sorted(old.backends.items(), key=lambda each: bool(each[1].cascade)):
            form, record = backend.standard_name, backend.calibration
            if form in new.backends:
                continue
            if backend.cascade:
                full = old.backends[backend.cascade.full].standard_name
                if full not in new.backends:
                    say(f"Dropped {own}, as its full model is dropped.")
                    continue
                cascade = backend.cascade.model_copy(update={"full": full})
                backend = backend.model_copy(update={"cascade": cascade})
            trial = new.with_backend(form, backend)
            temperature = None if refit else record.temperature if record else 1.0
            try:
                model = ServedModel(draft, trial, form)
                new = calibrate_backend(draft, trial, form, model, held_out, settings, temperature)
            except (HardwareError, NotFiniteError) as error:
                if own == old.portable:
                    raise
                cause = str(error).partition(". ")[0]
                say(
                    f"Dropped {own}, which can't run here: {cause}. `parasure adapt` adds it again."
                )
                continue
            if own in old.checks:
                new = new.with_check(form, old.checks[own])
        if settings.keep_rows:
            new = held_out.save(draft, new)
        new.save(draft)
    return new


@contextmanager
def _replacing_folder(output: Path) -> Iterator[Path]:
    """Yield an empty folder. It takes the place of `output` only if the block succeeds."""
    output = output.resolve()
    with locked(Location.at(output)), emptied(output.with_name(f".{output.name}.new")) as draft:
        yield draft
        swap_in(draft, output)
