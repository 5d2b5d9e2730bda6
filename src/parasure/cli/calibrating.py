"""`parasure calibrate`."""

from functools import partial
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from parasure.bundling.recalibrate import (
    Source,
    check_output,
    copy_of,
    recalibrate,
    validation_rows,
)
from parasure.bundling.settings import CalibrationSettings
from parasure.common.console import say
from parasure.common.errors import DataError, ModelError, ParameterError
from parasure.conformal.predictors import for_one_model, is_cross
from parasure.conformal.significance import Significance, by_label
from parasure.labelling.labelled import read_labelled
from parasure.registry.names import is_registered
from parasure.runtime.bundle import Bundle
from parasure.runtime.manifest import MANIFEST_FILE, read_manifest
from parasure.runtime.normalise import canonical_pair
from parasure.scoring.results import warn_of_small_classes
from parasure.storage.places import Place, is_url
from parasure.tables.options import ReadOptions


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
        raise ParameterError(f"{Place.at(url)} is no local folder. Work on a local copy.")
    folder, target = Path(model).expanduser(), Path(output).expanduser()
    if is_registered(model):
        from parasure.registry.fetch import fetch_bundle  # which imports MLflow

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
        from parasure.bundling.wrap import Classifier  # a bundle needs no torch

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
    rows = read(labelled, output=Place.at(target))
    own = read(validation, output=Place.at(target)) if validation else None
    if own and {canonical_pair(*p) for p in own.pairs} & {canonical_pair(*p) for p in rows.pairs}:
        raise DataError("--validation shares pairs with the calibration rows. Remove them from it.")
    source = (
        Source(model, partial(classifier.write, validation=own)) if classifier else copy_of(folder)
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
