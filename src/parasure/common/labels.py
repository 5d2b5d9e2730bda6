"""The two tasks, their labels, and labelled pairs."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Task = Literal["spt", "binary"]

PRECISE = "precise"
IRRELEVANT = "irrelevant"
PARAPHRASE = "paraphrase"
NOT_PARAPHRASE = "not_paraphrase"

LABELS: dict[Task, tuple[str, ...]] = {
    "spt": ("precise", "imprecise", "relevant", "contradiction", IRRELEVANT),
    "binary": (PARAPHRASE, NOT_PARAPHRASE),
}

# What counts as a paraphrase in a corpus that has no binary label of its own.
PARAPHRASE_TYPES = ("precise", "imprecise")


# The usual names of a column of labels, in lower case and with letters only, the likeliest first.
LABEL_COLUMNS = ("label", "isparaphrase", "isduplicate", "goldlabel", "labels", "class", "quality")

# In place of the outputs of a stage that has nothing to do.
NONE_FILE = "none.json"

Pair = tuple[str, str]


def as_task(name: str) -> Task:
    """Return the task of that name. Raises `KeyError` for any other name."""
    return {str(task): task for task in LABELS}[name]


@dataclass(frozen=True)
class Examples:
    """Labelled pairs, as training and calibration take them."""

    pairs: list[tuple[str, str]]
    truth: NDArray[np.int64]  # positions in `labels`
    labels: tuple[str, ...]
    is_own: NDArray[np.bool_] | None = None  # which rows are the corpus's, if some may not be

    def truth_among(self, labels: tuple[str, ...]) -> NDArray[np.int64]:
        """Return `truth` as positions in `labels`, such as a model's outputs."""
        return np.array([labels.index(label) for label in self.labels], dtype=np.int64)[self.truth]
