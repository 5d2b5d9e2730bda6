"""Gather the general model's rows. Those that train it allow commercial use, so MRPC is absent."""

from pathlib import Path

import polars as pl

from parasure.common.errors import DataError, short_errors
from parasure.common.files import write_json
from parasure.common.labels import IRRELEVANT
from parasure.common.params import read_params, section
from parasure.corpus.augmentation.rows import added_rows, quantity_edits
from parasure.corpus.augmentation.settings import AugmentSettings
from parasure.corpus.sources.general import read_general
from parasure.corpus.sources.ingest import read_starter
from parasure.corpus.sources.public import kept_source, kept_table, refresh
from parasure.corpus.sources.settings import HubSettings
from parasure.corpus.sources.transfer import read_transfer
from parasure.corpus.splits.finished import apart_from, limit_rows
from parasure.corpus.splits.keys import pair_id
from parasure.corpus.splits.schemas import pairs_of
from parasure.evaluation.bundle import read_suite

ANNOTATIONS, DATA = Path("../data/annotations"), Path("data")
COLUMNS = ("sentence1", "sentence2", "label", "more_detail")
SHORT = 140  # characters
CHOOSING_ROWS = 150  # of each slice of the transfer benchmark, for the student's margin


def main() -> None:
    calibration = pl.concat([read_transfer("calibration"), written_passages()], how="diagonal")
    general = read_general(ANNOTATIONS)
    general = general.with_columns(pair_id=pl.Series([pair_id(*p) for p in pairs_of(general)]))
    train, held_out = general.filter(split="train"), general.filter(pl.col("split") != "train")
    settings = section("augment", AugmentSettings)
    added = added_rows(train, held_out, read_starter(ANNOTATIONS), paws_dev(), settings)
    parts = [
        train.with_columns(rule=pl.lit("general")),
        added,
        random_pairs(train, read_params()["random_pairs"]),
    ]
    rows = apart_from(pl.concat(parts, how="diagonal"), read_suite(ANNOTATIONS / "behaviour.tsv"))
    rows.select(*COLUMNS, "rule").write_parquet(DATA / "train.parquet")
    finishing_rows(train, rows, held_out).write_parquet(DATA / "finishing.parquet")
    general.filter(split="validation").select(COLUMNS).write_parquet(DATA / "validation.parquet")
    calibration.write_parquet(DATA / "calibration.parquet")
    read_transfer("choosing", CHOOSING_ROWS).write_parquet(DATA / "choosing.parquet")
    write_json(DATA / "counts.json", dict(rows.group_by("rule", maintain_order=True).len().rows()))


def finishing_rows(train: pl.DataFrame, rows: pl.DataFrame, held_out: pl.DataFrame) -> pl.DataFrame:
    """Return edits of the quantities in `train`, and some of `rows` lest they be forgotten.

    Only statements are edited, since two questions with different figures don't conflict.
    """
    counts = read_params()["finishing_rows"]
    statements = train.filter(
        ~pl.col("genre").str.contains("questions|prompts|queries"),
        pl.max_horizontal(pl.col("sentence1", "sentence2").str.len_chars()) <= SHORT,
    )
    edits = apart_from(quantity_edits(statements, counts["edited"], seed=0), held_out)
    return pl.concat(part.select(COLUMNS) for part in (edits, limit_rows(rows, counts["repeated"])))


def written_passages() -> pl.DataFrame:
    """Read our own calibration passages, with a group for each label. Public ones are few."""
    return pl.read_ndjson(Path(__file__).with_name("passages.jsonl")).select(
        sentence1="first",
        sentence2="second",
        group="written " + pl.col("label"),
        allowed=pl.concat_list("label"),
    )


def paws_dev() -> pl.DataFrame:
    """Read PAWS's dev split, without any sentence of its test split, which is in the benchmark."""
    refresh("paws", HubSettings(), DATA)
    if not kept_source("paws", DATA):
        raise DataError("PAWS could not be downloaded. Put its files in $PARASURE_CORPORA/paws.")
    paws = kept_table("paws", DATA)
    dev = apart_from(paws.filter(official_split="validation"), paws.filter(official_split="test"))
    return dev.with_columns(split=pl.lit("train"))


def random_pairs(rows: pl.DataFrame, count: int) -> pl.DataFrame:
    """Pair texts of different genres at random, as irrelevant pairs."""
    partners = rows.select("sentence2", other="genre").sample(fraction=1, shuffle=True, seed=0)
    pairs = rows.select("sentence1", "genre").hstack(partners)
    pairs = limit_rows(pairs.filter(pl.col("genre") != pl.col("other")), count)
    return pairs.with_columns(label=pl.lit(IRRELEVANT), rule=pl.lit("random"))


if __name__ == "__main__":
    with short_errors():
        main()
