"""Reading a user's labelled pairs, with the labels written as people write them."""

import re
import tempfile
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import numpy as np
import polars as pl

from parasure.common.console import say
from parasure.common.errors import DataError, ParameterError
from parasure.common.labels import (
    LABEL_COLUMNS,
    NOT_PARAPHRASE,
    PARAPHRASE,
    PARAPHRASE_TYPES,
    Examples,
)
from parasure.tables.columns import listed
from parasure.tables.formats import SEPARATORS, extension_of
from parasure.tables.inputs import find_inputs
from parasure.tables.locations import Location, Source
from parasure.tables.options import ReadOptions
from parasure.tables.pairs import ReadSummary, read_pairs
from parasure.tables.results import result_schema
from parasure.tables.schemas import joined
from parasure.tables.values import as_text
from parasure.tables.writing import unescaped

YES_OR_NO = {
    **dict.fromkeys(("yes", "y", "true", "1"), True),
    **dict.fromkeys(("no", "n", "false", "0"), False),
}

T = TypeVar("T")

LABEL_COLUMN = "label"
_NO_LABEL = ("", "-1")
_LISTED = 8


def vocabulary(labels: Sequence[str]) -> dict[str, str]:
    """Map each accepted spelling of the labels, in folded form, to its label."""
    words = {_fold(label): label for label in labels}
    words |= {f"{label}paraphrase": label for label in labels if label in PARAPHRASE_TYPES}
    if set(labels) == {PARAPHRASE, NOT_PARAPHRASE}:
        words |= {word: PARAPHRASE if yes else NOT_PARAPHRASE for word, yes in YES_OR_NO.items()}
        words |= dict.fromkeys(("nonparaphrase", "notaparaphrase", "noparaphrase"), NOT_PARAPHRASE)
    return words


def named_label(name: str, labels: Sequence[str]) -> str:
    """Return the label that a user means by `name`, or raise `ParameterError`."""
    if (label := vocabulary(labels).get(_fold(name))) is None:
        raise ParameterError(f"{name!r} is no label of this file. Use: {', '.join(labels)}.")
    return label


def _fold(text: str) -> str:
    """Drop case, spaces, hyphens and underscores, and reduce a whole number to its digits."""
    with suppress(ValueError):
        number = float(text)
        return str(int(number)) if number.is_integer() else text.strip()
    return re.sub(r"[\s_-]", "", text).casefold() or text.strip()


def label_column(
    table: pl.DataFrame,
    chosen: str | None,
    words: Collection[str],
    name: str,
    likely: Sequence[str] = (),
) -> str:
    """Return the name of the column that holds the labels in the file called `name`.

    In order of preference, that is the `chosen` one, a labelling sheet's label column if it is
    filled in, the only one of `likely` that holds mostly `words`, the sheet's column after all, one
    with a usual name, and the only one that holds mostly `words`.
    """
    names = listed(table.columns)
    remedy = "Give its name or 0-based position with --label-column."
    if chosen is not None:
        if chosen in table.columns:
            return chosen
        if chosen.isdecimal() and int(chosen) < table.width:
            return table.columns[int(chosen)]
        raise DataError(f"{name} has no column {chosen!r}, only {names}. {remedy}")

    def entries(column: str) -> list[str]:
        return [word for word in _words(table[column]) if word not in _NO_LABEL]

    def holds_labels(column: str) -> bool:
        filled = entries(column)
        return 2 * sum(word in words for word in filled) > len(filled)

    # In a scored file, the input's columns come before `row`. `parasure sample` adds one after it.
    after = table.columns[table.columns.index("row") :] if "row" in table.columns else []
    of_sheet = next((column for column in after if _fold(column) == LABEL_COLUMN), None)
    if of_sheet and entries(of_sheet):
        return of_sheet
    if len(candidates := list(filter(holds_labels, likely))) == 1:
        return candidates[0]
    if of_sheet:
        return of_sheet
    if usual := [c for word in LABEL_COLUMNS for c in table.columns if _fold(c) == word]:
        return next(filter(holds_labels, usual), usual[0])
    results = result_schema(())
    if len(candidates := [c for c in table.columns if c not in results and holds_labels(c)]) == 1:
        return candidates[0]
    raise DataError(f"Can't tell which column of {name} holds the labels, of {names}. {remedy}")


