"""Finding the rows that a bundle was calibrated on, which `parasure adapt` needs."""

from pathlib import Path

from parasure.common.console import say
from parasure.common.errors import ParameterError
from parasure.common.labels import Examples, as_task
from parasure.corpus.splits.finished import SPLITS_FOLDER, examples, read_split
from parasure.corpus.splits.folds import held_out_examples
from parasure.export.adapt import adapt
from parasure.runtime.backends import BackendOptions
from parasure.runtime.calibration import ROWS_FILE, HeldOutRows
from parasure.runtime.manifest import Manifest, read_manifest
from parasure.runtime.model_uri import is_general, is_registered
from parasure.tables.labelled import read_labelled
from parasure.tables.locations import is_url
from parasure.tables.options import ReadOptions


def adapt_bundle(
    model: str,
    requested: BackendOptions,
    *,
    splits: Path | None,
    labelled: str | None,
    validation: str | None,
    label_column: str | None,
    options: ReadOptions,
) -> None:
    """Find the rows that a bundle was calibrated on, and calibrate it on them for this machine.

    They are the file `labelled`, the folder `splits`, the rows that the bundle holds, or the splits
    of the workspace, in that order.
    """
    if is_general(model):
        raise ParameterError(
            "The general model adapts itself to each machine. To adapt another, give --model."
        )
    if is_registered(model):
        raise ParameterError(f"{model} is registered, so it must not change. Adapt a copy of it.")
    if is_url(model):
        raise ParameterError(f"{model} is not a local folder. Download it, and adapt that copy.")
    folder = Path(model).expanduser()
    manifest = read_manifest(folder)
    rows = None
    if labelled:
        calibration = read_labelled(labelled, manifest.labels, options, label_column)
        validation_rows = Examples([], calibration.truth[:0], manifest.labels)
        if validation:
            validation_rows = read_labelled(validation, manifest.labels, options, label_column)
        rows = HeldOutRows(validation_rows, calibration)
    elif validation:
        raise ParameterError("--validation goes with --labelled. Add that, or leave it out.")
    elif splits or not (folder / ROWS_FILE).exists():
        rows = _rows_of_the_run(folder, manifest, splits)
    added = adapt(folder, requested, rows)
    say(f"Added to {folder}: {', '.join(added)}." if added else f"{folder} needed nothing.")


def _rows_of_the_run(bundle: Path, manifest: Manifest, splits: Path | None) -> HeldOutRows:
    if "calibrated_on" in manifest.provenance:
        raise ParameterError(
            f"{bundle} was calibrated on {manifest.calibrated_on}. Give that file with --labelled."
        )
    workspaces = bundle.resolve().parent.parent, Path()
    splits = splits or next(filter(Path.is_dir, (w / SPLITS_FOLDER for w in workspaces)), None)
    if splits is None:
        raise ParameterError(
            f"{bundle} doesn't hold its calibration rows. Run this in the workspace that made it, "
            f"or give that workspace's {SPLITS_FOLDER} with --splits."
        )
    task = as_task(manifest.task)
    count = len(manifest.backends[manifest.portable].folds)
    names = ("validation", "calibration")
    validation, calibration = (examples(read_split(name, task, splits), task) for name in names)
    return HeldOutRows(validation, calibration, held_out_examples(task, count, splits))
