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

_FEWEST_PAIRS = 100
_FEWEST_TRAINING_ROWS = 5  # of a class
_ENOUGH_TO_CALIBRATE = 9  # rows of a class, at significance 0.1


def read_own(settings: CorpusSettings) -> tuple[pl.DataFrame, list[Task]]:
    """Read the user's file, and return its rows and the tasks that their labels can train."""
    column = None if settings.label_column is None else str(settings.label_column)
    rows = read_labelled_by_any(_find_file(settings), list(LABELS.values()), settings, column)
    names = pl.Series(rows.labels).gather(rows.truth)
    is_binary = PARAPHRASE in rows.labels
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
    """Read and check the user's file, and store a copy for DVC to track.

    `most` is the profile's limit on rows. Without `settings.path`, any earlier copy is deleted.
    """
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
    """Raise `DataError` if the rows are too few or too interlinked to train and calibrate.

    Irrelevant pairs may be absent, since the pipeline makes them.
    """
    name = f"The corpus {settings.name}"
    distinct, _ = drop_duplicate_pairs(table)
    if distinct.height < _FEWEST_PAIRS:
        raise DataError(
            f"{name} has {distinct.height} distinct labelled pairs, and training needs "
            f"{_FEWEST_PAIRS}. Label more, or calibrate a model on them with `parasure calibrate`."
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
        if train < _FEWEST_TRAINING_ROWS or not calibration:
            or_binary = ", or label the file as paraphrase or not" if task == "spt" else ""
            raise DataError(
                f"{name} has {len(splits)} {label} pairs: {train} to train on and {calibration} to "
                f"calibrate on. It needs {_FEWEST_TRAINING_ROWS} and 1. Add more{or_binary}."
            )
        if calibration < _ENOUGH_TO_CALIBRATE:
            say(
                f"warning: With only {calibration} {label} calibration pairs, that label is in "
                "every Mondrian set at significance 0.1. "
                f"Add pairs until it has {_ENOUGH_TO_CALIBRATE}."
            )


def _find_file(settings: CorpusSettings) -> str:
    """Return the corpus's path or URL.

    A queued DVC experiment runs in a copy of the workspace that lacks untracked files, so the
    original workspace is searched too.
    """
    path = str(settings.path)
    if is_url(path) or Path(path).exists():
        return path
    original = Path(os.environ.get("DVC_ROOT", ""), path)
    return str(original) if original.exists() else path
