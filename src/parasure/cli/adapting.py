"""`parasure adapt`."""

from pathlib import Path

from parasure.bundling.adapt import adapt
from parasure.bundling.rows import HeldOutRows
from parasure.common.console import say
from parasure.common.errors import ParameterError
from parasure.common.labels import as_task
from parasure.corpus.splits import examples, read_split
from parasure.runtime.choice import Wish
from parasure.runtime.manifest import read_manifest
from parasure.storage.places import is_url


def adapt_bundle(model: str, wish: Wish, splits: Path | None) -> None:
    if is_url(model):
        raise ParameterError(f"{model} is no local folder. Download it, adapt that, and upload it.")
    folder, rows = Path(model).expanduser(), None
    if splits:
        task = as_task(read_manifest(folder).task)
        names = ("validation", "calibration")
        rows = HeldOutRows(*(examples(read_split(name, task, splits), task) for name in names))
    added = adapt(folder, wish, rows)
    say(f"Added to {folder}: {', '.join(added)}." if added else f"{folder} needed nothing.")
