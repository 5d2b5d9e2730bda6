"""Finding a table's column of labels, and reading them as people write them."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import TypeVar

import polars as pl

from parasure.common.errors import DataError
from parasure.common.labels import LABEL_COLUMNS
from parasure.labelling.spelling import fold
from parasure.scoring.results import result_schema
from parasure.tables.values import as_text

T = TypeVar("T")

LABEL_COLUMN = "label"
_NO_LABEL = ("", "-1")
_LISTED = 8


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
