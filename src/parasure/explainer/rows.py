"""Finding the explanation that the annotations give for a split's row."""

from pathlib import Path

import polars as pl

from parasure.common.errors import DataError
from parasure.corpus.ingest import annotation_key, read_annotations
from parasure.corpus.schemas import pairs_of
from parasure.corpus.splits import limit_rows

ANNOTATIONS = Path("data/annotations")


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
