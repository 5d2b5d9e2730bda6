"""The finished splits: assembling them, and reading them as a task's examples."""

from pathlib import Path

import numpy as np
import polars as pl

from parasure.common.labels import IRRELEVANT, LABELS, NOT_PARAPHRASE, PARAPHRASE, Examples, Task
from parasure.corpus.splits import schemas
from parasure.corpus.splits.keys import draw, pair_id, sentence_key

SPLITS_FOLDER = Path("data/splits")
ADDED_FILE = Path("data/augmented/rows.parquet")
COMPANION_FILE = Path("data/raw/companion.parquet")


def assemble(pairs: pl.DataFrame, synthetic: pl.DataFrame) -> pl.DataFrame:
    """Join the corpus's rows and the synthetic ones, each with its `origin` and `split`."""
    corpus = pairs.with_columns(origin=pl.lit("corpus"))
    irrelevant = synthetic.with_columns(
        label=pl.lit(IRRELEVANT), is_paraphrase=pl.lit(False), origin=pl.lit("synthetic")
    )
    return pl.concat(part.select(*schemas.SPLIT.names(), "split") for part in (corpus, irrelevant))


def with_added(rows: pl.DataFrame, added: pl.DataFrame) -> pl.DataFrame:
    """Append the augment stage's rows to the training split, unless their pair is present."""
    new = added.join(rows, "pair_id", "anti", maintain_order="left")
    return pl.concat([rows, new.with_columns(split=pl.lit("train")).select(rows.columns)])


def read_split(name: str, task: Task, folder: Path = SPLITS_FOLDER) -> pl.DataFrame:
    """Read a split's rows for a task.

    The binary task gets only the corpus's own rows, as easy added pairs would hide its errors.
    """
    rows = schemas.read(folder / f"{name}.parquet", schemas.SPLIT)
    return rows.filter(origin="corpus") if task == "binary" else rows


def with_added_columns(rows: pl.DataFrame, path: Path = ADDED_FILE) -> pl.DataFrame:
    """Join what only added rows have: `more_detail`, and the `sources` that folds follow."""
    added = schemas.read(path, schemas.ADDED).select("pair_id", "sources", "more_detail")
    return rows.join(added, "pair_id", "left", maintain_order="left")


def without_added(rows: pl.DataFrame) -> pl.DataFrame:
    """Drop the augmented and auxiliary rows, which are not exchangeable with new pairs."""
    return rows.filter(pl.col("origin").is_in(["corpus", "synthetic"]))


def limit_rows(table: pl.DataFrame, most: int | None) -> pl.DataFrame:
    """Return a fixed random sample of at most `most` rows, in their order. None keeps all."""
    if most is None or table.height <= most:
        return table
    draws = pl.Series([draw(0, f"limit:{pair_id(*pair)}") for pair in schemas.pairs_of(table)])
    return table.filter(draws.rank("ordinal") <= most)


def examples(rows: pl.DataFrame, task: Task) -> Examples:
    """Return the rows' pairs with their labels for a task."""
    if task == "binary":
        names = [PARAPHRASE if flag else NOT_PARAPHRASE for flag in rows["is_paraphrase"]]
    else:
        names = rows["label"].to_list()
    truth = np.array([LABELS[task].index(name) for name in names], dtype=np.int64)
    is_own = (rows["origin"] == "corpus").to_numpy() if "origin" in rows.columns else None
    sides = rows["more_detail"].to_list() if task == "spt" and "more_detail" in rows.columns else []
    more_detail = sides if any(sides) else None
    return Examples(schemas.pairs_of(rows), truth, LABELS[task], is_own, more_detail)


def companion_rows(own: pl.DataFrame, path: Path = COMPANION_FILE) -> pl.DataFrame:
    """Read the rows of MRPC that share no sentence with `own`, the user's corpus.

    There are none without `corpus.with_mrpc`.
    """
    return apart_from(schemas.read(path, schemas.RAW), own)


def apart_from(rows: pl.DataFrame, unseen: pl.DataFrame) -> pl.DataFrame:
    """Drop the rows that share a sentence with `unseen`."""
    keys = {sentence_key(sentence) for pair in schemas.pairs_of(unseen) for sentence in pair}
    apart = [keys.isdisjoint(map(sentence_key, pair)) for pair in schemas.pairs_of(rows)]
    return rows.filter(pl.Series(apart, dtype=pl.Boolean))
