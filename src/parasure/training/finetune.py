"""Fine-tuning a pair classifier: one resumable loop for every task."""

import hashlib
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sklearn.metrics import f1_score
from torch.nn import functional

from parasure.common.console import progress, say
from parasure.common.files import digest
from parasure.common.labels import Examples
from parasure.runtime.engines.batching import Logits
from parasure.runtime.engines.fast_encoder import FastEncoder
from parasure.text.tokens import PairEncoder
from parasure.training.checkpoint import Checkpoint
from parasure.training.device import cheapen_dropout, choose_compute
from parasure.training.model import copy_tokenizer, forward, predict, prepare_classifier
from parasure.training.optimiser import Optimiser, class_weights, shuffled_batches
from parasure.training.settings import Recipe

_SOFTENING = 2.0  # the temperature at which a student is compared with its teacher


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
    run = TrainingRun(pretrained, encoder, train, validation, recipe, teacher)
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


@dataclass(frozen=True)
class Epoch:
    epoch: int
    train_loss: float
    validation_macro_f1: float


class TrainingRun:
    """Everything that changes while a model trains."""

    def __init__(
        self,
        pretrained: Path,
        encoder: PairEncoder,
        train: Examples,
        validation: Examples,
        recipe: Recipe,
        teacher: Logits | None = None,
    ) -> None:
        self.pretrained, self.encoder, self.recipe = pretrained, encoder, recipe
        self.train, self.validation, self.teacher = train, validation, teacher
        self.compute = choose_compute(recipe.precision)
        torch.manual_seed(recipe.seed)
        self.model = prepare_classifier(pretrained, train.labels, recipe)
        self.compute.place(self.model)
        if self.compute.device == "cpu":
            cheapen_dropout(self.model)
        self.lean = FastEncoder(self.model)

        self.inputs = self.encoder.encode(train.pairs)
        generator = np.random.default_rng(recipe.seed)
        lengths = [len(pair.ids) for pair in self.inputs]
        self.batches = [
            batch
            for _ in range(recipe.epochs)
            for batch in shuffled_batches(lengths, recipe.batch_size, generator)
        ]
        self.steps_an_epoch = len(self.batches) // recipe.epochs
        # Seeding each step makes its dropout the same wherever the run was resumed.
        self.step_seeds = generator.integers(2**32, size=len(self.batches))
        weights = class_weights(train.truth, len(train.labels), recipe.class_weight_power)
        self.class_weights = torch.tensor(weights, dtype=torch.float32, device=self.compute.device)

        rates = recipe.learning_rate, recipe.warmup, recipe.weight_decay
        self.optimiser = Optimiser(self.model, self.compute, len(self.batches), *rates)

        self.step = 0
        self.epoch_loss = 0.0
        self.history: list[Epoch] = []
        self.best_weights: dict[str, torch.Tensor] = {}

    def train_one_batch(self) -> None:
        rows = self.batches[self.step]
        torch.manual_seed(self.step_seeds[self.step])
        self.lean.train(self.recipe.dropout)
        batch = self.encoder.pad([self.inputs[row] for row in rows])
        with self.compute.autocast():
            total = self._loss(forward(self.model, batch, self.lean), rows)
        self.optimiser.step(total / self.recipe.batch_size)
        self.epoch_loss += total.item() / len(self.inputs)
        self.step += 1

    def _loss(self, logits: torch.Tensor, rows: list[int]) -> torch.Tensor:
        """A sum, as a weighted mean divides by the batch's weights and so partly undoes them."""
        truth = torch.from_numpy(self.train.truth[rows]).to(logits.device)
        if self.teacher is None:
            return functional.cross_entropy(logits, truth, self.class_weights, reduction="sum")
        taught = torch.from_numpy(self.teacher[rows]).to(logits)
        ours, theirs = (functional.log_softmax(each / _SOFTENING, 1) for each in (logits, taught))
        apart = functional.kl_div(ours, theirs, reduction="none", log_target=True).sum(1)
        return (apart * self.class_weights[truth]).sum() * _SOFTENING**2

    def end_epoch(self) -> Epoch:
        with self.compute.autocast():
            logits = predict(self.model, self.encoder, self.encoder.encode(self.validation.pairs))
        truth = self.validation.truth
        f1 = f1_score(truth, logits.argmax(axis=1), labels=np.unique(truth), average="macro")
        epoch = Epoch(len(self.history) + 1, self.epoch_loss, float(f1))
        self.history.append(epoch)
        self.epoch_loss = 0.0
        if self.best_epoch() is epoch:
            self.best_weights = self.optimiser.weights()
        return epoch

    def best_epoch(self) -> Epoch:
        """By validation macro F1, and among equals the one that has trained longest."""
        if self.recipe.last_epoch:
            return self.history[-1]
        return max(self.history, key=lambda epoch: (epoch.validation_macro_f1, epoch.epoch))

    def fingerprint(self) -> str:
        """Changes with anything that would make a saved state part of another run."""
        package = Path(__file__).parent
        code = [*package.glob("*.py"), package.parent / "runtime/engines/fast_encoder.py"]
        files = [*code, *filter(Path.is_file, self.pretrained.iterdir())]
        facts = (
            self.recipe,
            self.compute,
            self.inputs,
            self.train.truth.tolist(),
            self.train.labels,
            self.teacher is not None and self.teacher.tolist(),
            self.validation.pairs,
            self.validation.truth.tolist(),
            digest(sorted(files)),
        )
        return hashlib.sha256(repr(facts).encode()).hexdigest()

    def state(self) -> dict[str, Any]:
        return {
            "step": self.step,
            "epoch_loss": self.epoch_loss,
            "history": [asdict(epoch) for epoch in self.history],
            "best_weights": self.best_weights,
            **self.optimiser.state(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.step, self.epoch_loss = state["step"], state["epoch_loss"]
        self.history = [Epoch(**epoch) for epoch in state["history"]]
        self.best_weights = state["best_weights"]
        self.optimiser.restore(state)


def finishing_rows(train: Examples, others: int, seed: int) -> list[int]:
    """The corpus's own rows, and at most `others` of the rest, so that those aren't forgotten."""
    is_own = np.ones(len(train.pairs), dtype=bool) if train.is_own is None else train.is_own
    rest = np.random.default_rng(seed).permutation(np.flatnonzero(~is_own))[:others]
    return sorted([*np.flatnonzero(is_own).tolist(), *rest.tolist()])
