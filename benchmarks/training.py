"""Fine-tuning the five-class model beside a stock `Trainer`: the same encoder, rows and epochs."""

import argparse
import tempfile
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import f1_score

from parasure.common.errors import short_errors
from parasure.common.files import write_json
from parasure.common.labels import Examples
from parasure.common.params import profile_section
from parasure.corpus.splits.finished import examples, limit_rows, read_split, without_added
from parasure.runtime.engines import hardware
from parasure.text.normalise import canonical_pair
from parasure.training.device import choose_compute
from parasure.training.finetune import finetune
from parasure.training.pretrained import locate, resolve
from parasure.training.settings import Recipe


def ours(encoder: Path, train: Examples, validation: Examples, recipe: Recipe, folder: Path) -> Any:
    places = {"output": folder / "model", "checkpoint_file": folder / "state.pt"}
    report = finetune(encoder, train, validation, recipe, title="Parasure", **places)
    return [epoch["validation_macro_f1"] for epoch in report["history"]]


def stock(
    encoder: Path, train: Examples, validation: Examples, recipe: Recipe, folder: Path, **extra: Any
) -> Any:
    """The usual script, with the recipe's rate, warm-up, decay and batch size."""
    import torch
    import transformers
    from datasets import Dataset

    transformers.set_seed(recipe.seed)
    tokenizer = transformers.AutoTokenizer.from_pretrained(encoder)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        encoder, num_labels=len(train.labels), ignore_mismatched_sizes=True, dtype=torch.float32
    )

    def dataset(rows: Examples) -> Dataset:
        first, second = map(list, zip(*(canonical_pair(*pair) for pair in rows.pairs), strict=True))
        encoded = tokenizer(first, second, truncation=True, max_length=recipe.max_length)
        return Dataset.from_dict({**encoded, "labels": rows.truth})

    def macro_f1(found: Any) -> dict[str, float]:
        truth, predicted = found.label_ids, found.predictions.argmax(axis=1)
        return {"f1": float(f1_score(truth, predicted, labels=np.unique(truth), average="macro"))}

    arguments = transformers.TrainingArguments(
        str(folder),
        num_train_epochs=recipe.epochs,
        learning_rate=recipe.learning_rate,
        warmup_steps=recipe.warmup,
        weight_decay=recipe.weight_decay,
        per_device_train_batch_size=recipe.batch_size,
        eval_strategy="epoch",
        save_strategy="epoch",
        save_total_limit=1,
        seed=recipe.seed,
        report_to="none",
        **extra,
    )
    trainer = transformers.Trainer(
        model,
        arguments,
        train_dataset=dataset(train),
        eval_dataset=dataset(validation),
        processing_class=tokenizer,
        compute_metrics=macro_f1,
    )
    trainer.train()
    return [entry["eval_f1"] for entry in trainer.state.log_history if "eval_f1" in entry]


def stock_in_half_precision(*given: Any) -> Any:
    compute = choose_compute()
    switch = "fp16" if compute.precision == "float16" else "bf16"
    return stock(*given, use_cpu=compute.device == "cpu", **{switch: True})


def main() -> None:
    trainers = {"parasure": ours, "trainer": stock, "trainer-half": stock_in_half_precision}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--run", nargs="+", choices=trainers, default=list(trainers))
    parser.add_argument("--encoder", default="cross-encoder/nli-deberta-v3-xsmall")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--learning-rate", type=float, default=6e-5)
    parser.add_argument("--rows", type=int, help="train on a sample of this many")
    parser.add_argument("--output", type=Path, default=Path("reports/benchmarks/training.json"))
    arguments = parser.parse_args()
    own = {name: getattr(arguments, name) for name in ("encoder", "epochs", "learning_rate")}
    # `Trainer` gets plain text and the corpus's own rows, so we do too.
    recipe = profile_section("spt", Recipe).model_copy(update=own | {"marks": False})
    encoder = locate(resolve(recipe.encoder))
    train = examples(limit_rows(without_added(read_split("train", "spt")), arguments.rows), "spt")
    validation = examples(read_split("validation", "spt"), "spt")
    result = {"processor": hardware.processor(), "rows": len(train.pairs), "epochs": recipe.epochs}
    result |= {"frozen_layers": recipe.frozen_layers, **asdict(choose_compute(recipe.precision))}
    for name in arguments.run:
        with tempfile.TemporaryDirectory() as folder:
            began = time.perf_counter()
            scores = trainers[name](encoder, train, validation, recipe, Path(folder))
            seconds = time.perf_counter() - began
        result[name] = {"seconds": seconds, "validation_macro_f1": scores}
        write_json(arguments.output, result)
        print(f"{name}: {seconds:.0f} s, best validation macro F1 {max(scores):.3f}", flush=True)


if __name__ == "__main__":
    with short_errors():
        main()
