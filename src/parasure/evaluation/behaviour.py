"""How often the five-class model follows each rule of the labelling guide."""

from pathlib import Path
from typing import Any

import polars as pl

from parasure.common.console import progress
from parasure.corpus.schemas import pairs_of
from parasure.runtime.bundle import Bundle

SUITE = Path("data/annotations/behaviour.tsv")


def read_suite(path: Path = SUITE) -> pl.DataFrame:
    return pl.read_csv(path, separator="\t", quote_char=None, infer_schema=False)


def behaviour(bundle: Bundle, suite: pl.DataFrame) -> dict[str, Any]:
    """The share of right predictions, over all pairs and for each rule."""
    with progress(f"The behavioural suite, {bundle.backend}", suite.height) as bar:
        logits = bundle.model.run(pairs_of(suite), bar.update).logits
    predictions = pl.Series(bundle.manifest.labels).gather(logits.argmax(axis=1))
    marked = suite.select("rule", right=suite["label"] == predictions)
    rules = marked.group_by("rule", maintain_order=True).mean()
    return {"rows": suite.height, "accuracy": marked["right"].mean(), "rules": dict(rules.rows())}
