"""Comparing the explainer's labels and explanations with the annotations."""

from typing import Any

import numpy as np
import polars as pl
from rouge_score.rouge_scorer import RougeScorer

from parasure.common.console import progress
from parasure.corpus.splits.schemas import pairs_of
from parasure.explain.generator import Generator
from parasure.explain.inventions import inventions
from parasure.training.explainer import mean_loss, text_examples

WRITTEN = pl.Schema(
    {
        **dict.fromkeys(("pair_id", "label", "explanation"), pl.String()),
        **dict.fromkeys(("generated_label", "generated"), pl.String()),
        "inventions": pl.List(pl.String()),
    }
)
_ROUGE = ("rouge1", "rouge2", "rougeL")


def evaluate_explainer(
    generator: Generator, rows: pl.DataFrame
) -> tuple[dict[str, Any], pl.DataFrame]:
    """Return the explainer's metrics, and a table of what it wrote for each row.

    Each ROUGE figure is the mean F1 of the explanations, from 0 to 100.
    """
    pairs = pairs_of(rows)
    with progress("Measuring the explainer", len(pairs)) as bar:
        labels, texts = zip(*generator.write(pairs, None, bar.update), strict=True)
    invented = [inventions(text, *pair) for text, pair in zip(texts, pairs, strict=True)]
    scores = list(map(RougeScorer(_ROUGE).score, rows["explanation"], texts))
    figures = {
        "rows": rows.height,
        "label_accuracy": (rows["label"] == pl.Series(labels)).mean(),
        "loss": mean_loss(generator.model, generator.tokenizer, text_examples(rows)),
        **{name: 100 * float(np.mean([s[name].fmeasure for s in scores])) for name in _ROUGE},
        "invents": float(np.mean(list(map(bool, invented)))),
        "unfinished": texts.count("") / len(texts),
    }
    written = rows.select("pair_id", "label", "explanation").with_columns(
        generated_label=pl.Series(labels),
        generated=pl.Series(texts),
        inventions=pl.Series(invented, dtype=pl.List(pl.String)),
    )
    return figures, written
