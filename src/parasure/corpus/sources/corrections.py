"""Reading the tracked file in which a user overrides labels."""

import re
from pathlib import Path

import polars as pl

from parasure.common.errors import DataError, ParameterError
from parasure.common.labels import LABELS, NOT_PARAPHRASE, PARAPHRASE, PARAPHRASE_TYPES, Task
from parasure.corpus.splits.schemas import CORRECTIONS
from parasure.tables.labelled import named_label
from parasure.tables.reading import read_table
from parasure.tables.values import as_text

CORRECTIONS_FILE = Path("data/annotations/corrections.csv")

_PAIR_ID = re.compile("[0-9a-f]{16}")


def read_corrections(path: Path) -> dict[Task, dict[str, str]]:
    """Read each task's new labels, by `pair_id`. A row with a blank label changes nothing."""
    table = read_table(path, any_separator=True)
    columns = {name.strip().casefold(): name for name in table.columns}
    if not {"pair_id", "label"} <= set(columns):
        raise DataError(f"Line 1 of {path} must name the columns pair_id and label. Add it.")
    cells = (as_text(table[columns[name]]).fill_null("") for name in ("pair_id", "label"))
    corrections: dict[Task, dict[str, str]] = {task: {} for task in LABELS}
    for number, (id_cell, label_cell) in enumerate(zip(*cells, strict=True), 1):
        if not label_cell.strip():
            continue
        where = f"In {path}, record {number:,}"
        pair = id_cell.strip().lower()
        if not _PAIR_ID.fullmatch(pair):
            raise DataError(
                f"{where}, {id_cell!r:.40} is not a pair_id of 16 hex digits. Copy it again, "
                "as text: a spreadsheet can turn one into a number."
            )
        task, label = _task_and_label(label_cell, where)
        if (earlier := corrections[task].setdefault(pair, label)) != label:
            raise DataError(f"{where}, {pair} is {label}, but earlier it is {earlier}. Keep one.")
    return corrections


def implied_binary(spt: dict[str, str], corpus: pl.DataFrame) -> dict[str, str]:
    """Return the binary labels that change with the five-class corrections in `spt`.

    It applies to a corpus whose binary labels follow from the five classes.
    """
    current = dict(corpus.select("pair_id", "is_paraphrase").iter_rows())
    implied = {pair: label in PARAPHRASE_TYPES for pair, label in spt.items() if pair in current}
    changed = {pair: flag for pair, flag in implied.items() if flag != current[pair]}
    return {pair: PARAPHRASE if flag else NOT_PARAPHRASE for pair, flag in changed.items()}


def as_table(labels: dict[str, str]) -> pl.DataFrame:
    """Return the corrections as a table, sorted so that moving a line reruns no stage."""
    return pl.DataFrame(sorted(labels.items()), CORRECTIONS, orient="row")


def _task_and_label(word: str, where: str) -> tuple[Task, str]:
    for task, labels in LABELS.items():
        try:
            return task, named_label(word, labels)
        except ParameterError:
            continue
    known = ", ".join(label for labels in LABELS.values() for label in labels)
    raise DataError(f"{where}, {word!r:.40} is not a label. Use one of: {known}.")
