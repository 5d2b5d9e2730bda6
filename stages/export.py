"""Export one task's model to ONNX, in float32 and in int8, and check both on validation."""

import sys
from pathlib import Path

from parasure.bundling.export import export
from parasure.bundling.faster import add_int8
from parasure.common.errors import short_errors
from parasure.common.files import read_json
from parasure.common.labels import as_task
from parasure.corpus.schemas import pairs_of
from parasure.corpus.splits import examples, read_split

with short_errors():
    task = as_task(sys.argv[1])
    trained = Path(f"models/trained/{task}")
    training = read_json(trained / "training.json")
    output = Path(f"models/exported/{task}")
    validation = examples(read_split("validation", task), task)
    export(trained, task, training, validation.pairs, output)
    add_int8(output, pairs_of(read_split("train", task)), validation)
