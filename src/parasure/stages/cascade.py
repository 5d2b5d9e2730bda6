"""Export the student, and choose which pairs it passes on to the full model."""

from pathlib import Path

from parasure.bundling.cascade import export_cascade
from parasure.common.files import read_json
from parasure.corpus.schemas import pairs_of
from parasure.corpus.splits import examples, read_split
from parasure.stages.tasks import is_idle

STUDENT, OUTPUT = Path("models/trained/student"), Path("models/exported/fast")


def main() -> None:
    if is_idle("spt", OUTPUT):
        return
    export_cascade(
        STUDENT,
        read_json(STUDENT / "training.json"),
        Path("models/exported/spt"),
        pairs_of(read_split("train", "spt")),
        examples(read_split("validation", "spt"), "spt"),
        read_json(Path("data/sources/settings/cascade.json"))["most_changed"],
        OUTPUT,
    )
