"""Export one task's model to ONNX, in float32 and in int8, and check both on validation."""

from pathlib import Path

from parasure.common.files import read_json
from parasure.common.labels import as_task
from parasure.common.stage_settings import skips_task
from parasure.corpus.splits.finished import examples, read_split
from parasure.corpus.splits.schemas import pairs_of
from parasure.export.int8 import add_int8
from parasure.export.onnx_export import export


def main(name: str) -> None:
    task = as_task(name)
    trained, output = Path(f"models/trained/{task}"), Path(f"models/exported/{task}")
    if skips_task(task, output):
        return
    training = read_json(trained / "training.json")
    validation = examples(read_split("validation", task), task)
    export(trained, task, training, validation.pairs, output)
    add_int8(output, pairs_of(read_split("train", task)), validation)
