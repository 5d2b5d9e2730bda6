"""Export one task's model to ONNX, in float32 and in int8, and check both on validation."""

from pathlib import Path

from parasure.bundling.export import export
from parasure.bundling.faster import add_int8
from parasure.common.files import read_json
from parasure.common.labels import as_task
from parasure.corpus.schemas import pairs_of
from parasure.corpus.splits import examples, read_split
from parasure.stages.tasks import is_idle


def main(name: str) -> None:
    task = as_task(name)
    trained, output = Path(f"models/trained/{task}"), Path(f"models/exported/{task}")
    if is_idle(task, output):
        return
    training = read_json(trained / "training.json")
    validation = examples(read_split("validation", task), task)
    export(trained, task, training, validation.pairs, output)
    add_int8(output, pairs_of(read_split("train", task)), validation)
