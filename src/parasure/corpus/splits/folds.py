"""Dividing the training rows into the folds of cross-conformal prediction."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from parasure.common.errors import ParameterError
from parasure.common.labels import Examples, Task
from parasure.corpus.splits.finished import SPLITS_FOLDER, examples, read_split, without_added
from parasure.corpus.splits.keys import draw, sentence_groups, sentence_key
from parasure.corpus.splits.schemas import pairs_of


@dataclass(frozen=True)
class Fold:
    """The rows that train one fold model, and the rows that calibrate it."""

    train: pl.DataFrame
    held_out: pl.DataFrame


def cross_folds(rows: pl.DataFrame, count: int) -> list[Fold]:
    """Divide the rows into `count` folds, holding out each sentence group once.

    Augmented and auxiliary rows are never held out. No row trains a fold's model if it shares a
    sentence with that fold, or if one of its `sources` does.
    """
    calibrating = without_added(rows)
    groups = sentence_groups(pairs_of(calibrating))
    shuffled = sorted(set(groups), key=lambda group: draw(0, f"fold:{group}"))
    if len(shuffled) < count:
        raise ParameterError(
            f"There are {count} folds, but only {len(shuffled)} groups of training rows. "
            "Lower folds in params.yaml."
        )
    fold_of = {group: position % count for position, group in enumerate(shuffled)}
    numbers = pl.Series([fold_of[group] for group in groups])
    keys = _sentence_keys(rows)
    folds = []
    for number in range(count):
        held_out = calibrating.filter(numbers == number)
        unseen = {sentence_key(sentence) for pair in pairs_of(held_out) for sentence in pair}
        folds.append(Fold(rows.filter(list(map(unseen.isdisjoint, keys))), held_out))
    return folds


def _sentence_keys(rows: pl.DataFrame) -> list[set[str]]:
    """Return for each row the keys of its own sentences and of its sources' sentences."""
    keys = [set(map(sentence_key, pair)) for pair in pairs_of(rows)]
    if "sources" not in rows.columns:
        return keys
    by_id = dict(zip(rows["pair_id"], keys, strict=True))
    return [
        row_keys.union(*(by_id.get(source, ()) for source in (sources or "").split()))
        for row_keys, sources in zip(keys, rows["sources"], strict=True)
    ]


def held_out_examples(task: Task, count: int, folder: Path = SPLITS_FOLDER) -> tuple[Examples, ...]:
    """Return the held-out rows of each fold of the training split. `count` may be 0."""
    folds = cross_folds(read_split("train", task, folder), count) if count else []
    return tuple(examples(fold.held_out, task) for fold in folds)
