"""Reading a user's file of labelled pairs."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from parasure.common.console import say
from parasure.common.errors import DataError
from parasure.common.examples import Examples
from parasure.labelling.answers import count_known, label_column, read_answers
from parasure.labelling.spelling import vocabulary
from parasure.scoring.source import Tally, read_pairs
from parasure.storage.places import Location, Place
from parasure.tables.formats import SEPARATORS, extension_of
from parasure.tables.inputs import find_inputs
from parasure.tables.options import ReadOptions
from parasure.tables.reservoir import joined
from parasure.tables.writing import unescaped


def read_labelled(
    source: Location,
    labels: tuple[str, ...],
    options: ReadOptions | None = None,
    column: str | None = None,
    output: Place | None = None,
) -> Examples:
    """Says how the file was read, and how many rows were left out. It must not be in `output`."""
    return read_labelled_by_any(source, [labels], options, column, output)


def read_labelled_by_any(
    source: Location,
    label_sets: Sequence[tuple[str, ...]],
    options: ReadOptions | None = None,
    column: str | None = None,
    output: Place | None = None,
) -> Examples:
    """By the set of labels that most of the file's labels belong to."""
    options, name = options or ReadOptions(), shown(source)
    tallies: dict[str, Tally] = {}
    with tempfile.TemporaryDirectory() as scratch:
        apart = output or Place.at(Path(scratch, "none"))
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


def shown(source: Location) -> str:
    if source == "-":
        return "standard input"
    return str(source) if str(source).startswith("hf://") else str(Place.at(source))


def _known(labels: Sequence[str], words: dict[str, str]) -> list[str]:
    return [*labels, *(["yes/no", "1/0", "true/false"] if "yes" in words else [])]
