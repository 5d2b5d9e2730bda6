"""Export the student, and choose which pairs it passes on to the full model."""

from pathlib import Path

from parasure.bundling.cascade import export_cascade
from parasure.common.errors import short_errors
from parasure.common.files import read_json
from parasure.corpus.schemas import pairs_of
from parasure.corpus.splits import examples, read_split

STUDENT = Path("models/trained/student")

with short_errors():
    export_cascade(
        STUDENT,
        read_json(STUDENT / "training.json"),
        Path("models/exported/spt"),
        pairs_of(read_split("train", "spt")),
        examples(read_split("validation", "spt"), "spt"),
        read_json(Path("data/sources/settings/cascade.json"))["most_changed"],
        Path("models/exported/fast"),
    )
