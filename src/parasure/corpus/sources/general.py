"""The general corpus: model-written and model-labelled pairs from many kinds of work."""

from pathlib import Path

import polars as pl

from parasure.corpus.splits.finished import apart_from
from parasure.corpus.splits.keys import draw

_TEST_SHARE, _VALIDATION_SHARE = 0.08, 0.04


def read_general(annotations: Path = Path("data/annotations")) -> pl.DataFrame:
    """Read the corpus, with each row's `split`: `train`, `validation` or `test`.

    A family is one text with its partners. It stays together, and in the same split when the corpus
    grows.
    """
    path = annotations / "general_pairs.tsv"
    rows = pl.read_csv(path, separator="\t", quote_char=None, infer_schema=False)
    drawn = pl.lit(pl.Series([draw(0, f"family:{family}") for family in rows["family"]]))
    rows = rows.with_columns(
        split=pl.when(drawn < _TEST_SHARE)
        .then(pl.lit("test"))
        .when(drawn < _TEST_SHARE + _VALIDATION_SHARE)
        .then(pl.lit("validation"))
        .otherwise(pl.lit("train"))
    )
    held_out = rows.filter(pl.col("split") != "train")
    return pl.concat([apart_from(rows.filter(split="train"), held_out), held_out])
