"""`parasure adapt`."""

from pathlib import Path

from parasure.bundling.adapt import adapt
from parasure.bundling.rows import HeldOutRows
from parasure.common.console import say
from parasure.common.errors import ParameterError
from parasure.common.labels import as_task
from parasure.corpus.folds import held_out_examples
from parasure.corpus.splits import examples, read_split
from parasure.registry.names import is_registered
from parasure.runtime.choice import Wish
from parasure.runtime.manifest import Manifest, read_manifest
from parasure.storage.places import is_url


def adapt_bundle(model: str, wish: Wish, splits: Path | None) -> None:
    if is_registered(model):
        raise ParameterError(f"{model} is registered, so it must not change. Adapt a copy of it.")
    if is_url(model):
        raise ParameterError(f"{model} is no local folder. Download it, adapt that, and upload it.")
    folder, rows = Path(model).expanduser(), None
    if splits:
        rows = _rows_in(splits, read_manifest(folder))
    added = adapt(folder, wish, rows)
    say(f"Added to {folder}: {', '.join(added)}." if added else f"{folder} needed nothing.")


def _rows_in(splits: Path, manifest: Manifest) -> HeldOutRows:
    if "calibrated_on" in manifest.provenance:
        raise ParameterError(
            f"This bundle is calibrated on {manifest.calibrated_on}, so leave out --splits."
        )
    task, count = as_task(manifest.task), len(manifest.backends[manifest.portable].folds)
    names = ("validation", "calibration")
    validation, calibration = (examples(read_split(name, task, splits), task) for name in names)
    return HeldOutRows(validation, calibration, held_out_examples(task, count, splits))
