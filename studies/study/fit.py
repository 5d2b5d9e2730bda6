"""Train the model of one seed or of one fold. Only its logits are kept."""

import sys
import tempfile
from pathlib import Path

import polars as pl

from parasure.common.errors import short_errors
from parasure.common.files import read_json
from parasure.corpus.splits import schemas
from parasure.corpus.splits.finished import examples
from parasure.corpus.splits.folds import Fold, cross_folds
from parasure.corpus.splits.keys import draw, sentence_groups
from parasure.training.finetune import finetune
from parasure.training.pretrained import locate
from parasure.training.verifier import Verifier
from study.runs import LABELS, RUN, official, run_file
from study.settings import Study

CALIBRATION_SHARE = 0.1


def inductive_split(train: pl.DataFrame, seed: int) -> Fold:
    groups = sentence_groups(schemas.pairs_of(train))
    held_out = pl.Series([draw(seed, group) < CALIBRATION_SHARE for group in groups])
    return Fold(train.filter(~held_out), train.filter(held_out))


with short_errors(), tempfile.TemporaryDirectory() as trained:
    study, kind, number = Study.read(), sys.argv[1], int(sys.argv[2])
    train = official("train").with_columns(origin=pl.lit("corpus"))
    if kind == "seed":
        split, recipe = inductive_split(train, number), study.recipe(number)
    else:
        split, recipe = cross_folds(train, len(study.folds))[number], study.recipe(0)
    checkpoint = Path(f".checkpoints/{study.setup}-{kind}-{number}.pt")
    finetune(
        locate(read_json(Path("data/encoder.json"))),
        examples(split.train, "binary"),
        examples(official("validation"), "binary"),
        recipe,
        output=Path(trained),
        checkpoint_file=checkpoint,
        title=f"Training {kind} {number}",
    )
    model, parts = Verifier(Path(trained)), []
    for role, table in (("calibration", split.held_out), ("test", official("test"))):
        rows = examples(table, "binary")
        logits = pl.DataFrame(model.logits(rows.pairs, f"Scoring {role}"), LABELS, orient="row")
        parts.append(logits.with_columns(role=pl.lit(role), truth=rows.truth))
    schemas.write(pl.concat(parts), run_file(study.setup, kind, number), RUN)
    checkpoint.unlink()
