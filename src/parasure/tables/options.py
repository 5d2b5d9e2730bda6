"""The options with which a user overrides what is detected from a file's content."""

import io
from typing import Literal

from pydantic import ValidationError, field_validator

from parasure.common.errors import ParameterError
from parasure.common.params import Settings

SEPARATOR_NAMES = {"\t": "tab", ",": "comma", ";": "semicolon", "|": "bar"}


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


def from_flags(**flags: object) -> ReadOptions:
    """Build the options from command-line flags. A bad one raises `ParameterError`."""
    try:
        return ReadOptions.model_validate(flags)
    except ValidationError as error:
        problem = error.errors()[0]
        cause = problem["msg"].removeprefix("Value error, ").replace("Input", "It", 1)
        raise ParameterError(f"--{problem['loc'][0]}: {cause}.") from error
