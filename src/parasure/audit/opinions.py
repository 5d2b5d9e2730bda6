"""What models that never saw a pair's label say of that pair."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import log_softmax

from parasure.common.examples import Examples
from parasure.common.labels import LABELS
from parasure.conformal.measures import Floats
from parasure.corpus.folds import cross_folds
from parasure.corpus.keys import draw
from parasure.corpus.schemas import pairs_of
from parasure.corpus.splits import examples
from parasure.runtime.encoding import Pair
from parasure.training.finetune import finetune
from parasure.training.settings import Recipe
from parasure.training.verifier import Verifier


def ask(
    folder: Path, pairs: Sequence[Pair], max_length: int, title: str, in_order: bool = False
) -> pl.DataFrame:
    """The model's log-probability of each of its labels. An NLI model needs `in_order`."""
    model = Verifier(folder, "auto", max_length)
    logits = model.logits(pairs, title, in_order)
    return pl.DataFrame(log_softmax(logits, axis=1), model.labels, orient="row")


def fold_opinions(
    pretrained: Path,
    rows: pl.DataFrame,
    validation: Examples,
    recipe: Recipe,
    count: int,
    checkpoints: Path,
) -> Floats:
    """Each row's log-probabilities of the five classes, from a model that didn't train on it.

    A row outside the training split gets one of the models too, so that all rows are alike.
    """
    folds = cross_folds(rows.filter(split="train"), count)
    held_out = {pair: k for k, fold in enumerate(folds) for pair in fold.held_out["pair_id"]}
    judges = np.array([held_out.get(pair, int(draw(0, pair) * count)) for pair in rows["pair_id"]])
    found = np.empty((rows.height, len(LABELS["spt"])))
    states = [checkpoints / f"audit-fold-{number}.pt" for number in range(count)]
    for number, fold in enumerate(folds):
        title, own = f"Auditing, fold {number + 1} of {count}", judges == number
        with tempfile.TemporaryDirectory() as trained:
            finetune(
                pretrained,
                examples(fold.train, "spt"),
                validation,
                recipe,
                output=Path(trained),
                checkpoint_file=states[number],
                title=title,
            )
            found[own] = ask(Path(trained), pairs_of(rows.filter(own)), recipe.max_length, title)
    for state in states:
        state.unlink()
    return found
