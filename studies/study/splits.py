"""Train the binary model under one rule of splitting, and measure it on that rule's test rows."""

import sys
import tempfile
from pathlib import Path

from parasure.common.errors import short_errors
from parasure.common.files import read_json, write_json
from parasure.common.params import validate
from parasure.corpus.splits import schemas
from parasure.corpus.splits.finished import examples
from parasure.corpus.splits.resplit import SplitSettings, assign_splits, leakage
from parasure.training.finetune import finetune
from parasure.training.pretrained import locate
from parasure.training.verifier import Verifier
from study.runs import PAIRS, PAIRS_FILE
from study.settings import Study

SHARES = {"train": 0.60, "validation": 0.07, "calibration": 0.15, "test": 0.18}

with short_errors(), tempfile.TemporaryDirectory() as trained:
    study, rule = Study.read(), sys.argv[1]
    settings = validate({"rule": rule, "seed": 0, "shares": SHARES}, SplitSettings, "splits")
    distinct = schemas.read(PAIRS_FILE, PAIRS).unique("pair_id", keep="first", maintain_order=True)
    pairs = assign_splits(distinct, settings)
    train, validation, test = (
        examples(pairs.filter(split=name), "binary") for name in ("train", "validation", "test")
    )
    checkpoint = Path(f".checkpoints/{study.setup}-split-{rule}.pt")
    finetune(
        locate(read_json(Path("data/encoder.json"))),
        train,
        validation,
        study.recipe(0),
        output=Path(trained),
        checkpoint_file=checkpoint,
        title=f"Training on the split {rule}",
    )
    figures = {
        "train_rows": len(train.pairs),
        "test_rows": len(test.pairs),
        "leaked_test_pairs": leakage(pairs)["leaked_test_pairs"],
        "accuracy": Verifier(Path(trained)).accuracy(test, "Scoring test"),
    }
    write_json(Path(f"reports/splits/{study.setup}-{rule}.json"), figures)
    checkpoint.unlink()
