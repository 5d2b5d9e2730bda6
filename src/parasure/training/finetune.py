"""Fine-tuning a pair classifier: one loop for every task."""

import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

from parasure.common.console import progress, say
from parasure.common.examples import Examples
from parasure.runtime.batching import Logits
from parasure.training.checkpoint import Checkpoint
from parasure.training.model import copy_tokenizer
from parasure.training.run import Epoch as Epoch
from parasure.training.run import Run
from parasure.training.schedule import finishing_rows
from parasure.training.settings import Recipe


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
) -> dict[str, Any]:
    """Train, save the best epoch in `output`, and describe the run.

    A killed run goes on from its last checkpoint. On a CPU it ends with the same weights as an
    unbroken run. The last checkpoint stays, for the caller to delete when its own work is safe.

    With `teacher`, another model's logits for `train`, it learns those instead of the labels.
    """
    places: dict[str, Any] = {"checkpoint_file": checkpoint_file, "title": title}
    if teacher is not None or not recipe.finishing:
        return _train(pretrained, train, validation, recipe, teacher, output=output, **places)
    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=output) as folder:  # where a rerun clears a kill's remains
        first = _train(pretrained, train, validation, recipe, None, output=Path(folder), **places)
        last = finish(Path(folder), train, validation, recipe, output=output, **places)
    (epoch,) = (each | {"epoch": recipe.epochs + 1} for each in last["history"])
    return first | {
        "best_epoch": epoch["epoch"],
        "validation_macro_f1": epoch["validation_macro_f1"],
        "history": [*first["history"], epoch],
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
    """The recipe's finishing epoch. Added rows teach rules, but shift the corpus's close calls."""
    assert recipe.finishing
    rows = finishing_rows(train, recipe.finishing.other_rows, recipe.seed)
    chosen = Examples([train.pairs[row] for row in rows], train.truth[rows], train.labels)
    own = {"epochs": 1, "learning_rate": recipe.finishing.learning_rate, "layers": None}
    last = recipe.model_copy(update=own | {"seed": (recipe.seed + 1) % 2**32})
    state = checkpoint_file.with_stem(f"{checkpoint_file.stem}-finishing")
    places: dict[str, Any] = {"checkpoint_file": state, "title": f"{title}, finishing"}
    training = _train(trained, chosen, validation, last, None, output=output, **places)
    state.unlink()
    return training


def _train(
    pretrained: Path,
    train: Examples,
    validation: Examples,
    recipe: Recipe,
    teacher: Logits | None,
    *,
    output: Path,
    checkpoint_file: Path,
    title: str,
) -> dict[str, Any]:
    encoder = copy_tokenizer(pretrained, recipe.max_length, output, recipe.marks)
    run = Run(pretrained, encoder, train, validation, recipe, teacher)
    checkpoint = Checkpoint(checkpoint_file, run.fingerprint())
    if state := checkpoint.load():
        run.restore(state)
        say(f"{title}: resuming at step {run.step} of {len(run.batches)}.")
    say(f"{title}: {len(train.pairs):,} pairs on {run.compute.device}, {run.compute.precision}.")
    with progress(title, len(run.batches), "step", run.step) as bar:
        while run.step < len(run.batches):
            run.train_one_batch()
            bar.update()
            if run.step % run.steps_an_epoch == 0:
                epoch = run.end_epoch()
                say(f"{title}: epoch {epoch.epoch}, validation F1 {epoch.validation_macro_f1:.3f}")
            if checkpoint.due() or run.step % run.steps_an_epoch == 0:
                checkpoint.save(run.state())
    run.model.load_state_dict(run.best_weights, strict=False)
    run.model.save_pretrained(output)
    return {
        "recipe": recipe.model_dump(),
        **asdict(run.compute),
        "train_rows": len(train.pairs),
        "best_epoch": run.best_epoch().epoch,
        "validation_macro_f1": run.best_epoch().validation_macro_f1,
        "history": [asdict(epoch) for epoch in run.history],
    }
