"""The options with which a user overrides what is detected from a file's content."""

import io
from collections.abc import Sequence
from typing import Literal, Self, TypedDict

from pydantic import field_validator

from parasure.common.params import Settings, from_options

SEPARATOR_NAMES = {"\t": "tab", ",": "comma", ";": "semicolon", "|": "bar"}
ColumnChoice = str | int | Sequence[str | int] | None  # of a list's texts


class ReadOptions(Settings):
    """How to read a file of pairs. What is None is detected; see docs/files.md."""

    columns: tuple[str | int, str | int] | None = None
    header: int | None = None  # the header's line number, from 1, or 0 for no header
    separator: str | None = None
    quoting: Literal["csv", "backslash", "none"] | None = None
    encoding: str | None = None
    sheet: str | None = None
    split: str | None = None
    keep_going: bool = False

    @field_validator("header", mode="before")
    @classmethod
    def _a_line_or_none(cls, header: object) -> object:
        if header == "none":
            return 0
        if header is not None and not str(header).isdecimal():
            raise ValueError(f"{header!r} is not a line number. Give one, from 1, or `none`")
        return header

    @field_validator("separator")
    @classmethod
    def _one_character(cls, separator: str | None) -> str | None:
        named = {"\\t": "\t", **{name: character for character, name in SEPARATOR_NAMES.items()}}
        separator = named.get(separator or "", separator)
        if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
            raise ValueError(f"{separator!r} can't separate fields. Give one character, or `tab`")
        return separator

    @field_validator("encoding")
    @classmethod
    def _known(cls, encoding: str | None) -> str | None:
        try:
            io.TextIOWrapper(io.BytesIO(), "utf-8" if encoding is None else encoding)
        except LookupError:
            raise ValueError(f"{encoding!r} is unknown. Give one such as utf-8 or cp1251") from None
        return encoding

    @property
    def column_names(self) -> list[str]:
        """The text columns that were chosen by name, and not by position."""
        chosen = self.column if isinstance(self, ListOptions) else self.columns or ()
        return [str(choice).strip() for choice in chosen if not str(choice).isdecimal()]


class ListOptions(ReadOptions):
    """How to read a list of texts. Several columns in `column` are joined into one text."""

    column: tuple[str | int, ...] = ()
    id_column: str | int | None = None
    # In a leak check no text is too long, and a question is compared without its context.
    for_leaks: bool = False
    documents: bool = False  # a .txt file is a document, and a folder's tables are left out

    @field_validator("column", mode="before")
    @classmethod
    def _one_or_several(cls, column: object) -> object:
        return (column,) if isinstance(column, str | int) else column or ()

    @classmethod
    def of(cls, **options: object) -> Self:
        """Check a user's options. A bad one raises `ParameterError`."""
        return from_options(cls, **options)

    def changed(self, **options: object) -> Self:
        """Return these options with others in their place, apart from those that are None."""
        given = {name: value for name, value in options.items() if value is not None}
        return self.of(**self.model_dump() | given)


class Reading(TypedDict, total=False):
    """The keyword arguments with which a public function is told how to read a file."""

    header: int | str | None
    separator: str | None
    quoting: str | None
    encoding: str | None
    sheet: str | None
    split: str | None
    keep_going: bool


def from_flags(**flags: object) -> ReadOptions:
    """Build the options for a file of pairs. A bad one raises `ParameterError`."""
    return from_options(ReadOptions, **flags)
