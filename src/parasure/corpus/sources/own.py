"""A user's labelled file as the pipeline's corpus."""

import os
from collections import Counter
from pathlib import Path

import polars as pl

from parasure.common.console import say
from parasure.common.errors import DataError
from parasure.common.files import write_json
from parasure.common.labels import IRRELEVANT, LABELS, PARAPHRASE, PARAPHRASE_TYPES, Task
from parasure.corpus.sources.public import OWN_ABOUT, OWN_ROWS
from parasure.corpus.sources.settings import CorpusSettings
from parasure.corpus.splits import schemas
from parasure.corpus.splits.finished import examples, limit_rows
from parasure.corpus.splits.keys import corpus_pair_ids
from parasure.corpus.splits.resplit import (
    SplitSettings,
    assign_splits,
    check_sizes,
    drop_duplicate_pairs,
)
from parasure.tables.labelled import read_labelled_by_any, shown
from parasure.tables.locations import is_url

FEWEST_PAIRS = 100
FEWEST_TRAINING_ROWS = 5  # of a class
_ENOUGH_TO_CALIBRATE = 9  # rows of a class, at significance 0.1


def read_own(settings: CorpusSettings) -> tuple[pl.DataFrame, list[Task]]:
    """The rows, and the tasks that their labels can train."""
    column = None if settings.label_column is None else str(settings.label_column)
    rows = read_labelled_by_any(_located(settings), list(LABELS.values()), settings, column)
    names, is_binary = pl.Series(rows.labels).gather(rows.truth), PARAPHRASE in rows.labels
    table = pl.DataFrame(rows.pairs, ["sentence1", "sentence2"], orient="row").with_columns(
        pair_id=pl.Series(corpus_pair_ids(rows.pairs)),
        label=pl.lit(None, pl.String) if is_binary else names,
        is_paraphrase=names.is_in([PARAPHRASE, *PARAPHRASE_TYPES]),
        official_split=pl.lit(None, pl.String),
    )
    return table, ["binary"] if is_binary else list(LABELS)


def refresh_own(
    settings: CorpusSettings, split: SplitSettings, most: int | None, store: Path
) -> None:
    """Read the file anew, and keep a copy for DVC to track if it can train a model."""
    if not settings.path:
        for name in (OWN_ROWS, OWN_ABOUT):
            (store / name).unlink(missing_ok=True)
        return
    table, tasks = read_own(settings)
    check_own(settings, limit_rows(table, most), tasks[0], split)
    schemas.write(table, store / OWN_ROWS, schemas.RAW)
    about = {
        "name": settings.name,
        "source": shown(settings.path),
        "title": f"Your corpus {settings.name}",
        "terms": settings.terms or "Not stated.",
        "labels": "Its labels are the file's.",
        "notice": None,
        "tasks": tasks,
        "with_mrpc": settings.with_mrpc,
    }
    write_json(store / OWN_ABOUT, about)


def check_own(
    settings: CorpusSettings, table: pl.DataFrame, task: Task, split: SplitSettings
) -> None:
    """Irrelevant pairs may be absent, since the pipeline makes them."""
    distinct, name = drop_duplicate_pairs(table)[0], f"The corpus {settings.name}"
    if distinct.height < FEWEST_PAIRS:
        raise DataError(
            f"{name} has {distinct.height} distinct labelled pairs, and training needs "
            f"{FEWEST_PAIRS}. Label more, or fit a trained model to them with `parasure calibrate`."
        )
    pairs = assign_splits(distinct, split)
    if (largest := max(Counter(pairs["group"]).values())) > pairs.height / 2:
        raise DataError(
            f"{name} can't be split without leaks: {largest} of its {pairs.height} pairs are "
            "linked by shared sentences. Add pairs of other sentences, or drop some of those."
        )
    check_sizes(pairs)
    labelled = pairs.with_columns(number=pl.Series(examples(pairs, task).truth))
    for number, label in enumerate(LABELS[task]):
        splits = labelled.filter(number=number)["split"].to_list()
        train, calibration = splits.count("train"), splits.count("calibration")
        if label == IRRELEVANT:
            continue
        if train < FEWEST_TRAINING_ROWS or not calibration:
            other = ", or label the file as paraphrase or not" if task == "spt" else ""
            raise DataError(
                f"{name} has {len(splits)} {label} pairs: {train} to train on and {calibration} to "
                f"calibrate on. It needs {FEWEST_TRAINING_ROWS} and 1. Add more{other}."
            )
        if calibration < _ENOUGH_TO_CALIBRATE:
            say(
                f"warning: Only {calibration} {label} pairs calibrate, so at significance 0.1 that "
                f"label is in every Mondrian set. It takes {_ENOUGH_TO_CALIBRATE}."
            )


def _located(settings: CorpusSettings) -> str:
    """A queued experiment runs in a copy of the workspace that lacks untracked files."""
    path = str(settings.path)
    if is_url(path) or Path(path).exists():
        return path
    original = Path(os.environ.get("DVC_ROOT", ""), path)
    return str(original) if original.exists() else path
