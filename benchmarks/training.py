"""Fine-tuning the five-class model beside a stock `Trainer`: the same encoder, rows and epochs."""

import argparse
import tempfile
import time
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from statistics import mean
from typing import Any

import torch
import transformers
from datasets import Dataset

from parasure.common.errors import short_errors
from parasure.common.files import write_json
from parasure.common.labels import Examples
from parasure.conformal.measures import Floats
from parasure.corpus.splits.finished import examples, limit_rows, read_split, without_added
from parasure.evaluation.classification import macro_f1
from parasure.runtime.engines import hardware
from parasure.text.normalise import canonical_pair
from parasure.text.tokens import PairEncoder
from parasure.training.device import choose_compute
from parasure.training.finetune import finetune
from parasure.training.model import load_classifier, predict
from parasure.training.pretrained import locate, resolve
from parasure.training.settings import SMALL_NLI_MODEL, Recipe

Predict = Callable[[Examples], Floats]  # a trained model's logits


def ours(
    encoder: Path, train: Examples, validation: Examples, recipe: Recipe, folder: Path
) -> Predict:
    places = {"output": folder / "model", "checkpoint_file": folder / "state.pt"}
    finetune(encoder, train, validation, recipe, title="Parasure", **places)

    def logits(rows: Examples) -> Floats:
        model = load_classifier(places["output"]).to(choose_compute().device)
        tokens = PairEncoder(places["output"], recipe.max_length)
        return predict(model, tokens, tokens.encode(rows.pairs))

    return logits


def stock(
    encoder: Path, train: Examples, validation: Examples, recipe: Recipe, folder: Path, **extra: Any
) -> Predict:
    """The usual script, with the recipe's rate, warm-up, decay and batch size."""
    transformers.set_seed(recipe.seed)
    tokenizer = transformers.AutoTokenizer.from_pretrained(encoder)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        encoder, num_labels=len(train.labels), ignore_mismatched_sizes=True, dtype=torch.float32
    )

    def dataset(rows: Examples) -> Dataset:
        first, second = map(list, zip(*(canonical_pair(*pair) for pair in rows.pairs), strict=True))
        encoded = tokenizer(first, second, truncation=True, max_length=recipe.max_length)
        return Dataset.from_dict({**encoded, "labels": rows.truth})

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
    )
    trainer.train()

    def logits(rows: Examples) -> Floats:
        trainer.args.train_sampling_strategy = "random"  # or the rows would come back sorted
        return trainer.predict(dataset(rows)).predictions

    return logits


def stock_at_its_best(*given: Any) -> Predict:
    """With the precision that we train in, and with batches of similar length."""
    compute = choose_compute()
    switch = {"float16": {"fp16": True}, "bfloat16": {"bf16": True}}.get(compute.precision, {})
    on_cpu = compute.device == "cpu"
    return stock(*given, use_cpu=on_cpu, train_sampling_strategy="group_by_length", **switch)


TRAINERS = {"parasure": ours, "trainer-best": stock_at_its_best, "trainer": stock}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--run", nargs="+", choices=TRAINERS, default=list(TRAINERS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--encoder", default=SMALL_NLI_MODEL)
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--learning-rate", type=float, default=6e-5)
    parser.add_argument("--frozen-layers", type=int, default=4, help="for Parasure alone")
    parser.add_argument("--rows", type=int, help="train on a sample of this many")
    parser.add_argument("--splits", type=Path, default=Path("data/splits"))
    parser.add_argument("--output", type=Path, default=Path("reports/benchmarks/training.json"))
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    chosen = ("encoder", "epochs", "learning_rate", "frozen_layers")
    settings = {name: getattr(arguments, name) for name in chosen}
    encoder = locate(resolve(arguments.encoder))
    # `Trainer` gets plain text and the corpus's own rows, so we do too.
    splits = (read_split(name, "spt", arguments.splits) for name in ("train", "validation", "test"))
    own, *held_out = map(without_added, splits)
    train = examples(limit_rows(own, arguments.rows), "spt")
    validation, test = (examples(rows, "spt") for rows in held_out)
    about = {"processor": hardware.processor(), **asdict(choose_compute()), **settings}
    runs: dict[str, list[dict[str, float]]] = {name: [] for name in arguments.run}
    for seed in arguments.seeds:
        recipe = Recipe(**settings, seed=seed, dropout=False, last_epoch=True)
        for name in arguments.run:
            with tempfile.TemporaryDirectory() as folder:
                began = time.perf_counter()
                logits = TRAINERS[name](encoder, train, validation, recipe, Path(folder))
                seconds = time.perf_counter() - began
                f1 = macro_f1(test.truth, logits(test).argmax(axis=1), len(test.labels))
            runs[name].append({"seed": seed, "seconds": seconds, "test_macro_f1": f1})
            write_json(arguments.output, {**about, "rows": len(train.pairs), "runs": runs})
    for name, by_seed in runs.items():
        scores = [run["test_macro_f1"] for run in by_seed]
        print(
            f"{name}: {mean(run['seconds'] for run in by_seed):.0f} s, test macro F1 "
            f"{mean(scores):.3f} ({', '.join(f'{score:.3f}' for score in scores)})"
        )


if __name__ == "__main__":
    with short_errors():
        main()
