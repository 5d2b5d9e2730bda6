"""A table's sentences, and why some of its rows can't be scored."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import polars as pl

from parasure.runtime.encoding import Pair
from parasure.tables.records import LONGEST_SENTENCE
from parasure.tables.values import as_text

_VISIBLE = r"[^\p{C}\p{Z}]"


@dataclass(frozen=True)
class Sentences:
    first: pl.Series
    second: pl.Series
    reasons: pl.Series  # null for a row that can be scored

    @classmethod
    def of(
        cls, table: pl.DataFrame, names: tuple[str, str], faults: Mapping[int, str] | None = None
    ) -> Self:
        """`faults` are the reasons that reading found, by row."""
        texts = [texts_in(table, name) for name in names]
        reasons: list[str | None] = [None] * table.height
        for name, text in zip(names, texts, strict=True):
            for row in is_blank(text).arg_true():
                reasons[row] = (
                    f"{reasons[row]} and {name}" if reasons[row] else f"no text in {name}"
                )
        for name, text in zip(names, texts, strict=True):
            for row in (text.str.len_chars() > LONGEST_SENTENCE).arg_true():
                reasons[row] = f"{name} is over the limit of {LONGEST_SENTENCE:,} characters"
        for row, fault in (faults or {}).items():
            reasons[row] = fault
        return cls(texts[0], texts[1], pl.Series("reason", reasons, pl.String))

    def usable_pairs(self) -> list[Pair]:
        """Each in sorted order, as a result doesn't depend on which sentence came first."""
        usable = self.reasons.is_null()
        first, second = (text.filter(usable).to_list() for text in (self.first, self.second))
        return [(a, b) if a <= b else (b, a) for a, b in zip(first, second, strict=True)]


def is_blank(texts: pl.Series) -> pl.Series:
    return (~texts.str.contains(_VISIBLE)).fill_null(True)


def texts_in(table: pl.DataFrame, name: str) -> pl.Series:
    """A number counts as its digits. NaN, lists and objects are no text."""
    if name not in table.columns or table.schema[name].is_nested():
        return pl.Series([None] * table.height, dtype=pl.String)
    column = table.get_column(name).alias("text")
    if column.dtype == pl.Object:
        return pl.Series(list(map(_text, column.to_list())), dtype=pl.String)
    return as_text(column.fill_nan(None) if column.dtype.is_float() else column)


def _text(value: Any) -> str | None:
    return None if value is None or value != value or isinstance(value, list | dict) else str(value)
