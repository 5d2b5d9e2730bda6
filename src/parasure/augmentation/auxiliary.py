"""Rows of other corpora that can train the five-class model."""

import polars as pl

from parasure.augmentation.source import CONTRADICTION, PRECISE
from parasure.corpus.companion import apart_from as apart_from
from parasure.corpus.keys import pair_id
from parasure.corpus.schemas import ADDED, pairs_of
from parasure.corpus.splits import limit_rows


def starter_rows(starter: pl.DataFrame, most: int | None) -> pl.DataFrame:
    return _auxiliary(starter, "starter", most)


def paws_rows(paws: pl.DataFrame, most: int | None) -> pl.DataFrame:
    """PAWS swaps words about. Its judges' paraphrases count as precise, the rest as conflicts."""
    labels = pl.when("is_paraphrase").then(pl.lit(PRECISE)).otherwise(pl.lit(CONTRADICTION))
    return _auxiliary(paws.filter(split="train").with_columns(label=labels), "paws", most)


def mrpc_rows(companion: pl.DataFrame) -> pl.DataFrame:
    return _auxiliary(companion, "mrpc", None)


def _auxiliary(rows: pl.DataFrame, corpus: str, most: int | None) -> pl.DataFrame:
    rows = limit_rows(rows, most)
    rows = rows.with_columns(
        pair_id=pl.Series([pair_id(*pair) for pair in pairs_of(rows)], dtype=pl.String),
        origin=pl.lit("auxiliary"),
        sources=pl.lit(None, pl.String),
        rule=pl.lit(corpus),
    )
    return rows.select(ADDED.names()).unique("pair_id", keep="first", maintain_order=True)
