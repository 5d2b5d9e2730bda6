"""Make the student of `--fast`. It learns the general model's logits, and then calibrated."""

import sys
from pathlib import Path

import numpy as np
import polars as pl

from parasure.common.console import progress
from parasure.common.errors import short_errors
from parasure.common.files import write_json
from parasure.common.labels import LABELS, Examples, Pair
from parasure.common.params import read_params, section
from parasure.corpus.splits.finished import examples
from parasure.corpus.splits.schemas import pairs_of
from parasure.evaluation.transfer import allowed_labels
from parasure.export.general import Probes, prepare
from parasure.export.general_release import CoarseRows, write_shipped_student
from parasure.runtime.bundle import Bundle
from parasure.training.finetune import finetune
from parasure.training.pretrained import locate, resolve
from parasure.training.settings import Recipe

TEACHER, TAUGHT = Path("models/served/bundle"), Path("models/taught.npz")
STUDENT, CHECKPOINT = Path("models/student"), Path(".checkpoints/student.pt")


def pairs() -> list[Pair]:
    """List the pairs that the general model trained on, in either epoch."""
    tables = (pl.read_parquet(f"data/{name}.parquet") for name in ("train", "finishing"))
    return list(dict.fromkeys(pair for table in tables for pair in pairs_of(table)))


def teach() -> None:
    prepare(Path("models/shipped"), TEACHER.absolute(), "cpu")
    asked = pairs()
    with progress("Asking the teacher", len(asked)) as bar:
        outputs = Bundle.load(TEACHER).model.run(asked, bar.update)
    assert outputs.by_output is not None
    np.savez(TAUGHT, by_output=outputs.by_output, predicted=outputs.logits.argmax(axis=1))


def train() -> None:
    recipe, taught, asked = section("student", Recipe), np.load(TAUGHT), pairs()
    encoder = resolve(recipe.encoder)
    training = finetune(
        locate(encoder),
        Examples(asked, taught["predicted"], LABELS["spt"], more_detail=[None] * len(asked)),
        examples(pl.read_parquet("data/validation.parquet"), "spt"),
        recipe,
        output=STUDENT,
        checkpoint_file=CHECKPOINT,
        title="Training the student",
        teacher=taught["by_output"],
    )
    write_json(STUDENT / "training.json", {"encoder": encoder, **training})
    CHECKPOINT.unlink()


def calibrate() -> None:
    rows = pl.read_parquet("data/calibration.parquet")
    write_shipped_student(
        STUDENT,
        TEACHER,
        Probes.read(Path("models/shipped")),
        examples(pl.read_parquet("data/validation.parquet"), "spt"),
        CoarseRows(pairs_of(rows), allowed_labels(rows, LABELS["spt"]), rows["group"].to_list()),
        pairs_of(pl.read_parquet("data/choosing.parquet")),
        read_params()["most_changed"],
        Path("models/shipped_student"),
    )


if __name__ == "__main__":
    with short_errors():
        {"teach": teach, "train": train, "calibrate": calibrate}[sys.argv[1]]()
