"""Export one task's model to ONNX, and check the export on validation pairs."""

import sys
from pathlib import Path

from parasure.bundling.export import export
from parasure.common.errors import short_errors
from parasure.common.files import read_json
from parasure.common.labels import as_task
from parasure.corpus.schemas import pairs_of
from parasure.corpus.splits import read_split

with short_errors():
    task = as_task(sys.argv[1])
    trained = Path(f"models/trained/{task}")
    training = read_json(trained / "training.json")
    pairs = pairs_of(read_split("validation", task))
    export(trained, task, training, pairs, Path(f"models/exported/{task}"))
