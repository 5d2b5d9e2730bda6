"""What a user may say about a file instead of having it found from the content."""

import io
from typing import Literal

from pydantic import ValidationError, field_validator

from parasure.common.errors import ParameterError
from parasure.common.params import Settings

SEPARATOR_NAMES = {"\t": "tab", ",": "comma", ";": "semicolon", "|": "bar"}


class ReadOptions(Settings):
    columns: tuple[str | int, str | int] | None = None
    header: int | None = None  # its line, from 1; 0 if there is none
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
            raise ValueError(f"{header!r} is no line number. Give one, from 1, or `none`")
        return header

    @field_validator("separator")
    @classmethod
    def _one_character(cls, separator: str | None) -> str | None:
        named = {"\\t": "\t", **{name: mark for mark, name in SEPARATOR_NAMES.items()}}
        separator = named.get(separator or "", separator)
        if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
            raise ValueError(f"{separator!r} can't be one. Give a single character, or `tab`")
        return separator

    @field_validator("encoding")
    @classmethod
    def _known(cls, encoding: str | None) -> str | None:
        try:
            io.TextIOWrapper(io.BytesIO(), "utf-8" if encoding is None else encoding)
        except LookupError:
            raise ValueError(f"{encoding!r} is unknown. Give one such as utf-8 or cp1251") from None
        return encoding


class ListOptions(ReadOptions):
    """For a list of texts. Several columns in `column` are compared together, as one text."""

    column: tuple[str | int, ...] = ()
    id_column: str | int | None = None
    for_leaks: bool = False  # then no text is too long, and a question counts without its context

    @field_validator("column", mode="before")
    @classmethod
    def _one_or_several(cls, column: object) -> object:
        return (column,) if isinstance(column, str | int) else column or ()

    @property
    def column_names(self) -> list[str]:
        """Those that are no positions."""
        return [str(each).strip() for each in self.column if not str(each).isdecimal()]


def from_flags(**flags: object) -> ReadOptions:
    try:
        return ReadOptions.model_validate(flags)
    except ValidationError as error:
        problem = error.errors()[0]
        cause = problem["msg"].removeprefix("Value error, ").replace("Input", "It", 1)
        raise ParameterError(f"--{problem['loc'][0]}: {cause}.") from error
