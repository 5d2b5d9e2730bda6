"""The files that pass between the study's stages."""

from pathlib import Path

import polars as pl

from parasure.common.labels import LABELS as _BY_TASK
from parasure.corpus.splits import schemas

LABELS = _BY_TASK["binary"]
PAIRS_FILE = Path("data/pairs.parquet")
PAIRS = pl.Schema({**schemas.SOURCE, "pair_id": pl.String(), "row": pl.Int64()})
# One model's logits for its `calibration` rows and for the `test` rows. It holds no text.
RUN = pl.Schema({"role": pl.String(), "truth": pl.Int64(), **dict.fromkeys(LABELS, pl.Float64())})


def official(split: str) -> pl.DataFrame:
    return schemas.read(PAIRS_FILE, PAIRS).filter(official_split=split)


def run_file(setup: str, kind: str, number: int) -> Path:
    return Path(f"runs/{setup}/{kind}-{number}.parquet")
