"""What version 0.1.0 trained, or trained on: an explainer, a checkpoint and corrections."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from safetensors.numpy import load_file

from parasure import Scorer
from parasure.common.files import read_json
from parasure.common.labels import LABELS, Examples
from parasure.corpus.sources.corrections import as_table, read_corrections
from parasure.corpus.splits.corrected import corrected
from parasure.corpus.splits.keys import corpus_pair_ids
from parasure.training.checkpoint import Checkpoint
from parasure.training.finetune import finetune
from parasure.training.settings import Recipe

FERRY = "The ferry leaves at noon.", "The ferry departs at midday."
MUSEUM = "The museum is closed.", "The museum is shut."
DOSE = "Take 3.5 mg a day.", "Take 35 mg a day."
# The pairs of corrections.csv, with both labels once it is applied to precise paraphrases.
CORRECTED = {
    FERRY: ("imprecise", True),
    ("ZOË\u2019S CAFÉ shuts at \ufb01ve!", "Zoë closes the café at 5."): ("contradiction", True),
    DOSE: ("relevant", True),
    ("渡轮中午出发。", "Die Fähre hält an der Straße."): ("irrelevant", True),
    MUSEUM: ("precise", False),
    ("It rains.", "It is raining."): ("precise", True),
}


def test_an_explainer_writes_what_it_wrote():
    scored = Scorer.load("spt").score([FERRY, MUSEUM], explainer="explainer")
    assert scored["explained_by"].to_list() == ["generated", "generated"]
    assert [text.partition(" The label")[0] for text in scored["explanation"]] == [
        "Both give the time of the ferry.",
        "Both say that the museum is closed.",
    ]


def train_with_the_checkpoint():
    run = read_json(Path("checkpoint/run.json"))
    rows = Examples(list(map(tuple, run["pairs"])), np.array(run["truth"]), LABELS["binary"])
    places = {"output": Path("trained"), "checkpoint_file": Path("checkpoint/binary.pt")}
    recipe = Recipe(**run["recipe"] | {"precision": "float32"})  # what `auto` chose for that run
    return finetune(Path("binary/transformers"), rows, rows, recipe, title="Tiny", **places)


def test_a_checkpoint_under_its_own_fingerprint_ends_as_the_unbroken_run_did(monkeypatch, capsys):
    run, start = read_json(Path("checkpoint/run.json")), Checkpoint.__init__
    # A fingerprint covers the training code, so no other version arrives at the stored one.
    monkeypatch.setattr(
        Checkpoint, "__init__", lambda self, path, _: start(self, path, run["fingerprint"])
    )
    history = train_with_the_checkpoint()["history"]
    assert "resuming at step 4 of 9" in capsys.readouterr().err
    assert history == [pytest.approx(epoch, abs=1e-4) for epoch in run["history"]]
    weights = load_file("trained/model.safetensors")["classifier.weight"]
    np.testing.assert_allclose(weights, run["classifier"], atol=1e-4)


def test_a_checkpoint_of_other_code_is_ignored_with_a_message(capsys):
    history = train_with_the_checkpoint()["history"]
    said = capsys.readouterr().err
    assert "from other data, parameters or code, so training starts anew" in said
    assert "resuming" not in said
    assert [epoch["epoch"] for epoch in history] == [1, 2, 3]


@pytest.mark.parametrize("look_alikes", [[], [("Take 35 mg a day.", "Take 35 mg a day!")]])
def test_corrections_reach_the_same_pairs(look_alikes, capsys):
    """The release gave a look-alike the id of `DOSE`, and kept only the first of the two."""
    pairs = [*CORRECTED, *look_alikes]
    rows = pl.DataFrame(pairs, ["sentence1", "sentence2"], orient="row").with_columns(
        pair_id=pl.Series(corpus_pair_ids(pairs)),
        label=pl.lit("precise"),
        is_paraphrase=True,
        split=pl.lit("train"),
    )
    for task, labels in read_corrections(Path("corrections.csv")).items():
        as_table(labels).write_parquet(f"{task}.parquet")
        rows, _ = corrected(rows, task, Path())
    untouched = [("precise", True)] * len(look_alikes)
    assert rows.select("label", "is_paraphrase").rows() == [*CORRECTED.values(), *untouched]
    assert "warning" not in capsys.readouterr().err
