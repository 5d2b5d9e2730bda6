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

_ID = re.compile("[0-9a-f]{16}")


def read_corrections(path: Path) -> dict[Task, dict[str, str]]:
    """Each task's new labels, by `pair_id`. A row with a blank label changes nothing."""
    table = read_table(path, any_separator=True)
    columns = {name.strip().casefold(): name for name in table.columns}
    if not {"pair_id", "label"} <= set(columns):
        raise DataError(f"Line 1 of {path} must name the columns pair_id and label. Add it.")
    cells = (as_text(table[columns[name]]).fill_null("") for name in ("pair_id", "label"))
    found: dict[Task, dict[str, str]] = {task: {} for task in LABELS}
    for number, (written, word) in enumerate(zip(*cells, strict=True), 1):
        if not word.strip():
            continue
        where, pair = f"In {path}, record {number:,}", written.strip().lower()
        if not _ID.fullmatch(pair):
            raise DataError(
                f"{where}, {written!r:.40} is no pair_id, which has 16 hex digits. Copy it again, "
                "as text: a spreadsheet can turn one into a number."
            )
        task, label = _label(word, where)
        if (earlier := found[task].setdefault(pair, label)) != label:
            raise DataError(f"{where}, {pair} is {label}, but earlier it is {earlier}. Keep one.")
    return found


def implied_binary(spt: dict[str, str], corpus: pl.DataFrame) -> dict[str, str]:
    """The binary labels that change too, in a corpus where they follow from the five classes."""
    now = dict(corpus.select("pair_id", "is_paraphrase").iter_rows())
    new = {pair: label in PARAPHRASE_TYPES for pair, label in spt.items() if pair in now}
    changed = {pair: flag for pair, flag in new.items() if flag != now[pair]}
    return {pair: PARAPHRASE if flag else NOT_PARAPHRASE for pair, flag in changed.items()}


def as_table(labels: dict[str, str]) -> pl.DataFrame:
    """Sorted, so that moving a line reruns nothing."""
    return pl.DataFrame(sorted(labels.items()), CORRECTIONS, orient="row")


def _label(word: str, where: str) -> tuple[Task, str]:
    for task, labels in LABELS.items():
        try:
            return task, named_label(word, labels)
        except ParameterError:
            continue
    known = ", ".join(label for labels in LABELS.values() for label in labels)
    raise DataError(f"{where}, {word!r:.40} is no label. Use one of: {known}.")
