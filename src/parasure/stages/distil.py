"""Distil the five-class model into the student of `--fast`."""

from pathlib import Path

from parasure.common.files import read_json, write_json
from parasure.corpus.schemas import pairs_of
from parasure.corpus.splits import examples, read_split
from parasure.runtime.manifest import TRANSFORMERS_FOLDER, read_manifest
from parasure.stages.tasks import is_idle
from parasure.training.distil import distil, load_teacher
from parasure.training.pretrained import locate
from parasure.training.settings import Recipe, Student

TEACHER = Path("models/exported/spt")
OUTPUT, CHECKPOINT = Path("models/trained/student"), Path(".checkpoints/student.pt")


def main() -> None:
    if is_idle("spt", OUTPUT):
        return
    chosen = read_json(Path("data/sources/settings/student.json"))
    training = distil(
        locate(chosen["encoder"]) if chosen["encoder"] else TEACHER / TRANSFORMERS_FOLDER,
        load_teacher(TEACHER),
        examples(read_split("train", "spt"), "spt"),
        pairs_of(read_split("validation", "spt")),
        Student(**chosen["student"]),
        Recipe(**read_manifest(TEACHER).provenance["training"]["recipe"]),
        output=OUTPUT,
        checkpoint_file=CHECKPOINT,
    )
    write_json(OUTPUT / "training.json", {**chosen, **training})
    CHECKPOINT.unlink()
