"""Calibrating a bundle again from its own rows, when its calibration is for older quantity marks.

The bundle itself never changes, since DVC or MLflow may track it. The result is kept in the user's
cache, and holds no text.
"""

from contextlib import suppress
from pathlib import Path

from parasure.common.console import progress, say
from parasure.common.errors import ModelError
from parasure.common.files import cache_folder, sha256
from parasure.runtime.calibration_file import CalibrationFile
from parasure.runtime.held_out import ROWS_FILE, HeldOutRows
from parasure.runtime.manifest import Manifest, damaged
from parasure.runtime.served import ServedModel


def renewed(
    bundle: Path, manifest: Manifest, model: ServedModel, stored: CalibrationFile, fingerprint: str
) -> CalibrationFile:
    """The calibration that the bundle's rows give now, or `stored` if it holds no rows."""
    if not (bundle / ROWS_FILE).exists():
        return stored
    cache = cache_folder("calibrations") / fingerprint
    for file in cache.glob("*.sha256"):  # each is named after its own hash
        with suppress(ModelError):
            return CalibrationFile.read(file, file.stem)
    rows, with_folds = HeldOutRows.read(bundle, manifest), bool(stored.fold_truth)
    if not rows.are_those_of(stored, manifest.labels):
        raise damaged(bundle / ROWS_FILE, ValueError("the bundle was calibrated on other rows"))
    say(
        "This bundle is from an earlier Parasure. It is calibrated once for today's quantity marks."
    )
    with progress("Calibrating", rows.size(with_folds), delay=2) as bar:
        calibration = rows.run_through(model, manifest.labels, with_folds, bar.update)
    with suppress(OSError):  # without a cache, the next run does the same again
        calibration.save(cache / "new")
        (cache / "new").rename(cache / f"{sha256(cache / 'new')}.sha256")
    return calibration
