"""The K models of cross-conformal prediction, as one back end."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from parasure.common.labels import Examples
from parasure.export.int8 import add_int8
from parasure.export.onnx_export import export
from parasure.runtime.manifest import (
    CROSS_BACKEND,
    DEFAULT_BACKEND,
    FOLDS_FOLDER,
    MANIFEST_FILE,
    read_manifest,
)
from parasure.training.finetune import finetune
from parasure.training.settings import Recipe


def export_folds(
    pretrained: Path,
    task: str,
    trains: Sequence[Examples],
    validation: Examples,
    recipe: Recipe,
    *,
    checkpoints: Path,
    output: Path,
) -> None:
    """Train a model on each of `trains`, and write what `calibrate` adds to a bundle.

    Every model's last checkpoint stays until all are done, so a killed run repeats no training.
    """
    states = [checkpoints / f"{task}-fold-{number}.pt" for number in range(len(trains))]
    folders, trainings = [f"{FOLDS_FOLDER}/{number}" for number in range(len(trains))], []
    output.mkdir(parents=True, exist_ok=True)
    for number, train in enumerate(trains):
        with tempfile.TemporaryDirectory(dir=output) as trained:
            training = finetune(
                pretrained,
                train,
                validation,
                recipe,
                output=Path(trained),
                checkpoint_file=states[number],
                title=f"Training {task}, fold {number + 1} of {len(trains)}",
            )
            export(Path(trained), task, training, validation.pairs, output / folders[number])
        trainings.append(training)
    manifest = read_manifest(output / folders[0])
    for folder in folders:
        (output / folder / MANIFEST_FILE).unlink()
    one = manifest.backends[DEFAULT_BACKEND]
    together = one.model_copy(update={"folds": dict.fromkeys(folders, "")})
    backends = {CROSS_BACKEND: together.from_file(output, one.file, one.device, one.precision)}
    changes = {"backends": backends, "provenance": {"folds": trainings}}
    manifest.model_copy(update=changes).save(output)
    # Validation gives the scales of int8, as each training row calibrates some model.
    add_int8(output, validation.pairs, validation)
    for state in states:
        state.unlink()
