"""The schema of every table that passes between stages."""

from pathlib import Path

import polars as pl

from parasure.common.errors import DataError, first_line
from parasure.common.files import replacing

SPLITS = ("train", "validation", "calibration", "test")

_TEXT, _FLAG = pl.String(), pl.Boolean()

# A public corpus as its makers published it.
SOURCE = pl.Schema(
    {"sentence1": _TEXT, "sentence2": _TEXT, "is_paraphrase": _FLAG, "official_split": _TEXT}
)
PAWS = pl.Schema({"sentence1": _TEXT, "sentence2": _TEXT, "is_paraphrase": _FLAG, "split": _TEXT})
_LABELLED = pl.Schema(
    {
        "pair_id": _TEXT,
        "sentence1": _TEXT,
        "sentence2": _TEXT,
        "label": _TEXT,
        "is_paraphrase": _FLAG,
    }
)
RAW = pl.Schema({**_LABELLED, "official_split": _TEXT})
RESPLIT = pl.Schema({**_LABELLED, "group": _TEXT, "split": _TEXT})
SYNTHETIC = pl.Schema({"pair_id": _TEXT, "sentence1": _TEXT, "sentence2": _TEXT, "split": _TEXT})
DROPPED = pl.Schema({**SYNTHETIC, "dropped_by": pl.List(_TEXT)})
SPLIT = pl.Schema({**_LABELLED, "origin": _TEXT})
# `sources` has the ids of the pairs that an augmented row was made from, with a space between.
ADDED = pl.Schema({**SPLIT, "sources": _TEXT, "rule": _TEXT, "more_detail": _TEXT})
CORRECTIONS = pl.Schema({"pair_id": _TEXT, "label": _TEXT})


def write(table: pl.DataFrame, path: Path, schema: pl.Schema) -> None:
    """Write exactly the schema's columns. A wrong type is a bug, so nothing is cast."""
    declared = table.select(schema.names())
    if declared.schema != schema:
        raise TypeError(f"{path} would have {declared.schema}, not {schema}")
    with replacing(path) as temporary, temporary.open("wb") as file:
        declared.rechunk().write_parquet(file)


def read(path: Path, schema: pl.Schema) -> pl.DataFrame:
    """Read a table that a stage wrote. Raise `DataError` if it is unreadable or off-schema."""
    remedy = "Run `dvc repro` to make it again."
    try:
        table = pl.read_parquet(path, glob=False)
    except (OSError, pl.exceptions.PolarsError) as error:
        raise DataError(f"Can't read {path} ({first_line(error)}). {remedy}") from error
    if table.schema != schema:
        raise DataError(f"{path} doesn't have the columns {', '.join(schema.names())}. {remedy}")
    return table


def pairs_of(table: pl.DataFrame) -> list[tuple[str, str]]:
    """Return the two sentences of each row."""
    return list(zip(table["sentence1"], table["sentence2"], strict=True))
