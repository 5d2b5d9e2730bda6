"""Training and exporting the fold models of cross-conformal prediction, as one back end."""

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
    state_files = [checkpoints / f"{task}-fold-{number}.pt" for number in range(len(trains))]
    folders = [f"{FOLDS_FOLDER}/{number}" for number in range(len(trains))]
    trainings = []
    output.mkdir(parents=True, exist_ok=True)
    for number, train in enumerate(trains):
        with tempfile.TemporaryDirectory(dir=output) as trained:
            training = finetune(
                pretrained,
                train,
                validation,
                recipe,
                output=Path(trained),
                checkpoint_file=state_files[number],
                title=f"Training {task}, fold {number + 1} of {len(trains)}",
            )
            export(Path(trained), task, training, validation.pairs, output / folders[number])
        trainings.append(training)
    manifest = read_manifest(output / folders[0])
    for folder in folders:
        (output / folder / MANIFEST_FILE).unlink()
    ensemble = manifest.backends[DEFAULT_BACKEND].model_copy(
        update={"folds": dict.fromkeys(folders, "")}
    )
    backends = {CROSS_BACKEND: ensemble.from_file(output, ensemble.file, "cpu", "float32")}
    changes = {"backends": backends, "provenance": {"folds": trainings}}
    manifest.model_copy(update=changes).save(output)
    # The int8 scales come from validation, as each training row calibrates some fold model.
    add_int8(output, validation.pairs, validation)
    for state_file in state_files:
        state_file.unlink()
