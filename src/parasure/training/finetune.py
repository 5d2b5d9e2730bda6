"""Fine-tuning a pair classifier: one resumable loop for every task."""

import inspect
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.metrics import f1_score

from parasure.common.console import say
from parasure.common.files import digest, sha256
from parasure.common.labels import Examples
from parasure.runtime.engines.batching import Logits
from parasure.runtime.engines.fast_encoder import FastEncoder
from parasure.runtime.engines.quiet import quiet_transformers
from parasure.training.checkpoint import Checkpoint, run_fingerprint
from parasure.training.device import choose_compute
from parasure.training.model import (
    copy_tokenizer,
    forward,
    input_format,
    predict,
    prepare_classifier,
)
from parasure.training.optimiser import Optimiser
from parasure.training.sampling import class_weights, drawn_rows, shuffled_batches
from parasure.training.settings import Recipe
from parasure.training.targets import (
    allowed_outputs,
    label_losses,
    output_names,
    predicted_labels,
    teacher_losses,
)


def finetune(
    pretrained: Path,
    train: Examples,
    validation: Examples,
    recipe: Recipe,
    *,
    output: Path,
    checkpoint_file: Path,
    title: str,
    teacher: Logits | None = None,
    adapter: Path | None = None,
) -> dict[str, Any]:
    """Train a classifier, save its best epoch in `output`, and return a report of the run.

    A killed run resumes from its last checkpoint. On a CPU it ends with the same weights as an
    unbroken run. The last checkpoint stays, for the caller to delete when its own work is safe.

    With `teacher`, another model's logits for `train`, it learns those instead of the labels.
    If `train` has `more_detail`, it also learns which text of an imprecise pair says more.
    With `adapter`, the folder of one that has the recipe's shape, it trains that one further.
    """
    if teacher is not None or adapter or not recipe.finishing:
        return _train(
            pretrained, train, validation, recipe, output, checkpoint_file, title, teacher, adapter
        )
    output.mkdir(parents=True, exist_ok=True)
    # Inside the output, so that DVC's rerun deletes what a killed run leaves behind.
    with tempfile.TemporaryDirectory(dir=output) as folder:
        trained = Path(folder)
        report = _train(pretrained, train, validation, recipe, trained, checkpoint_file, title)
        inputs = trained, train, validation, recipe
        finishing = finish(*inputs, output=output, checkpoint_file=checkpoint_file, title=title)
    epoch = finishing["history"][0] | {"epoch": recipe.epochs + 1}
    return report | {
        "best_epoch": epoch["epoch"],
        "validation_macro_f1": epoch["validation_macro_f1"],
        "history": [*report["history"], epoch],
    }


def finish(
    trained: Path,
    train: Examples,
    validation: Examples,
    recipe: Recipe,
    *,
    output: Path,
    checkpoint_file: Path,
    title: str,
) -> dict[str, Any]:
    """Train the recipe's finishing epoch, mostly on the corpus's own rows.

    Added rows teach the labelling rules, but they shift the corpus's borderline cases.
    """
    assert recipe.finishing
    rows = finishing_rows(train, recipe.finishing.other_rows, recipe.seed)
    more_detail = train.more_detail and [train.more_detail[row] for row in rows]
    pairs = [train.pairs[row] for row in rows]
    is_own = None if train.is_own is None else train.is_own[rows]
    chosen = Examples(pairs, train.truth[rows], train.labels, is_own, more_detail)
    changes = {"epochs": 1, "learning_rate": recipe.finishing.learning_rate, "layers": None}
    recipe = recipe.model_copy(update=changes | {"seed": (recipe.seed + 1) % 2**32})
    state_file = checkpoint_file.with_stem(f"{checkpoint_file.stem}-finishing")
    report = _train(trained, chosen, validation, recipe, output, state_file, f"{title}, finishing")
    state_file.unlink()
    return report


def finishing_rows(train: Examples, others: int, seed: int) -> list[int]:
    """Choose the corpus's own rows, and at most `others` added ones so they aren't forgotten."""
    is_own = np.ones(len(train.pairs), dtype=bool) if train.is_own is None else train.is_own
    added = np.random.default_rng(seed).permutation(np.flatnonzero(~is_own))[:others]
    return sorted([*np.flatnonzero(is_own).tolist(), *added.tolist()])


