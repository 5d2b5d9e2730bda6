"""Export the student, and choose which pairs it passes on to the full model."""

from pathlib import Path

from parasure.common.files import read_json
from parasure.common.stage_settings import skips_task, stage_settings
from parasure.corpus.splits.finished import examples, read_split
from parasure.corpus.splits.schemas import pairs_of
from parasure.export.cascade import export_cascade

STUDENT, OUTPUT = Path("models/trained/student"), Path("models/exported/fast")


def main() -> None:
    if skips_task("spt", OUTPUT):
        return
    export_cascade(
        STUDENT,
        read_json(STUDENT / "training.json"),
        Path("models/exported/spt"),
        pairs_of(read_split("train", "spt")),
        examples(read_split("validation", "spt"), "spt"),
        stage_settings("cascade")["most_changed"],
        OUTPUT,
    )
