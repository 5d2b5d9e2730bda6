"""Distil the five-class model into the student of `--fast`."""

from pathlib import Path

from parasure.common.files import write_json
from parasure.common.stage_settings import skips_task, stage_settings
from parasure.corpus.splits.finished import examples, read_split
from parasure.corpus.splits.schemas import pairs_of
from parasure.runtime.manifest import TRANSFORMERS_FOLDER, read_manifest
from parasure.training.distil import distil, load_teacher
from parasure.training.pretrained import locate
from parasure.training.settings import Recipe, StudentSettings

TEACHER = Path("models/exported/spt")
OUTPUT, CHECKPOINT = Path("models/trained/student"), Path(".checkpoints/student.pt")


def main() -> None:
    if skips_task("spt", OUTPUT):
        return
    resolved = stage_settings("student")
    training = distil(
        locate(resolved["encoder"]) if resolved["encoder"] else TEACHER / TRANSFORMERS_FOLDER,
        load_teacher(TEACHER),
        examples(read_split("train", "spt"), "spt"),
        pairs_of(read_split("validation", "spt")),
        StudentSettings(**resolved["student"]),
        Recipe(**read_manifest(TEACHER).provenance["training"]["recipe"]),
        output=OUTPUT,
        checkpoint_file=CHECKPOINT,
    )
    write_json(OUTPUT / "training.json", {**resolved, **training})
    CHECKPOINT.unlink()
