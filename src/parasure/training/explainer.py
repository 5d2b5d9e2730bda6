"""Training the generated explainer: first on labels, then on labels with explanations."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import torch

from parasure.common.console import say
from parasure.common.errors import DataError, HardwareError
from parasure.corpus.sources.ingest import annotation_key, read_annotations
from parasure.corpus.splits.finished import limit_rows
from parasure.corpus.splits.schemas import pairs_of
from parasure.explain.generator import load_seq2seq
from parasure.explain.prompts import output, prompt
from parasure.runtime.engines.quiet import quiet_transformers
from parasure.training.checkpoint import Checkpoint, run_fingerprint
from parasure.training.device import ComputeSettings, choose_compute
from parasure.training.optimiser import Optimiser
from parasure.training.sampling import shuffled_batches
from parasure.training.settings import ExplainerSettings

_WARMUP = 0.05
_VALIDATION_BATCH = 16
_BYTES_TO_TRAIN_A_WEIGHT = 12  # its gradient and Adam's two moments, in float32
_IGNORED_TOKEN = -100  # the label that `transformers` leaves out of the loss

_ANNOTATIONS = Path("data/annotations")


class TextExample(NamedTuple):
    """A prompt, and the text that the explainer should generate for it."""

    prompt: str
    output: str


def text_examples(rows: pl.DataFrame) -> list[TextExample]:
    """Turn rows into examples. A row without an `explanation` teaches only its label."""
    return [
        TextExample(
            prompt(row["sentence1"], row["sentence2"]), output(row["label"], row.get("explanation"))
        )
        for row in rows.iter_rows(named=True)
    ]


@quiet_transformers()
def train_explainer(
    pretrained: Path,
    labelled: Sequence[TextExample],
    explained: Sequence[TextExample],
    validation: Sequence[TextExample],
    settings: ExplainerSettings,
    *,
    folder: Path,
    checkpoint_file: Path,
) -> dict[str, Any]:
    """Train the explainer, save it in `folder`, and return a report of the run.

    The first epoch is on `labelled`, and the others on `explained`. The epoch with the lowest loss
    on `validation` is saved, or the last if that is empty. A killed run resumes.
    """
    compute = choose_compute(settings.precision)
    if compute.precision == "float16":  # in which T5 overflows
        compute = ComputeSettings(compute.device, "float32")
    model, tokenizer = load_seq2seq(pretrained, "Name a T5 model as explainer.model.")
    compute.prepare_for_training(model)
    # The input and output embeddings are half of a small T5's weights.
    model.get_input_embeddings().requires_grad_(False)
    model.get_output_embeddings().requires_grad_(False)

    _check_memory(model, compute)

    generator = np.random.default_rng(settings.seed)
    batches: list[list[TextExample]] = []
    epoch_ends = []
    for epoch in (labelled, *[explained] * settings.epochs):
        lengths = [len(example.prompt) + 2 * len(example.output) for example in epoch]
        drawn = shuffled_batches(lengths, settings.batch_size, generator)
        batches += [[epoch[row] for row in rows] for rows in drawn]
        epoch_ends.append(len(batches))
    del epoch_ends[0]  # the epoch on labels alone is never the one to keep
    optimiser = Optimiser(model, compute, len(batches), settings.learning_rate, _WARMUP, 0)
    fingerprint = run_fingerprint(pretrained, settings, compute, batches, validation)
    checkpoint = Checkpoint(checkpoint_file, fingerprint)
    state: dict[str, Any] = {"step": 0, "history": [], "best_weights": {}}

    title = "Training the explainer"
    for step in checkpoint.remaining_steps(title, len(batches), epoch_ends, state, optimiser):
        torch.manual_seed((settings.seed << 24) + step)  # for the same dropout after a resume
        with compute.autocast():
            loss, _ = _loss(model.train(), tokenizer, batches[step])
        optimiser.step(loss)
        if step + 1 in epoch_ends and validation:
            with compute.autocast():
                validation_loss = mean_loss(model, tokenizer, validation)
            history = state["history"]
            if all(validation_loss < earlier["validation_loss"] for earlier in history):
                state["best_weights"] = optimiser.weights()
            history.append({"epoch": len(history) + 1, "validation_loss": validation_loss})
            say(f"The explainer: epoch {len(history)}, validation loss {validation_loss:.3f}")
    model.load_state_dict(state["best_weights"], strict=False)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    counts = {"label_rows": len(labelled), "explained_rows": len(explained)}
    return {**asdict(compute), **counts, "history": state["history"]}


def _check_memory(model: Any, compute: ComputeSettings) -> None:
    """Raise `HardwareError` now, as the system would later kill the stage without a word."""
    trained = sum(weights.numel() for weights in model.parameters() if weights.requires_grad)
    needed, free = _BYTES_TO_TRAIN_A_WEIGHT * trained, compute.free_bytes()
    if needed > free:
        raise HardwareError(
            f"Training it takes {needed / 1e9:.1f} GB beside its weights, and {free / 1e9:.1f} GB "
            "are free. Name a smaller explainer.model."
        )


@torch.no_grad()
def mean_loss(model: Any, tokenizer: Any, examples: Sequence[TextExample]) -> float:
    """Return the mean cross-entropy per output token."""
    starts = range(0, len(examples), _VALIDATION_BATCH)
    batches = (examples[start : start + _VALIDATION_BATCH] for start in starts)
    losses, tokens = zip(*(_loss(model.eval(), tokenizer, batch) for batch in batches), strict=True)
    return float(np.average([loss.item() for loss in losses], weights=tokens))


def _loss(model: Any, tokenizer: Any, batch: Sequence[TextExample]) -> tuple[torch.Tensor, int]:
    """Return the batch's mean loss, and the number of tokens that it is the mean over."""
    inputs, outputs = (
        tokenizer(list(texts), padding=True, return_tensors="pt").to(model.device)
        for texts in zip(*batch, strict=True)
    )
    is_token = outputs["attention_mask"].bool()
    labels = outputs["input_ids"].masked_fill(~is_token, _IGNORED_TOKEN)
    return model(**inputs, labels=labels).loss.float(), int(is_token.sum())


