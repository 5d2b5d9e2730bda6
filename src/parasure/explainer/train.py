"""Training the explainer: first on labels, then on labels with explanations."""

import hashlib
import inspect
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import torch

from parasure.common.console import progress, say
from parasure.common.files import digest
from parasure.explainer.settings import ExplainerSettings
from parasure.generation.generator import load_seq2seq
from parasure.generation.prompts import output, prompt
from parasure.training.checkpoint import Checkpoint
from parasure.training.device import Compute, choose_compute
from parasure.training.dropout import cheapen_dropout
from parasure.training.optimiser import Optimiser
from parasure.training.schedule import shuffled_batches

_WARMUP = 0.05
_MEASURED_AT_ONCE = 16
_IGNORED = -100


class Lesson(NamedTuple):
    prompt: str
    output: str


def lessons(rows: pl.DataFrame) -> list[Lesson]:
    """Of labels alone, if the rows have no `explanation`."""
    return [
        Lesson(
            prompt(row["sentence1"], row["sentence2"]), output(row["label"], row.get("explanation"))
        )
        for row in rows.iter_rows(named=True)
    ]


def train_explainer(
    pretrained: Path,
    labelled: Sequence[Lesson],
    explained: Sequence[Lesson],
    validation: Sequence[Lesson],
    settings: ExplainerSettings,
    *,
    folder: Path,
    checkpoint_file: Path,
) -> dict[str, Any]:
    """Save the epoch with the lowest loss on any `validation`, or the last. It resumes."""
    compute = choose_compute(settings.precision)
    if compute.precision == "float16":  # in which T5 overflows
        compute = Compute(compute.device, "float32")
    model, tokenizer = load_seq2seq(pretrained, "Name a T5 model as explainer.model.")
    compute.place(model)
    if compute.device == "cpu":
        cheapen_dropout(model)
    # The two tables of words are half of a small T5's weights.
    model.get_input_embeddings().requires_grad_(False)
    model.get_output_embeddings().requires_grad_(False)

    generator, batches, ends = np.random.default_rng(settings.seed), list[list[Lesson]](), []
    for epoch in (labelled, *[explained] * settings.epochs):
        lengths = [len(lesson.prompt) + 2 * len(lesson.output) for lesson in epoch]
        drawn = shuffled_batches(lengths, settings.batch_size, generator)
        batches += [[epoch[row] for row in rows] for rows in drawn]
        ends.append(len(batches))
    optimiser = Optimiser(model, compute, len(batches), settings.learning_rate, _WARMUP, 0)
    code = map(Path, (__file__, inspect.getfile(Optimiser)))
    files = [*code, *filter(Path.is_file, pretrained.iterdir())]
    facts = repr((settings, compute, batches, validation, digest(sorted(files))))
    checkpoint = Checkpoint(checkpoint_file, hashlib.sha256(facts.encode()).hexdigest())
    run: dict[str, Any] = {"step": 0, "history": [], "best_weights": {}}
    if state := checkpoint.load():
        optimiser.restore(state)
        run = {name: state[name] for name in run}
        say(f"Training the explainer: resuming at step {run['step']} of {len(batches)}.")

    with progress("Training the explainer", len(batches), "step", run["step"]) as bar:
        for step in range(run["step"], len(batches)):
            torch.manual_seed((settings.seed << 24) + step)  # for the same dropout after a resume
            with compute.autocast():
                loss, _ = _loss(model.train(), tokenizer, batches[step])
            optimiser.step(loss)
            run["step"] = step + 1
            bar.update()
            ended = step + 1 in ends[1:]
            if ended and validation:
                with compute.autocast():
                    found = mean_loss(model, tokenizer, validation)
                if all(found < each["validation_loss"] for each in run["history"]):
                    run["best_weights"] = optimiser.weights()
                run["history"].append({"epoch": len(run["history"]) + 1, "validation_loss": found})
                say(f"The explainer: epoch {len(run['history'])}, validation loss {found:.3f}")
            if ended or checkpoint.due():
                checkpoint.save(run | optimiser.state())
    model.load_state_dict(run["best_weights"], strict=False)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    counts = {"label_rows": len(labelled), "explained_rows": len(explained)}
    return {**asdict(compute), **counts, "history": run["history"]}


@torch.no_grad()
def mean_loss(model: Any, tokenizer: Any, given: Sequence[Lesson]) -> float:
    """Cross-entropy, for each token of the outputs."""
    batches = (given[at : at + _MEASURED_AT_ONCE] for at in range(0, len(given), _MEASURED_AT_ONCE))
    losses, tokens = zip(*(_loss(model.eval(), tokenizer, batch) for batch in batches), strict=True)
    return float(np.average([loss.item() for loss in losses], weights=tokens))


def _loss(model: Any, tokenizer: Any, batch: Sequence[Lesson]) -> tuple[torch.Tensor, int]:
    """With the number of tokens that it is the mean over."""
    inputs, outputs = (
        tokenizer(list(texts), padding=True, return_tensors="pt").to(model.device)
        for texts in zip(*batch, strict=True)
    )
    used = outputs["attention_mask"].bool()
    labels = outputs["input_ids"].masked_fill(~used, _IGNORED)
    return model(**inputs, labels=labels).loss.float(), int(used.sum())
