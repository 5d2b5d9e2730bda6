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
from parasure.tables.formats import SEPARATORS, extension_of
from parasure.tables.inputs import find_inputs
from parasure.tables.locations import Location, PathOrUrl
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
    """Each label by every folded way to write it."""
    words = {fold(label): label for label in labels}
    words |= {f"{label}paraphrase": label for label in labels if label in PARAPHRASE_TYPES}
    if set(labels) == {PARAPHRASE, NOT_PARAPHRASE}:
        words |= {word: PARAPHRASE if yes else NOT_PARAPHRASE for word, yes in YES_OR_NO.items()}
        words |= dict.fromkeys(("nonparaphrase", "notaparaphrase", "noparaphrase"), NOT_PARAPHRASE)
    return words


def named_label(name: str, labels: Sequence[str]) -> str:
    if (label := vocabulary(labels).get(fold(name))) is None:
        raise ParameterError(f"{name!r} is no label of this file. Use: {', '.join(labels)}.")
    return label


def fold(text: str) -> str:
    """Without case, spaces, hyphens and underscores. A whole number is its plain digits."""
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
    """The chosen one, else a sheet's own, else the one of `likely` that holds labels, else one with
    a usual name."""
    listed = ", ".join(f"{each!r:.40}" for each in table.columns[:12])
    remedy = "Give its name or 0-based position with --label-column."
    if chosen is not None:
        if chosen in table.columns:
            return chosen
        if chosen.isdecimal() and int(chosen) < table.width:
            return table.columns[int(chosen)]
        raise DataError(f"{name} has no column {chosen!r}, only {listed}. {remedy}")

    def holding_labels(columns: Sequence[str]) -> list[str]:
        given = {c: [word for word in _words(table[c]) if word not in _NO_LABEL] for c in columns}
        return [c for c in columns if 2 * sum(word in words for word in given[c]) > len(given[c])]

    # In a scored file, the input's columns come before `row`. `parasure sample` adds one after it.
    after = table.columns[table.columns.index("row") :] if "row" in table.columns else []
    own = [each for each in after if fold(each) == LABEL_COLUMN]
    if own and any(word not in _NO_LABEL for word in _words(table[own[0]])):
        return own[0]
    if len(found := holding_labels(likely)) == 1:
        return found[0]
    if own:
        return own[0]
    if usual := [each for u in LABEL_COLUMNS for each in table.columns if fold(each) == u]:
        return (holding_labels(usual) or usual)[0]
    results = result_schema(())
    if len(found := holding_labels([each for each in table.columns if each not in results])) == 1:
        return found[0]
    raise DataError(f"Can't tell which column of {name} holds the labels, of {listed}. {remedy}")


def read_answers(
    column: pl.Series, words: Mapping[str, T], name: str, known: Sequence[str]
) -> list[T | None]:
    """None for a blank or -1. Any other unknown label is an error, which lists `known`."""
    folded = _words(column)
    written = zip(as_text(column), folded, strict=True)
    unknown = Counter(text for text, word in written if word not in words and word not in _NO_LABEL)
    if unknown:
        listed = ", ".join(f"{text!r:.40} ({n:,})" for text, n in unknown.most_common(_LISTED))
        more = f" and {len(unknown) - _LISTED:,} more" if len(unknown) > _LISTED else ""
        raise DataError(
            f"The column {column.name!r} of {name} has unknown labels: {listed}{more}. "
            f"Use {', '.join(known)}, or a blank to leave a row out; or give --label-column."
        )
    if all(word in _NO_LABEL for word in folded):
        raise DataError(
            f"The column {column.name!r} of {name} holds no label. "
            f"Fill it in with {', '.join(known)}; or give --label-column."
        )
    return [words.get(word) for word in folded]


def count_known(column: pl.Series, words: Collection[str]) -> int:
    return sum(word in words for word in _words(column))


def _words(column: pl.Series) -> list[str]:
    texts = as_text(column.fill_nan(None) if column.dtype.is_float() else column).fill_null("")
    folded = {text: fold(text) for text in texts.unique()}
    return [folded[text] for text in texts]


def read_labelled(
    source: PathOrUrl,
    labels: tuple[str, ...],
    options: ReadOptions | None = None,
    column: str | None = None,
    output: Location | None = None,
) -> Examples:
    """Says how the file was read, and how many rows were left out. It must not be in `output`."""
    return read_labelled_by_any(source, [labels], options, column, output)


def read_labelled_by_any(
    source: PathOrUrl,
    label_sets: Sequence[tuple[str, ...]],
    options: ReadOptions | None = None,
    column: str | None = None,
    output: Location | None = None,
) -> Examples:
    """By the set of labels that most of the file's labels belong to."""
    options, name = options or ReadOptions(), shown(source)
    tallies: dict[str, ReadSummary] = {}
    with tempfile.TemporaryDirectory() as scratch:
        apart = output or Location.at(Path(scratch, "none"))
        files = find_inputs([source], options.split, apart, Path(scratch))
        chunks = list(read_pairs(files, options, tallies))
    for how, tally in tallies.items():
        say(tally.line(how))
    table = joined([table for table, _, _ in chunks])
    first, second, reasons = (
        pl.concat(getattr(sentences, part) for _, _, sentences in chunks)
        for part in ("first", "second", "reasons")
    )
    is_delimited = extension_of(files[0].place.name)[1:] in SEPARATORS
    if "row" in table.columns and is_delimited:  # a sheet from `parasure sample`
        first, second = unescaped(first), unescaped(second)
    column = label_column(table, column, {w for each in label_sets for w in vocabulary(each)}, name)
    labels = max(label_sets, key=lambda each: count_known(table[column], vocabulary(each)))
    words = vocabulary(labels)
    usable = reasons.is_null()
    if not usable.any():
        raise DataError(f"{name} has no row with two sentences. Check the file and --columns.")
    answers = read_answers(table[column].filter(usable), words, name, _known(labels, words))
    rows = zip(first.filter(usable), second.filter(usable), answers, strict=True)
    kept = [((one, other), labels.index(answer)) for one, other, answer in rows if answer]
    truth = np.array([number for _, number in kept], dtype=np.int64)
    counts = zip(np.bincount(truth, minlength=len(labels)), labels, strict=True)
    say(
        f"Labels in {column!r}: {', '.join(f'{n:,} {label}' for n, label in counts)}. Left out: "
        f"{len(answers) - len(kept):,} with a blank or -1, and {(~usable).sum():,} bad records."
    )
    return Examples([pair for pair, _ in kept], truth, labels)


def shown(source: PathOrUrl) -> str:
    if source == "-":
        return "standard input"
    return str(source) if str(source).startswith("hf://") else str(Location.at(source))


def _known(labels: Sequence[str], words: dict[str, str]) -> list[str]:
    return [*labels, *(["yes/no", "1/0", "true/false"] if "yes" in words else [])]
