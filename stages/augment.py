"""Make more training rows: edits of the training pairs, and rows of other corpora."""

from pathlib import Path

import polars as pl

from parasure.common.console import say
from parasure.common.files import write_json
from parasure.common.stage_settings import skips_task, stage_settings
from parasure.corpus.augmentation.rows import added_rows
from parasure.corpus.augmentation.settings import AugmentSettings
from parasure.corpus.sources.general import read_general
from parasure.corpus.sources.ingest import read_starter
from parasure.corpus.splits import schemas
from parasure.corpus.splits.corrected import with_corrections
from parasure.corpus.splits.finished import ADDED_FILE, companion_rows

ANNOTATIONS, FIGURES = Path("data/annotations"), Path("reports/stages/augment.json")


def main() -> None:
    if skips_task("spt", FIGURES):
        schemas.write(schemas.ADDED.to_frame(), ADDED_FILE, schemas.ADDED)
        return
    pairs = schemas.read(Path("data/resplit/pairs.parquet"), schemas.RESPLIT)
    pairs = with_corrections(pairs, "spt")
    rows = added_rows(
        pairs.filter(split="train"),
        pairs.filter(pl.col("split") != "train"),
        read_starter(ANNOTATIONS),
        schemas.read(Path("data/raw/paws.parquet"), schemas.PAWS),
        AugmentSettings(**stage_settings("augment")),
        companion_rows(pairs),
        read_general(ANNOTATIONS),
    )
    schemas.write(rows, ADDED_FILE, schemas.ADDED)
    rules = dict(rows.group_by("rule", maintain_order=True).len().rows())
    counts = {origin: rows.filter(origin=origin).height for origin in ("augmented", "auxiliary")}
    write_json(FIGURES, {**counts, "rules": rules})
    say("Added {augmented:,} edited pairs and {auxiliary:,} of other corpora.".format(**counts))
