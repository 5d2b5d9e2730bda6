import os
import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoTokenizer

from parasure.common.errors import ModelError, user_message
from parasure.common.labels import LABELS, Examples
from parasure.export.onnx_export import export
from parasure.runtime.manifest import read_manifest
from parasure.runtime.served import ServedModel
from parasure.text.tokens import PairEncoder
from parasure.training.checkpoint import Checkpoint
from parasure.training.device import choose_compute
from parasure.training.finetune import finetune, finishing_rows
from parasure.training.model import load_classifier
from parasure.training.settings import FinishingEpoch, Recipe
from parasure.training.verifier import Verifier

RECIPE = Recipe(
    encoder="small", seed=0, epochs=4, learning_rate=1e-3, batch_size=8, layers=1, max_length=40
)


def easy_examples(first, count, flipped=False):
    """The word `never` gives the label away."""
    numbers = range(first, first + count)
    pairs = [(f"Bus {n} stops.", f"Bus {n} {'never' if n % 2 else 'also'} halts.") for n in numbers]
    return Examples(pairs, np.array([(n + flipped) % 2 for n in numbers]), LABELS["binary"])


def train(pretrained, folder, validation=None, **changes):
    return finetune(
        Path(pretrained),
        easy_examples(0, 64),
        validation or easy_examples(100, 16),
        RECIPE.model_copy(update=changes),
        output=Path(folder, "model"),
        checkpoint_file=Path(folder, "state.pt"),
        title="Training",
    )


def weights(folder):
    return (folder / "model/model.safetensors").read_bytes()


