"""Calibrate one task's exported model, which makes it a bundle that can score."""

from pathlib import Path

from parasure.common.files import read_json
from parasure.common.labels import as_task
from parasure.common.params import section
from parasure.common.stage_settings import skips_task
from parasure.corpus.splits.finished import examples, read_split
from parasure.corpus.splits.folds import held_out_examples
from parasure.corpus.splits.resplit import SplitSettings
from parasure.export.adapt import adapt_to_any_gpu
from parasure.export.calibrate import calibrate
from parasure.export.settings import CalibrationSettings
from parasure.runtime.calibration import HeldOutRows


def main(name: str) -> None:
    task = as_task(name)
    output, settings = Path(f"models/{task}"), section("calibration", CalibrationSettings)
    if skips_task(task, output):
        return
    verifiers = (read_json(Path(f"reports/stages/verifier_{n}.json")) for n in ("binary", "paws"))
    provenance = {
        "corpus": read_json(Path("data/raw/corpus.json")),
        "split": section("split", SplitSettings).model_dump(),
        "verifiers": list(filter(None, verifiers)),
    }
    validation = examples(read_split("validation", task), task)
    calibration = examples(read_split("calibration", task), task)
    held_out = held_out_examples(task, settings.fold_models)
    calibrate(
        Path(f"models/exported/{task}"),
        validation,
        calibration,
        settings,
        provenance,
        output,
        fast=Path("models/exported/fast") if task == "spt" else None,
        folds=Path(f"models/exported/folds/{task}") if held_out else None,
        held_out=held_out,
    )
    adapt_to_any_gpu(output, HeldOutRows(validation, calibration, held_out))
