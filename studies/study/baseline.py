"""Train one of the ontology paper's five-class baselines, on the pipeline's own splits."""

import sys
import tempfile
from pathlib import Path

from parasure.common.errors import short_errors
from parasure.common.files import write_json
from parasure.corpus.splits.finished import (
    SPLITS_FOLDER,
    examples,
    limit_rows,
    read_split,
    without_added,
)
from parasure.evaluation.classification import macro_f1
from parasure.training.finetune import finetune
from parasure.training.pretrained import locate, resolve
from parasure.training.verifier import Verifier
from study.settings import Study

with short_errors(), tempfile.TemporaryDirectory() as trained:
    study, name = Study.read(), sys.argv[1]
    recipe = study.baseline(name)
    splits = (read_split(n, "spt", ".." / SPLITS_FOLDER) for n in ("train", "validation", "test"))
    train, validation, test = (
        examples(limit_rows(without_added(rows), study.rows), "spt") for rows in splits
    )
    encoder, checkpoint = resolve(recipe.encoder), Path(f".checkpoints/baseline-{name}.pt")
    training = finetune(
        locate(encoder),
        train,
        validation,
        recipe,
        output=Path(trained),
        checkpoint_file=checkpoint,
        title=f"Training {name}",
    )
    predicted = Verifier(Path(trained)).logits(test.pairs, "Scoring test").argmax(axis=1)
    figures = {
        "accuracy": float((predicted == test.truth).mean()),
        "macro_f1": macro_f1(test.truth, predicted, len(test.labels)),
    }
    write_json(Path(f"reports/baselines/{name}.json"), {**figures, "encoder": encoder, **training})
    checkpoint.unlink()
