"""A table's sentences, and why some of its rows can't be scored."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import polars as pl

from parasure.runtime.encoding import Pair
from parasure.tables.fields import field_texts
from parasure.tables.records import LONGEST_SENTENCE
from parasure.tables.values import as_text

_VISIBLE = r"[^\p{C}\p{Z}]"
# What a failed formula leaves in a workbook's cell, and in a CSV file that is saved from it.
_SPREADSHEET_ERRORS = (
    *("#N/A", "#VALUE!", "#REF!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"),
    *("#ERROR!", "#FIELD!", "#BLOCKED!", "#CONNECT!", "#BUSY!", "#UNKNOWN!", "#GETTING_DATA"),
)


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
            for row, fault in text_faults(text, name).items():
                reasons[row] = fault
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


def text_faults(texts: pl.Series, name: str) -> dict[int, str]:
    """By row, why a text that is not blank still can't be scored."""
    too_long = (texts.str.len_chars() > LONGEST_SENTENCE).arg_true()
    errors = texts.str.strip_chars().is_in(_SPREADSHEET_ERRORS).arg_true()
    return {
        **dict.fromkeys(too_long, f"{name} is over the limit of {LONGEST_SENTENCE:,} characters"),
        **{row: f"{name} is the spreadsheet error {texts[row].strip()}" for row in errors},
    }


def texts_in(table: pl.DataFrame, name: str) -> pl.Series:
    """The texts of a column or a nested field. A number is its digits, and NaN is no text."""
    kind = table.schema.get(name)
    if kind is None or kind == pl.Object or kind.is_nested():
        return field_texts(table, name)
    column = table.get_column(name).alias("text")
    return as_text(column.fill_nan(None) if kind.is_float() else column)