def explained(rows: pl.DataFrame, most: int | None, folder: Path = _ANNOTATIONS) -> pl.DataFrame:
    """Return at most `most` rows with their `explanation`, the corpus's own first.

    A row whose label the user has corrected has none, as it was written for the old label.
    """
    by_key = _explanations(folder)
    keys = zip((annotation_key(*pair) for pair in pairs_of(rows)), rows["label"], strict=True)
    explanations = pl.Series([by_key.get(key) for key in keys], dtype=pl.String)
    rows = rows.with_columns(explanation=explanations).drop_nulls("explanation")
    corpus = limit_rows(rows.filter(origin="corpus"), most)
    auxiliary = limit_rows(rows.filter(origin="auxiliary"), most and most - corpus.height)
    return pl.concat([corpus, auxiliary])


def _explanations(folder: Path) -> dict[tuple[str, str], str]:
    """Read the bundled explanations, by annotation key and label."""
    path = folder / "mrpc_spt_explanations.tsv"
    try:
        mrpc = pl.read_csv(path, separator="\t", quote_char=None, infer_schema=False)
        mrpc = mrpc.select("pair_key", "explanation")
    except pl.exceptions.PolarsError as error:
        raise DataError(f"{path} needs pair_key and explanation. Restore it from git.") from error
    labels = read_annotations(folder / "mrpc_spt_labels.tsv", "pair_key")
    texts = ("sentence1", "sentence2", "explanation")
    starter = read_annotations(folder / "starter_pairs.jsonl", *texts)
    return {
        **{(key, label): text for key, text, label in mrpc.join(labels, "pair_key").rows()},
        **{(annotation_key(a, b), label): text for a, b, text, label in starter.rows()},
    }
