"""The two tasks, their labels, and labelled pairs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Task = Literal["spt", "binary"]

PRECISE = "precise"
IMPRECISE = "imprecise"
RELEVANT = "relevant"
CONTRADICTION = "contradiction"
IRRELEVANT = "irrelevant"
PARAPHRASE = "paraphrase"
NOT_PARAPHRASE = "not_paraphrase"

LABELS: dict[Task, tuple[str, ...]] = {
    "spt": (PRECISE, IMPRECISE, RELEVANT, CONTRADICTION, IRRELEVANT),
    "binary": (PARAPHRASE, NOT_PARAPHRASE),
}

# What counts as a paraphrase in a corpus that has no binary label of its own.
PARAPHRASE_TYPES = (PRECISE, IMPRECISE)

# A model that knows which text says more has these three outputs in place of `imprecise`. They name
# a text by its length, so that the order of the two doesn't matter.
DIRECTIONS = ("imprecise_longer", "imprecise_shorter", "imprecise_both")


# The usual names of a column of labels, in lower case and with letters only, the likeliest first.
LABEL_COLUMNS = ("label", "isparaphrase", "isduplicate", "goldlabel", "labels", "class", "quality")

# In place of the outputs of a stage that has nothing to do.
NONE_FILE = "none.json"

Pair = tuple[str, str]


def as_task(name: str) -> Task:
    """Return the task of that name. Raises `KeyError` for any other name."""
    return {str(task): task for task in LABELS}[name]


def task_of(labels: Sequence[str]) -> Task | None:
    """Return the task that has these labels, in any order, or None if they are a user's own."""
    return next((task for task, names in LABELS.items() if set(names) == set(labels)), None)


def with_directions(labels: Sequence[str]) -> tuple[str, ...]:
    """Name the outputs of a model that has these labels, and knows which text says more."""
    split = (DIRECTIONS if label == IMPRECISE else (label,) for label in labels)
    return tuple(name for names in split for name in names)


def label_of(output: str) -> str:
    """Return the label that one of a model's outputs stands for."""
    return IMPRECISE if output in DIRECTIONS else output


@dataclass(frozen=True)
class Examples:
    """Labelled pairs, as training and calibration take them."""

    pairs: list[tuple[str, str]]
    truth: NDArray[np.int64]  # positions in `labels`
    labels: tuple[str, ...]
    is_own: NDArray[np.bool_] | None = None  # which rows are the corpus's, if some may not be
    more_detail: list[str | None] | None = None  # `first`, `second` or `both`, where it is known

    def truth_among(self, labels: tuple[str, ...]) -> NDArray[np.int64]:
        """Return `truth` as positions in `labels`, such as a model's outputs."""
        return np.array([labels.index(label) for label in self.labels], dtype=np.int64)[self.truth]


def label_list(labels: str | Sequence[str] | None) -> list[str]:
    """List labels that are given as `"a,b"`, as `["a", "b"]`, or as a mix of the two."""
    entries = [labels] if isinstance(labels, str) else labels or []
    return [label for entry in entries for label in entry.split(",")]
