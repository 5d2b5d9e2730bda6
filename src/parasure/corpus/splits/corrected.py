"""Putting a user's labels in place of the corpus's."""

from itertools import starmap
from pathlib import Path

import polars as pl

from parasure.common.console import say
from parasure.common.labels import PARAPHRASE, Task
from parasure.corpus.splits import schemas
from parasure.corpus.splits.keys import exact_pair_id, pair_id

CORRECTIONS_FOLDER = Path("data/corrections")
_COLUMNS = {"spt": "label", "binary": "is_paraphrase"}


def corrected(
    rows: pl.DataFrame, task: Task, folder: Path = CORRECTIONS_FOLDER
) -> tuple[pl.DataFrame, dict[str, int]]:
    """The rows with that task's new labels, and how many changed in each split."""
    new = schemas.read(folder / f"{task}.parquet", schemas.CORRECTIONS)
    if new.height and (unknown := sorted(set(new["pair_id"]) - set(_rows_by_id(rows)))):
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
    new_labels = dict(new.iter_rows())
    known = _rows_by_id(rows) if new_labels else {}
    by_row = {row: new_labels[each] for each, row in known.items() if each in new_labels}
    labels = pl.Series(map(by_row.get, range(rows.height)), dtype=pl.String)
    values = labels if task == "spt" else labels == PARAPHRASE
    return rows.with_columns(values.fill_null(rows[name]).alias(name))


def _rows_by_id(rows: pl.DataFrame) -> dict[str, int]:
    """Each row under every id that it can have had.

    A pair's id changes when a look-alike joins the corpus or leaves it. The id that they would
    share belongs to the first of them.
    """
    pairs, known = schemas.pairs_of(rows), dict[str, int]()
    for ids in (starmap(pair_id, pairs), starmap(exact_pair_id, pairs), rows["pair_id"]):
        for row, each in enumerate(ids):
            known.setdefault(each, row)
    return known
