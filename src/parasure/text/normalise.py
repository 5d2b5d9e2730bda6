"""The one normalisation that text goes through before a model sees it.

GLUE's MRPC and PAWS come tokenised (`it doesn 't cost $ 5 .`) and users' text does not. Sub-word
models see that difference, so both are brought to ordinary typed spacing.

A bundle is calibrated on this exact function. A change to its results needs a new `VERSION`, and
a migration of the bundles that name the old one.
"""

import re
import unicodedata
from typing import Literal

import regex

VERSION = 1

_LONG_COMBINING_RUN = regex.compile(r"[\p{M}\uff9e\uff9f]{30}(?=[\p{M}\uff9e\uff9f])")
_PLAIN_CHARACTERS = str.maketrans(
    {
        **dict.fromkeys("\u2018\u2019\u201a\u201b", "'"),
        **dict.fromkeys("\u201c\u201d\u201e\u201f", '"'),
        **dict.fromkeys("\u00ad\u200b\u2060\ufeff"),
        **dict.fromkeys(map(chr, [*range(0x20), 0x7F]), " "),
        "\u2026": "...",
    }
)
_TYPED_QUOTE = re.compile(r"``|''|(?<!\S)' '(?!\S)")
# What follows a quotation that has just ended: nothing, `he added` or `Okafor said`.
_AFTER_A_QUOTATION = re.compile(r"\s*($|[a-z]|(\S+ ){1,3}(said|says|told|wrote)\b)")
# (text that any match contains, pattern, replacement). Testing for the text first is far quicker.
_SPACING_RULES = [
    ("'", re.compile(r"(?<=[\w.]) ?' ?(?=(?:s|t|d|m|re|ve|ll)(?![\w'-]))"), "'"),
    (" '", re.compile(r"(?<=[A-Z]) (?='[ST](?![\w'-]))"), ""),
    ("'", re.compile(r" (?<=\w )(?=n't\b)", re.IGNORECASE), ""),
    (" '", re.compile(r"(?<=\b[OD]) (?='[A-Z])"), ""),
    ("s '", re.compile(r"(?<=s) (?='(?: |$))"), ""),
    (" : ", re.compile(r"(?<=\d) : (?=\d\d\b)"), ":"),
    ("< ", re.compile(r"< (\S+) >"), r"<\1>"),
    # A point that starts a token stays apart: "fell .5 percent", "on .NET".
    (" ", re.compile(r" (?=[,;:!?%)\]]|\.(?!\w))"), ""),
    ("( ", re.compile(r"\( "), "("),
    ("[ ", re.compile(r"\[ "), "["),
    (" ", re.compile(r" (?<=[$£€#] )(?=\.?\d)"), ""),
    (" & ", re.compile(r"(?<=[A-Z]) & (?=[A-Z]\b)"), "&"),
    (" / ", re.compile(r" / "), "/"),
    ("--", re.compile(r" ?(--+) ?"), r" \1 "),
]


def normalise(text: str) -> str:
    """Return the text with plain quotes, no invisible characters, and ordinary typed spacing."""
    if not (text.isascii() and text.isprintable()):
        text = composed(text.translate(_PLAIN_CHARACTERS))
    if "'" in text or "`" in text:
        text = _TYPED_QUOTE.sub('"', text)
    text = _space_quotes(_single_spaced(text))
    for needed, pattern, replacement in _SPACING_RULES:
        if needed in text:
            text = pattern.sub(replacement, text)
    return _single_spaced(text)


def canonical_pair(first: str, second: str) -> tuple[str, str]:
    """Normalise both sentences and put the shorter first, so that their order has no effect."""
    one, other = normalise(first), normalise(second)
    return (one, other) if length_order(one) <= length_order(other) else (other, one)


def length_order(text: str) -> tuple[int, str]:
    """Return the key by which one text is shorter than another. The alphabet breaks a tie."""
    return len(text), text


def composed(text: str, form: Literal["NFC", "NFKC"] = "NFC") -> str:
    """Return the text in a composed Unicode normal form.

    Sorting a run of combining characters takes quadratic time. So a run of more than 30, which no
    language has, is first broken up as Unicode's stream-safe format (UAX #15) prescribes.
    """
    if text.isascii():
        return text
    return unicodedata.normalize(form, _LONG_COMBINING_RUN.sub("\\g<0>\u034f", text))


def _single_spaced(text: str) -> str:
    plain = text.isprintable() and "  " not in text  # the only printable space is U+0020
    return text.strip() if plain else " ".join(text.split())


def _space_quotes(text: str) -> str:
    """Attach each free-standing double quote to the words that it encloses."""
    if ' " ' not in f" {text} ":
        return text
    before, *parts = text.split('"')
    # With an odd count, the quotation may have begun in an earlier sentence.
    inside = (
        len(parts) % 2 == 1
        and before.rstrip().endswith((",", ".", "!", "?"))
        and _AFTER_A_QUOTATION.match(parts[0]) is not None
    )
    pieces = [before.strip()]
    for part in parts:
        pieces += ['" ' if inside else ' "', part.strip()]
        inside = not inside
    return " ".join("".join(pieces).split())
