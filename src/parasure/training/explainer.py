"""Training the generated explainer: first on labels, then on labels with explanations."""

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
from parasure.common.errors import DataError
from parasure.common.files import digest
from parasure.corpus.sources.ingest import annotation_key, read_annotations
from parasure.corpus.splits.finished import limit_rows
from parasure.corpus.splits.schemas import pairs_of
from parasure.explain.generator import load_seq2seq
from parasure.explain.prompts import output, prompt
from parasure.training.checkpoint import Checkpoint
from parasure.training.device import ComputeSettings, cheapen_dropout, choose_compute
from parasure.training.optimiser import Optimiser, shuffled_batches
from parasure.training.settings import ExplainerSettings

_WARMUP = 0.05
_MEASURED_AT_ONCE = 16
_IGNORED = -100

ANNOTATIONS = Path("data/annotations")


class TextExample(NamedTuple):
    prompt: str
    output: str


def text_examples(rows: pl.DataFrame) -> list[TextExample]:
    """Of labels alone, if the rows have no `explanation`."""
    return [
        TextExample(
            prompt(row["sentence1"], row["sentence2"]), output(row["label"], row.get("explanation"))
        )
        for row in rows.iter_rows(named=True)
    ]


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
    """Save the epoch with the lowest loss on any `validation`, or the last. It resumes."""
    compute = choose_compute(settings.precision)
    if compute.precision == "float16":  # in which T5 overflows
        compute = ComputeSettings(compute.device, "float32")
    model, tokenizer = load_seq2seq(pretrained, "Name a T5 model as explainer.model.")
    compute.place(model)
    if compute.device == "cpu":
        cheapen_dropout(model)
    # The two tables of words are half of a small T5's weights.
    model.get_input_embeddings().requires_grad_(False)
    model.get_output_embeddings().requires_grad_(False)

    generator, batches, ends = np.random.default_rng(settings.seed), list[list[TextExample]](), []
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
def mean_loss(model: Any, tokenizer: Any, given: Sequence[TextExample]) -> float:
    """Cross-entropy, for each token of the outputs."""
    batches = (given[at : at + _MEASURED_AT_ONCE] for at in range(0, len(given), _MEASURED_AT_ONCE))
    losses, tokens = zip(*(_loss(model.eval(), tokenizer, batch) for batch in batches), strict=True)
    return float(np.average([loss.item() for loss in losses], weights=tokens))


def _loss(model: Any, tokenizer: Any, batch: Sequence[TextExample]) -> tuple[torch.Tensor, int]:
    """With the number of tokens that it is the mean over."""
    inputs, outputs = (
        tokenizer(list(texts), padding=True, return_tensors="pt").to(model.device)
        for texts in zip(*batch, strict=True)
    )
    used = outputs["attention_mask"].bool()
    labels = outputs["input_ids"].masked_fill(~used, _IGNORED)
    return model(**inputs, labels=labels).loss.float(), int(used.sum())


def explained(rows: pl.DataFrame, most: int | None, folder: Path = ANNOTATIONS) -> pl.DataFrame:
    """The rows that have an `explanation`, the corpus's own before auxiliary ones.

    A row whose label the user has corrected has none, as it was written for the old label.
    """
    given = _explanations(folder)
    keys = zip((annotation_key(*pair) for pair in pairs_of(rows)), rows["label"], strict=True)
    found = rows.with_columns(
        explanation=pl.Series([given.get(key) for key in keys], dtype=pl.String)
    )
    found = found.drop_nulls("explanation")
    own = limit_rows(found.filter(origin="corpus"), most)
    others = limit_rows(found.filter(origin="auxiliary"), most and most - own.height)
    return pl.concat([own, others])


def _explanations(folder: Path) -> dict[tuple[str, str], str]:
    """By annotation key and label."""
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
