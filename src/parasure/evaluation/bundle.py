"""What the pipeline measures about a bundle, on the test split and the behavioural suite."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, get_args

import numpy as np
import polars as pl

from parasure.common.console import progress, say
from parasure.common.labels import IRRELEVANT, NOT_PARAPHRASE, PARAPHRASE, PARAPHRASE_TYPES, Task
from parasure.conformal.measures import Measure
from parasure.conformal.predictors import AnyPredictor, Predictor, for_one_model
from parasure.corpus.splits.finished import examples
from parasure.corpus.splits.keys import sentence_groups
from parasure.corpus.splits.schemas import pairs_of
from parasure.evaluation.classification import classification_report
from parasure.evaluation.guarantee import CURVE, HeldOutLogits, assess
from parasure.evaluation.settings import EvaluationSettings
from parasure.runtime.bundle import Bundle
from parasure.scoring.passages.routing import model_outputs
from parasure.scoring.results import scored_rows, warn_of_small_classes
from parasure.tables.results import result_schema
from parasure.text.traits import draws

SUITE = Path("data/annotations/behaviour.tsv")


@dataclass(frozen=True)
class Evaluation:
    """A bundle's metrics, its validity curves, and its predictions for the test rows."""

    metrics: dict[str, Any]
    curves: pl.DataFrame
    predictions: pl.DataFrame


def predictions_schema(labels: Sequence[str]) -> pl.Schema:
    """Return the schema of `Evaluation.predictions`."""
    identifiers = dict.fromkeys(("pair_id", "origin", "actual"), pl.String())
    return pl.Schema({**identifiers, **result_schema(labels), "group": pl.Int64()})


def evaluate(
    bundle: Bundle,
    task: Task,
    calibration: pl.DataFrame,
    test: pl.DataFrame,
    settings: EvaluationSettings,
) -> Evaluation:
    """Measure a bundle's accuracy and every conformal predictor's validity on the test split.

    `calibration` holds the rows that the bundle was calibrated on, in the same order.
    """
    labels = bundle.manifest.labels
    record, stored = bundle.record, bundle.stored
    warn_of_small_classes(bundle, settings.significance)
    with progress(f"Evaluating {task}, {bundle.backend}", test.height) as bar:
        outputs = model_outputs(bundle.model, pairs_of(test), bar.update)
    truth = examples(test, task).truth_among(labels)
    # A synthetic pair joins two groups, so that no redraw has a sentence on both sides.
    pairs = pairs_of(calibration) + pairs_of(test)
    groups = np.unique(sentence_groups(pairs), return_inverse=True)[1]
    test_groups = groups[calibration.height :]
    # Passages and short pairs are calibrated apart. The error rates are those of the usual kind.
    kinds: list[Any] = [stored.passage_rows, outputs.is_passage]
    usual = np.concatenate(kinds) == record.is_mostly_passages
    has_folds = bool(stored.fold_truth) and not record.is_mostly_passages
    by_fold: list[Any] = [stored.by_fold, outputs.by_fold]
    held_out = HeldOutLogits(
        labels,
        logits=np.concatenate([stored.logits, outputs.logits])[usual],
        truth=np.concatenate([stored.truth, truth])[usual],
        groups=np.unique(groups[usual], return_inverse=True)[1],
        is_test=np.flatnonzero(usual) >= calibration.height,
        draws=draws(pairs)[usual] if record.smoothed else None,
        by_fold=np.concatenate(by_fold)[usual] if has_folds else None,
        stored=stored,
    )

    def report(rows: Any, left_out: str | None = None) -> dict[str, Any]:
        return classification_report(
            truth[rows],
            outputs.logits.argmax(axis=1)[rows],
            test_groups[rows],
            labels,
            bootstraps=settings.bootstraps,
            seed=settings.seed,
            left_out=left_out,
        )

    served = record.predictor if has_folds else for_one_model(record.predictor)
    figures, curves = assess(held_out, served, record.measure, settings, CURVE)
    predictors = get_args(AnyPredictor if has_folds else Predictor)
    variants = {
        f"{predictor}_{measure}": assess(held_out, predictor, measure, settings)[0]
        for predictor, measure in product(predictors, get_args(Measure))
    }
    metrics = {
        **report(slice(None)),
        "corpus_rows": report((test["origin"] == "corpus").to_numpy(), left_out=IRRELEVANT),
        "backend": bundle.backend,
        "temperature": record.temperature,
        "conformal": {
            "predictor": record.predictor,
            "measure": record.measure,
            "smoothed": record.smoothed,
            "significance": settings.significance,
            **figures,
        },
        "variants": variants,
    }
    if metrics["predicts_one_label"]:
        say(
            f"warning: The {task} model gives every test pair one label, so it is no better than "
            f"the majority baseline (accuracy {metrics['majority_baseline']['accuracy']:.3f}). "
            "Train it longer, or with another learning_rate."
        )
    actual = pl.Series([labels[number] for number in truth])
    results = scored_rows(
        bundle, range(test.height), pairs_of(test), outputs, settings.significance
    )
    results = results.with_columns(group=pl.Series(test_groups, dtype=pl.Int64))
    predictions = test.select("pair_id", "origin", actual=actual).hstack(results)
    return Evaluation(metrics, curves, predictions)


def read_suite(path: Path = SUITE) -> pl.DataFrame:
    """Read the behavioural suite, in which each pair tests one rule of the labelling guide."""
    return pl.read_csv(path, separator="\t", quote_char=None, infer_schema=False)


def behaviour(bundle: Bundle, suite: pl.DataFrame) -> dict[str, Any]:
    """Measure the accuracy on the behavioural suite, over all pairs and for each rule.

    For a binary model, precise and imprecise pairs are paraphrases.
    """
    if PARAPHRASE in bundle.manifest.labels:
        is_paraphrase = pl.when(pl.col("label").is_in(PARAPHRASE_TYPES))
        binary = is_paraphrase.then(pl.lit(PARAPHRASE)).otherwise(pl.lit(NOT_PARAPHRASE))
        suite = suite.with_columns(label=binary)
    with progress(f"The behavioural suite, {bundle.backend}", suite.height) as bar:
        logits = model_outputs(bundle.model, pairs_of(suite), bar.update).logits
    predictions = pl.Series(bundle.manifest.labels).gather(logits.argmax(axis=1))
    outcomes = suite.select("rule", right=suite["label"] == predictions)
    rules = outcomes.group_by("rule", maintain_order=True).mean()
    return {"rows": suite.height, "accuracy": outcomes["right"].mean(), "rules": dict(rules.rows())}