def _train(
    pretrained: Path,
    train: Examples,
    validation: Examples,
    recipe: Recipe,
    output: Path,
    checkpoint_file: Path,
    title: str,
    teacher: Logits | None = None,
    adapter: Path | None = None,
) -> dict[str, Any]:
    names = output_names(train)
    encoder = copy_tokenizer(pretrained, recipe.max_length, output, input_format(names, recipe))
    compute = choose_compute(recipe.precision)
    torch.manual_seed(recipe.seed)
    model = prepare_classifier(pretrained, names, recipe)
    if recipe.adapter_rank:
        from parasure.training import adapter as lora  # peft is slow to import

        adapted = lora.add_adapter(model, recipe.adapter_rank, adapter)
    compute.prepare_for_training(model)
    network = FastEncoder(model)

    inputs = encoder.encode(train.pairs)
    batches, step_seeds = _plan_steps(train, [len(pair.ids) for pair in inputs], recipe)
    epoch_ends = range(0, len(batches) + 1, len(batches) // recipe.epochs)
    first_epoch = np.sort(np.concatenate(batches[: epoch_ends.step]))
    by_class = class_weights(train.truth[first_epoch], len(train.labels), recipe.class_weight_power)
    weights = torch.tensor(by_class[train.truth], dtype=torch.float32, device=compute.device)
    allowed = allowed_outputs(train)
    optimiser = Optimiser(
        model, compute, len(batches), recipe.learning_rate, recipe.warmup, recipe.weight_decay
    )
    fingerprint = run_fingerprint(
        pretrained,
        sha256(Path(inspect.getfile(FastEncoder))),
        (recipe, compute, adapter and digest(sorted(adapter.iterdir()))),
        (inputs, allowed.tolist(), names, teacher is not None and teacher.tolist()),
        (validation.pairs, validation.truth.tolist()),
    )
    checkpoint = Checkpoint(checkpoint_file, fingerprint)
    state: dict[str, Any] = {"step": 0, "epoch_loss": 0.0, "history": [], "best_weights": {}}

    say(f"{title}: {len(first_epoch):,} pairs on {compute.device}, {compute.precision}.")
    for step in checkpoint.remaining_steps(title, len(batches), epoch_ends, state, optimiser):
        rows = batches[step]
        torch.manual_seed(step_seeds[step])
        network.train(recipe.dropout)
        with compute.autocast():
            logits = forward(model, encoder.pad([inputs[row] for row in rows]), network)
            if teacher is None:
                losses = label_losses(logits, allowed[rows])
            else:
                losses = teacher_losses(logits, teacher[rows])
        # A weighted mean would divide by the batch's class weights, and so partly undo them.
        loss = (losses * weights[rows]).sum()
        optimiser.step(loss / recipe.batch_size)
        state["epoch_loss"] += loss.item() / len(first_epoch)
        if step + 1 in epoch_ends:
            with compute.autocast():
                outputs = predict(model, encoder, encoder.encode(validation.pairs))
            epoch = _record_epoch(state, validation.truth, predicted_labels(outputs, train), title)
            if _best_epoch(state["history"], recipe) is epoch:
                state["best_weights"] = optimiser.weights()

    model.load_state_dict(state["best_weights"], strict=False)
    if recipe.adapter_rank:
        model = lora.save_and_merge(adapted, output / lora.ADAPTER_FOLDER, recipe.encoder)
    with quiet_transformers():
        model.save_pretrained(output)
    best = _best_epoch(state["history"], recipe)
    return {
        "recipe": recipe.model_dump(),
        **asdict(compute),
        "train_rows": len(train.pairs),
        "best_epoch": best["epoch"],
        "validation_macro_f1": best["validation_macro_f1"],
        "history": state["history"],
    }


def _plan_steps(
    train: Examples, lengths: list[int], recipe: Recipe
) -> tuple[list[list[int]], list[int]]:
    """Draw each step's rows, and a seed that makes its dropout the same in a resumed run."""
    generator = np.random.default_rng(recipe.seed)
    batches = []
    for _ in range(recipe.epochs):
        rows = drawn_rows(train, recipe.rows_per_class, generator)
        drawn = shuffled_batches([lengths[row] for row in rows], recipe.batch_size, generator)
        batches += [rows[batch].tolist() for batch in drawn]
    return batches, generator.integers(2**32, size=len(batches)).tolist()


def _record_epoch(
    state: dict[str, Any], truth: NDArray[np.int64], predicted: NDArray[np.intp], title: str
) -> dict[str, Any]:
    """Add the finished epoch to the history, and return its entry."""
    f1 = float(f1_score(truth, predicted, labels=np.unique(truth), average="macro"))
    number = len(state["history"]) + 1
    epoch = {"epoch": number, "train_loss": state["epoch_loss"], "validation_macro_f1": f1}
    state["history"].append(epoch)
    state["epoch_loss"] = 0.0
    say(f"{title}: epoch {number}, validation F1 {f1:.3f}")
    return epoch


def _best_epoch(history: list[dict[str, Any]], recipe: Recipe) -> dict[str, Any]:
    """Return the epoch to keep. Among equal validation scores, the latest wins."""
    if recipe.last_epoch:
        return history[-1]
    return max(history, key=lambda epoch: (epoch["validation_macro_f1"], epoch["epoch"]))
