"""The two tasks and their labels, in the order of a model's outputs."""

from typing import Literal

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


def as_task(name: str) -> Task:
    return {str(task): task for task in LABELS}[name]