def read_answers(
    column: pl.Series, words: Mapping[str, T], name: str, known: Sequence[str]
) -> list[T | None]:
    """Return what `words` maps each entry of a label column to, or None for a blank or -1.

    Raises `DataError`, listing the `known` labels, if an entry is unknown or all are blank.
    """
    folded = _words(column)
    written = zip(as_text(column), folded, strict=True)
    unknown = Counter(text for text, word in written if word not in words and word not in _NO_LABEL)
    if unknown:
        examples = ", ".join(f"{text!r:.40} ({n:,})" for text, n in unknown.most_common(_LISTED))
        more = f" and {len(unknown) - _LISTED:,} more" if len(unknown) > _LISTED else ""
        raise DataError(
            f"The column {column.name!r} of {name} has unknown labels: {examples}{more}. "
            f"Use {', '.join(known)}, or a blank to leave a row out; or give --label-column."
        )
    if all(word in _NO_LABEL for word in folded):
        raise DataError(
            f"The column {column.name!r} of {name} holds no label. "
            f"Fill it in with {', '.join(known)}; or give --label-column."
        )
    return [words.get(word) for word in folded]


def _words(column: pl.Series) -> list[str]:
    texts = as_text(column.fill_nan(None) if column.dtype.is_float() else column).fill_null("")
    folded = {text: _fold(text) for text in texts.unique()}
    return [folded[text] for text in texts]


def read_labelled(
    source: Source,
    labels: tuple[str, ...],
    options: ReadOptions | None = None,
    column: str | None = None,
) -> Examples:
    """Read a file's labelled pairs, leaving out bad and unlabelled rows.

    It prints how the file was read and how many rows were left out. `column` names the label
    column.
    """
    return read_labelled_by_any(source, [labels], options, column)


def read_labelled_by_any(
    source: Source,
    label_sets: Sequence[tuple[str, ...]],
    options: ReadOptions | None = None,
    column: str | None = None,
    output: Location | None = None,
) -> Examples:
    """Read as `read_labelled` does, with the label set that fits most of the file's labels.

    `output` is where the caller will write, which must not hold the file.
    """
    options = options or ReadOptions()
    name = shown(source)
    summaries: dict[str, ReadSummary] = {}
    with tempfile.TemporaryDirectory() as scratch:
        apart = output or Location.at(Path(scratch, "none"))
        files = find_inputs([source], options.split, apart, Path(scratch))
        chunks = list(read_pairs(files, options, summaries))
    for how, summary in summaries.items():
        say(summary.line(how))
    table = joined([table for table, _, _ in chunks])
    first, second, reasons = (
        pl.concat(getattr(sentences, part) for _, _, sentences in chunks)
        for part in ("first", "second", "reasons")
    )
    is_delimited = extension_of(files[0].location.name)[1:] in SEPARATORS
    if "row" in table.columns and is_delimited:  # a sheet from `parasure sample`
        first, second = unescaped(first), unescaped(second)
    column = label_column(table, column, set().union(*map(vocabulary, label_sets)), name)
    written = Counter(_words(table[column]))
    labels = max(label_sets, key=lambda names: sum(written[word] for word in vocabulary(names)))
    words = vocabulary(labels)
    usable = reasons.is_null()
    if not usable.any():
        raise DataError(f"{name} has no row with two sentences. Check the file and --columns.")
    known = [*labels, "yes/no", "1/0", "true/false"] if "yes" in words else labels
    answers = read_answers(table[column].filter(usable), words, name, known)
    rows = zip(first.filter(usable), second.filter(usable), answers, strict=True)
    kept = [((one, other), labels.index(answer)) for one, other, answer in rows if answer]
    truth = np.array([number for _, number in kept], dtype=np.int64)
    counts = zip(np.bincount(truth, minlength=len(labels)), labels, strict=True)
    say(
        f"Labels in {column!r}: {', '.join(f'{n:,} {label}' for n, label in counts)}. Left out: "
        f"{len(answers) - len(kept):,} with a blank or -1, and {(~usable).sum():,} bad records."
    )
    return Examples([pair for pair, _ in kept], truth, labels)


def shown(source: Source) -> str:
    """Return the name of an input for messages, without any credentials."""
    if source == "-":
        return "standard input"
    return str(source) if str(source).startswith("hf://") else str(Location.at(source))
