"""A sentence as words that know their place in the user's own text."""

from bisect import bisect_left
from functools import lru_cache
from typing import NamedTuple

import regex
from Stemmer import Stemmer

from parasure.language.vocabulary import FUNCTION_WORDS, IRREGULAR

_TOKEN = regex.compile(
    r"""
    [\p{Han}\p{Hiragana}\p{Katakana}]
    | \p{L}+[nN]\ ?['\u2019][tT]\b  # GLUE writes "doesn 't"
    | (?:\p{L}\.){2,}
    | [oO]\ ?['\u2019]clock
    | \p{L}[\p{L}\p{M}\p{N}]*
    | ['\u2019](?:s|d|m|re|ve|ll)\b
    | [0-9]{1,2}(?::|\ :\ )[0-5][0-9](?![0-9])
    | (?:[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]+)(?:(?:st|nd|rd|th)\b|(?:\.[0-9]+)*)
    | (?<![\w.])\.[0-9]+
    | [^\s\p{C}]
    """,
    regex.VERBOSE,
)


class Word(NamedTuple):
    plain: str  # in lower case
    stem: str
    is_content: bool  # neither punctuation nor a function word
    is_capital: bool


class Span(NamedTuple):
    """Of words, from `start` up to but not including `stop`."""

    start: int
    stop: int

    @property
    def places(self) -> range:
        return range(self.start, self.stop)


class Sentence:
    """Punctuation marks and numbers are words too."""

    def __init__(self, text: str) -> None:
        found = list(_TOKEN.finditer(text))
        self.text = text
        self.offsets = [match.span() for match in found]
        self.words = [_word(match[0]) for match in found]
        self.plain = [word.plain for word in self.words]
        self.stems = [word.stem for word in self.words]

    def __len__(self) -> int:
        return len(self.words)

    def at(self, place: int) -> str:
        """The word in lower case, or nothing outside the sentence."""
        return self.plain[place] if 0 <= place < len(self.plain) else ""

    def characters(self, span: Span) -> tuple[int, int]:
        return self.offsets[span.start][0], self.offsets[span.stop - 1][1]

    def written(self, span: Span) -> str:
        start, stop = self.characters(span)
        return self.text[start:stop]

    def place_after(self, character: int) -> int | None:
        """The place after the word that ends at this character, if one does."""
        place = bisect_left(self.offsets, (character, 0))
        return place if place and self.offsets[place - 1][1] == character else None

    def touches_previous(self, place: int) -> bool:
        return 0 < place < len(self) and self.offsets[place - 1][1] == self.offsets[place][0]

    def is_content(self, place: int) -> bool:
        return 0 <= place < len(self) and self.words[place].is_content

    def content(self, span: Span) -> list[int]:
        return [place for place in span.places if self.words[place].is_content]


def stem(plain: str) -> str:
    # A stemmer must not be shared between threads, and a new one costs next to nothing.
    return str(Stemmer("english", 0).stemWord(IRREGULAR.get(plain, plain)))


@lru_cache(maxsize=50_000)
def _word(text: str) -> Word:
    plain = text.lower().replace("\u2019", "'").replace(" ", "")
    if text[0].isalpha():
        plain = plain.replace(".", "")
    is_acronym = len(plain) > 1 and text.isupper()
    is_function = (plain in FUNCTION_WORDS and not is_acronym) or plain.endswith("n't")
    if not text[-1].isalnum() and not text[0].isalnum():
        return Word(plain, plain, False, False)
    return Word(plain, stem(plain), not is_function, text[0].isupper())
