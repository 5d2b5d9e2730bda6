"""`parasure calibrate`: a new bundle from a finished model and a user's labelled pairs."""

import shutil
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from parasure.common.console import say
from parasure.common.errors import (
    DataError,
    HardwareError,
    ModelError,
    NotFiniteError,
    ParameterError,
    SpeedWarning,
)
from parasure.common.files import emptied, swap_in
from parasure.common.labels import LABELS, PARAPHRASE_TYPES, Examples
from parasure.conformal.predictors import for_one_model, is_cross
from parasure.conformal.significance import Significance, by_label
from parasure.export.calibrate import calibrate_backend
from parasure.export.settings import CalibrationSettings
from parasure.runtime.backends import BackendOptions
from parasure.runtime.bundle import Bundle
from parasure.runtime.calibration import ROWS_FILE, HeldOutRows
from parasure.runtime.general import prepared_bundle
from parasure.runtime.manifest import (
    FAST_FOLDER,
    FOLDS_FOLDER,
    MANIFEST_FILE,
    TRANSFORMERS_FOLDER,
    Manifest,
    known_as,
    read_manifest,
)
from parasure.runtime.model_uri import is_general, is_registered
from parasure.runtime.served import ServedModel
from parasure.scoring.results import warn_of_small_classes
from parasure.tables.labelled import read_labelled_by_any
from parasure.tables.locations import Location, Source, is_url
from parasure.tables.locks import locked
from parasure.tables.options import ReadOptions
from parasure.text.normalise import canonical_pair

_MODEL_FOLDERS = ("onnx", TRANSFORMERS_FOLDER, FAST_FOLDER, FOLDS_FOLDER)


def calibrate_on(
    labelled: Source,
    output: str,
    model: str,
    *,
    fast: bool,
    label_map: str | None,
    label_column: str | None,
    validation: Source | None,
    options: ReadOptions,
    significance: Significance,
    changes: dict[str, Any],
) -> Bundle:
    """Write to `output` a copy of `model` that is calibrated on the file `labelled`, and load it.

    `model` is a bundle or a Hugging Face classifier. `changes` are the calibration settings that
    the user has named. With `validation`, the temperatures are fitted again.
    """
    if url := next(filter(is_url, (model, output)), None):
        raise ParameterError(f"{Location.at(url)} is not a local folder. Work on a local copy.")
    folder, target = Path(model).expanduser(), Path(output).expanduser()
    if is_registered(model):
        from parasure.runtime.registry import fetch_bundle  # which imports MLflow

        folder, _ = fetch_bundle(model)
    elif is_general(model):
        folder = prepared_bundle(fast=fast)
    _check_output(target, folder)
    inherited = {"predictor": "mondrian", "measure": "softmax", "smoothed": False}
    classifier = None
    if (folder / MANIFEST_FILE).exists():
        if label_map is not None:
            raise ParameterError(f"{folder} is a bundle, which has labels. Leave out --label-map.")
        manifest = read_manifest(folder)
        labels = manifest.labels
        if record := manifest.backends[manifest.portable].calibration:
            inherited = record.model_dump(include=set(inherited))
            inherited["predictor"] = for_one_model(record.predictor)
    elif label_map is not None or (folder / "config.json").exists():
        from parasure.export.wrap import Classifier  # a bundle needs no torch

        classifier = Classifier.load(str(folder) if folder.exists() else model, label_map)
        labels = classifier.labels
    else:
        raise ModelError(
            f"There is no model bundle at {folder}. Give the folder of one with --model, "
            "or add --label-map if it is a Hugging Face classifier."
        )
    if fast and (classifier or not any(backend.cascade for backend in manifest.backends.values())):
        raise ParameterError(f"{model} has no fast form. Leave out --fast.")
    settings = _settings(inherited | changes)
    read = partial(
        read_labelled_by_any, options=options, column=label_column, output=Location.at(target)
    )
    has_five_classes = not classifier and labels == LABELS["spt"]
    rows = read(labelled, [labels, LABELS["binary"]] if has_five_classes else [labels])
    by_label(significance, rows.labels)
    if rows.labels != labels:
        manifest = _as_binary(manifest)
        say(
            "The labels are binary, so the new model is too: precise and imprecise are paraphrases."
        )
    validation_rows = Examples([], rows.truth[:0], rows.labels)
    if validation:
        validation_rows = read(validation, [rows.labels])
        calibrating = {canonical_pair(*pair) for pair in rows.pairs}
        if any(canonical_pair(*pair) in calibrating for pair in validation_rows.pairs):
            raise DataError(
                "--validation shares pairs with the calibration rows. Remove them from it."
            )
    elif not classifier and rows.labels == labels and (folder / ROWS_FILE).exists():
        validation_rows = HeldOutRows.read(folder, manifest).validation
    held_out = HeldOutRows(validation_rows, rows)
    name = "standard input" if labelled == "-" else str(labelled).rstrip("/").rpartition("/")[2]
    calibrated_on = {"name": name.partition("?")[0].strip("`"), "rows": len(rows.pairs)}

    # The bundle is built beside the output, and replaces it only once it is whole.
    resolved = target.resolve()
    draft = resolved.with_name(f".{resolved.name}.new")
    shown_as = model if classifier else str(folder)
    with locked(Location.at(resolved)), emptied(draft), known_as(draft, shown_as):
        if classifier:
            manifest = classifier.write(draft, validation_rows if validation else None)
        else:
            _copy_models(folder, draft)
        new = _calibrate_backends(draft, manifest, held_out, settings, refit=bool(validation))
        if settings.keep_rows:
            new = held_out.save(draft, new)
        provenance = new.provenance | {"calibrated_on": calibrated_on}
        new.model_copy(update={"provenance": provenance}).save(draft)
        swap_in(draft, resolved)
    bundle = Bundle.load(target, BackendOptions(fast))
    warn_of_small_classes(bundle, significance)
    say(f"{target} is calibrated on {len(rows.pairs):,} pairs, for {', '.join(new.backends)}.")
    if passages := int(bundle.stored.passage_rows.sum()):
        say(f"{passages:,} of them are passages, which are calibrated apart from the others.")
    say(f"It was made from the model {model}.")
    if settings.keep_rows:
        say("It holds their text, as --keep-rows asked.")
    return bundle


