"""Unicode normalisation in linear time."""

import unicodedata
from typing import Literal

import regex

_MANY_MARKS = regex.compile(r"[\p{M}\uff9e\uff9f]{30}(?=[\p{M}\uff9e\uff9f])")


def composed(text: str, form: Literal["NFC", "NFKC"] = "NFC") -> str:
    """The text in that normal form.

    Sorting a run of combining marks takes quadratic time. So a run of more than 30, which no
    language has, is first broken up as Unicode's stream-safe format (UAX #15) prescribes.
    """
    if text.isascii():
        return text
    return unicodedata.normalize(form, _MANY_MARKS.sub("\\g<0>\u034f", text))
