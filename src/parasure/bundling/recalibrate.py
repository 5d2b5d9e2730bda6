"""A new bundle from a finished model and a user's labelled rows, without training."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from parasure.bundling.calibrate import calibrate_backend
from parasure.bundling.settings import CalibrationSettings
from parasure.common.console import say
from parasure.common.errors import HardwareError, ModelError, NotFiniteError, ParameterError
from parasure.common.examples import Examples
from parasure.common.files import emptied, swap_in
from parasure.runtime.held_out import ROWS_FILE, HeldOutRows
from parasure.runtime.manifest import (
    FAST_FOLDER,
    FOLDS_FOLDER,
    MANIFEST_FILE,
    TRANSFORMERS_FOLDER,
    Manifest,
    known_as,
    read_manifest,
)
from parasure.runtime.served import ServedModel
from parasure.storage.locks import locked
from parasure.storage.places import Place

_MODEL_FOLDERS = ("onnx", TRANSFORMERS_FOLDER, FAST_FOLDER, FOLDS_FOLDER)


@dataclass(frozen=True)
class Source:
    name: str  # as the user knows it
    write: Callable[[Path], Manifest]  # its files into an empty folder


def copy_of(bundle: Path) -> Source:
    def write(folder: Path) -> Manifest:
        manifest = read_manifest(bundle)
        for name in _MODEL_FOLDERS:
            for path in filter(Path.is_file, (bundle / name).rglob("*")):
                copy = folder / path.relative_to(bundle)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, copy)
        return manifest

    return Source(str(bundle), write)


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
    source: Source,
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
            form, record = backend.form, backend.calibration
            if form in new.backends:
                continue
            if backend.cascade:
                full = old.backends[backend.cascade.full].form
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
    with locked(Place.at(output)), emptied(output.with_name(f".{output.name}.new")) as draft:
        yield draft
        swap_in(draft, output)
