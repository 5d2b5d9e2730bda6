"""A classifier in training: its steps, its epochs, and the state that resumes it."""

import hashlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sklearn.metrics import f1_score
from torch.nn import functional

from parasure.common.examples import Examples
from parasure.common.files import digest
from parasure.runtime.batching import Logits
from parasure.runtime.encoding import PairEncoder
from parasure.runtime.lean import Lean
from parasure.training.deberta import trim_relative_positions
from parasure.training.device import choose_compute
from parasure.training.dropout import cheapen_dropout
from parasure.training.model import forward, predict, prepare
from parasure.training.optimiser import Optimiser
from parasure.training.schedule import class_weights, shuffled_batches
from parasure.training.settings import Recipe

_SOFTENING = 2.0  # the temperature at which a student is compared with its teacher


@dataclass(frozen=True)
class Epoch:
    epoch: int
    train_loss: float
    validation_macro_f1: float


class Run:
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
        self.model = prepare(pretrained, train.labels, recipe)
        self.compute.place(self.model)
        trim_relative_positions(self.model)
        if self.compute.device == "cpu":
            cheapen_dropout(self.model)
        self.lean = Lean(self.model)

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
        code = [*package.glob("*.py"), package.parent / "runtime/lean.py"]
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
