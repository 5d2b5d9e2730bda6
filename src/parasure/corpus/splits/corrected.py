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
    """Apply one task's corrections, and return the rows and how many changed in each split.

    It warns of corrections that match no row, and of those to calibration and test rows.
    """
    ids = set(schemas.read(folder / f"{task}.parquet", schemas.CORRECTIONS)["pair_id"])
    if ids and (unknown := sorted(ids - set(_rows_by_id(rows)))):
        say(
            f"warning: Corrections of pairs that this run doesn't have: {len(unknown):,}, "
            f"such as {unknown[0]}. They are left out."
        )
    relabelled = with_corrections(rows, task, folder)
    changed = rows.filter(relabelled[_COLUMNS[task]] != rows[_COLUMNS[task]])
    counts = {split: changed.filter(split=split).height for split in schemas.SPLITS}
    if held_out := counts["calibration"] + counts["test"]:
        say(
            f"warning: Corrected calibration and test labels: {held_out:,}. If you chose them "
            "because a model disagreed, the measured accuracy and error rate are optimistic."
        )
    return relabelled, counts


def with_corrections(
    rows: pl.DataFrame, task: Task, folder: Path = CORRECTIONS_FOLDER
) -> pl.DataFrame:
    """Apply one task's corrections without warnings, for a stage that sees only some pairs."""
    corrections = dict(schemas.read(folder / f"{task}.parquet", schemas.CORRECTIONS).iter_rows())
    row_of = _rows_by_id(rows) if corrections else {}
    by_row = {row: corrections[key] for key, row in row_of.items() if key in corrections}
    labels = pl.Series(map(by_row.get, range(rows.height)), dtype=pl.String)
    values = labels if task == "spt" else labels == PARAPHRASE
    return rows.with_columns(values.fill_null(rows[_COLUMNS[task]]).alias(_COLUMNS[task]))


def _rows_by_id(rows: pl.DataFrame) -> dict[str, int]:
    """Map every id that a row can have had to that row's position.

    A pair's id changes when a look-alike joins the corpus or leaves it. The id that they would
    share belongs to the first of them.
    """
    pairs = schemas.pairs_of(rows)
    row_of: dict[str, int] = {}
    for ids in (starmap(pair_id, pairs), starmap(exact_pair_id, pairs), rows["pair_id"]):
        for row, key in enumerate(ids):
            row_of.setdefault(key, row)
    return row_of
