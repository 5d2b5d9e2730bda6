"""Putting a user's labels in place of the corpus's."""

from pathlib import Path

import polars as pl

from parasure.common.console import say
from parasure.common.labels import PARAPHRASE, Task
from parasure.corpus import schemas

CORRECTIONS_FOLDER = Path("data/corrections")
_COLUMNS = {"spt": "label", "binary": "is_paraphrase"}


def corrected(
    rows: pl.DataFrame, task: Task, folder: Path = CORRECTIONS_FOLDER
) -> tuple[pl.DataFrame, dict[str, int]]:
    """The rows with that task's new labels, and how many changed in each split."""
    new = schemas.read(folder / f"{task}.parquet", schemas.CORRECTIONS)
    if unknown := sorted(set(new["pair_id"]) - set(rows["pair_id"])):
        say(
            f"warning: Corrections of pairs that this run doesn't have: {len(unknown):,}, "
            f"such as {unknown[0]}. They are left out."
        )
    mended, name = with_corrections(rows, task, folder), _COLUMNS[task]
    changed = rows.filter(mended[name] != rows[name])
    counts = {split: changed.filter(split=split).height for split in schemas.SPLITS}
    if unseen := counts["calibration"] + counts["test"]:
        say(
            f"warning: Corrected calibration and test labels: {unseen:,}. If a model's doubts "
            "chose those rows, the measured accuracy and the error rate are too good."
        )
    return mended, counts


def with_corrections(
    rows: pl.DataFrame, task: Task, folder: Path = CORRECTIONS_FOLDER
) -> pl.DataFrame:
    """Without a warning, for a stage that sees only some of the run's pairs."""
    new, name = schemas.read(folder / f"{task}.parquet", schemas.CORRECTIONS), _COLUMNS[task]
    labels = rows.select("pair_id").join(new, "pair_id", "left", maintain_order="left")["label"]
    values = labels if task == "spt" else labels == PARAPHRASE
    return rows.with_columns(values.fill_null(rows[name]).alias(name))
