"""MRPC beside a user's corpus. Its rows only train, so the error rate is about the user's."""

from pathlib import Path

import polars as pl

from parasure.corpus import schemas
from parasure.corpus.keys import sentence_key

COMPANION_FILE = Path("data/raw/companion.parquet")


def companion_rows(own: pl.DataFrame, path: Path = COMPANION_FILE) -> pl.DataFrame:
    """Those that share no sentence with `own`. There are none without `corpus.with_mrpc`."""
    return apart_from(schemas.read(path, schemas.RAW), own)


def with_companion(train: pl.DataFrame, own: pl.DataFrame) -> pl.DataFrame:
    """The binary task's training rows. `own` are the corpus's rows of every split."""
    parts = {"corpus": train, "auxiliary": companion_rows(own)}
    columns = "sentence1", "sentence2", "is_paraphrase"
    return pl.concat(rows.select(*columns, origin=pl.lit(name)) for name, rows in parts.items())


def apart_from(rows: pl.DataFrame, unseen: pl.DataFrame) -> pl.DataFrame:
    """Without the rows that share a sentence with `unseen`."""
    keys = {sentence_key(sentence) for pair in schemas.pairs_of(unseen) for sentence in pair}
    apart = [keys.isdisjoint(map(sentence_key, pair)) for pair in schemas.pairs_of(rows)]
    return rows.filter(pl.Series(apart, dtype=pl.Boolean))