def _as_binary(manifest: Manifest) -> Manifest:
    """Sum a five-class model's outputs into paraphrase and not_paraphrase."""
    by_class = manifest.outputs or [(number,) for number in range(len(manifest.labels))]
    paraphrases: list[int] = []
    others: list[int] = []
    for label, outputs in zip(manifest.labels, by_class, strict=True):
        (paraphrases if label in PARAPHRASE_TYPES else others).extend(outputs)
    changes = {"task": "binary", "labels": LABELS["binary"], "directions": None}
    return manifest.model_copy(update=changes | {"outputs": (tuple(paraphrases), tuple(others))})


def _settings(values: dict[str, Any]) -> CalibrationSettings:
    with suppress(ValidationError):
        settings = CalibrationSettings(**values)
        if not is_cross(settings.predictor):
            return settings
    raise ParameterError(
        "--predictor is mondrian or inductive, and --measure is softmax or logit. "
        "Cross-conformal prediction needs training: see calibration.predictor in params.yaml."
    )


def _copy_models(bundle: Path, target: Path) -> None:
    for name in _MODEL_FOLDERS:
        for path in filter(Path.is_file, (bundle / name).rglob("*")):
            copy = target / path.relative_to(bundle)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)


def _check_output(output: Path, model: Path) -> None:
    """Refuse an output that is not new, empty, or an earlier output of `parasure calibrate`."""
    new, old = output.resolve(), model.resolve()
    if new.is_relative_to(old) or old.is_relative_to(new):
        raise ParameterError(f"Writing {output} would change {model}. Name a folder elsewhere.")
    if not output.exists() or (output.is_dir() and not any(output.iterdir())):
        return
    with suppress(ModelError):
        manifest = read_manifest(output)
        written = {"calibration", MANIFEST_FILE, *_MODEL_FOLDERS}
        present = {path.name for path in output.iterdir()}
        if "calibrated_on" in manifest.provenance and present <= written:
            return
    raise ParameterError(
        f"{output} holds what `parasure calibrate` didn't write, and it would be lost. "
        "Name a new folder."
    )


def _calibrate_backends(
    bundle: Path, old: Manifest, rows: HeldOutRows, settings: CalibrationSettings, refit: bool
) -> Manifest:
    """Calibrate each back end of `old` that runs here, and return a manifest of those.

    With `refit`, the temperatures are fitted on the validation rows. Otherwise they stay.
    """
    new = old.model_copy(update={"backends": {}, "checks": {}, "rows_sha256": None})
    # A cascade comes after its full model. Copies for other processors become one.
    for old_name, backend in sorted(old.backends.items(), key=lambda item: bool(item[1].cascade)):
        name = backend.standard_name
        if name in new.backends:
            continue
        if backend.cascade:
            full = old.backends[backend.cascade.full].standard_name
            if full not in new.backends:
                say(f"Dropped {old_name}, as its full model is dropped.")
                continue
            cascade = backend.cascade.model_copy(update={"full": full})
            backend = backend.model_copy(update={"cascade": cascade})
        trial = new.with_backend(name, backend)
        record = backend.calibration
        temperature = None if refit else record.temperature if record else 1.0
        try:
            model = ServedModel(bundle, trial, name)
            new = calibrate_backend(bundle, trial, name, model, rows, settings, temperature)
        except (HardwareError, NotFiniteError) as error:
            if old_name == old.portable:
                raise
            cause = str(error).partition(". ")[0]
            say(
                f"Dropped {old_name}, which can't run here: {cause}. `parasure adapt` restores it.",
                SpeedWarning,
            )
            continue
        if old_name in old.checks:
            new = new.with_check(name, old.checks[old_name])
    return new