@pytest.fixture(scope="module")
def trained(small_bert, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    return folder, train(small_bert, folder)


def test_the_model_learns_and_keeps_its_length_limit(trained):
    folder, report = trained
    assert report["validation_macro_f1"] == 1
    assert Verifier(folder / "model").accuracy(easy_examples(200, 20), "Measuring") == 1
    assert AutoTokenizer.from_pretrained(folder / "model").model_max_length == 40


def test_the_best_epoch_is_saved_and_not_the_last(small_bert, tmp_path):
    """The more the model learns, the worse it does on these flipped labels."""
    validation = easy_examples(100, 16, flipped=True)
    report = train(small_bert, tmp_path, validation, warmup=0.5, epochs=8)
    scores = [epoch["validation_macro_f1"] for epoch in report["history"]]
    assert report["validation_macro_f1"] == max(scores) > scores[-1] == 0
    assert Verifier(tmp_path / "model").accuracy(validation, "Measuring") >= max(scores)


def test_a_recipe_can_ask_for_the_last_epoch(small_bert, tmp_path):
    validation = easy_examples(100, 16, flipped=True)
    report = train(small_bert, tmp_path, validation, warmup=0.5, epochs=8, last_epoch=True)
    assert report["best_epoch"] == 8
    assert Verifier(tmp_path / "model").accuracy(validation, "Measuring") == 0


def test_the_finishing_epoch_follows_the_others_and_resumes(small_bert, trained, tmp_path, capsys):
    finishing = FinishingEpoch(other_rows=0, learning_rate=1e-4)
    report = train(small_bert, tmp_path, finishing=finishing)
    assert report["history"][:4] == trained[1]["history"]
    assert [epoch["epoch"] for epoch in report["history"]] == [1, 2, 3, 4, 5]
    assert (report["recipe"]["epochs"], report["best_epoch"]) == (4, 5)
    assert weights(tmp_path) != weights(trained[0])
    assert {path.name for path in tmp_path.iterdir()} == {"model", "state.pt"}
    assert all(path.is_file() for path in (tmp_path / "model").iterdir())
    train(small_bert, tmp_path, finishing=finishing)
    assert "resuming at step 32 of 32" in capsys.readouterr().err


def test_it_finishes_on_all_the_corpus_own_rows_and_a_few_others():
    rows = finishing_rows(replace(easy_examples(0, 20), is_own=np.arange(20) < 5), 3, seed=0)
    assert (rows[:5], len(rows)) == ([0, 1, 2, 3, 4], 8)


def test_another_seed_gives_another_model_and_resumes_nothing(small_bert, trained, tmp_path):
    shutil.copy(trained[0] / "state.pt", tmp_path)
    train(small_bert, tmp_path, seed=1)
    assert weights(tmp_path) != weights(trained[0])


@pytest.mark.skipif(torch.cuda.is_available(), reason="CUDA's kernels are not deterministic")
def test_a_killed_run_resumes_to_the_same_weights(small_bert, trained, tmp_path, capsys):
    script = f"from test_finetune import train; train({str(small_bert)!r}, {str(tmp_path)!r})"
    command = [sys.executable, "-c", script]
    with subprocess.Popen(command, cwd=Path(__file__).parent, stderr=subprocess.PIPE) as child:
        assert any(b"epoch 2" in line for line in child.stderr)
        child.kill()
    assert child.returncode == -signal.SIGKILL
    shutil.rmtree(tmp_path / "model")  # as DVC does before it reruns a stage
    report = train(small_bert, tmp_path)
    assert "resuming at step" in capsys.readouterr().err
    assert report == trained[1]
    assert weights(tmp_path) == weights(trained[0])
    assert {path.name for path in tmp_path.iterdir()} == {"model", "state.pt"}


def test_a_run_killed_after_its_last_step_trains_no_more(small_bert, trained, tmp_path, capsys):
    shutil.copy(trained[0] / "state.pt", tmp_path)
    assert train(small_bert, tmp_path) == trained[1]
    assert "resuming at step 32 of 32" in capsys.readouterr().err
    assert weights(tmp_path) == weights(trained[0])


def test_a_stale_or_damaged_checkpoint_is_not_resumed(tmp_path, capsys):
    path = tmp_path / "state.pt"
    Checkpoint(path, "one run").save({"step": 3})
    assert Checkpoint(path, "one run").load() == {"step": 3}
    assert Checkpoint(path, "another run").load() is None
    path.write_bytes(path.read_bytes()[:100])
    assert Checkpoint(path, "one run").load() is None
    assert "damaged" in capsys.readouterr().err


def test_a_full_disk_is_named_and_the_last_checkpoint_survives(tmp_path, full_disk):
    checkpoint = Checkpoint(tmp_path / "state.pt", "run")
    checkpoint.save({"step": 1})
    (tmp_path / f".state.pt.{os.getpid()}.partial").symlink_to(full_disk)
    with pytest.raises((OSError, RuntimeError)) as failure:
        checkpoint.save({"step": 2, "weights": torch.zeros(100_000)})
    assert user_message(failure.value).startswith("The disk is full")
    assert checkpoint.load() == {"step": 1}


def train_briefly(pretrained, folder, **changes):
    examples = easy_examples(0, 3)
    report = finetune(
        pretrained,
        examples,
        examples,
        RECIPE.model_copy(update={"epochs": 3, "warmup": 0, "precision": "float32", **changes}),
        output=folder / "model",
        checkpoint_file=folder / "state.pt",
        title="Training",
    )
    return [epoch["train_loss"] for epoch in report["history"]]


@pytest.fixture(scope="module")
def plain_losses(small_deberta, tmp_path_factory):
    return train_briefly(small_deberta, tmp_path_factory.mktemp("plain"))


@pytest.mark.parametrize("precision", ["bfloat16", "float16"])
def test_mixed_precision_trains_and_saves_float32(precision, small_deberta, plain_losses, tmp_path):
    losses = train_briefly(small_deberta, tmp_path, precision=precision)
    assert losses[0] != plain_losses[0]
    assert losses[0] == pytest.approx(plain_losses[0], rel=0.05)
    assert losses[-1] < losses[0]
    saved = load_file(tmp_path / "model/model.safetensors")
    assert {tensor.dtype for tensor in saved.values()} == {torch.float32}


def test_class_weights_reach_the_loss(small_deberta, plain_losses, tmp_path):
    assert train_briefly(small_deberta, tmp_path, class_weight_power=0)[0] != plain_losses[0]


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_cuda_is_used_with_mixed_precision(trained):
    assert trained[1]["device"] == choose_compute().device == "cuda"
    assert trained[1]["precision"] in ("bfloat16", "float16")


def test_a_loss_that_is_not_finite_stops_training(small_bert, tmp_path):
    with pytest.raises(ModelError, match="loss is not a finite number"):
        train(small_bert, tmp_path, learning_rate=1e30, warmup=0)


def test_a_bert_export_gets_segment_ids_and_gives_the_training_logits(trained, tmp_path):
    folder, report = trained
    pairs = [("A.", "B."), ("The tide is low. " * 30, "It is not."), *easy_examples(0, 4).pairs]
    export(folder / "model", "binary", report, pairs[:2], tmp_path)
    encoder = PairEncoder(folder / "model", 40)
    batch = {
        name: torch.from_numpy(ids) for name, ids in encoder.pad(encoder.encode(pairs)).items()
    }
    expected = load_classifier(folder / "model")(**batch).logits.detach().numpy()
    served = ServedModel(tmp_path, read_manifest(tmp_path)).run(pairs)
    np.testing.assert_allclose(served.logits, expected, atol=1e-4)
    assert served.truncated.tolist() == [False, True, False, False, False, False]
