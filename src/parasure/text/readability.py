"""Finding the pairs that a model can't read, about which it must not sound sure.

A model gives logits for any text. For a script that it never learnt, or a character that its
tokenizer turns into the unknown token, they say nothing about the text, and two unrelated
sentences can look the same to it.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cached_property

import regex
from tokenizers import Tokenizer

from parasure.text.normalise import normalise

UNKNOWN_SCRIPT = "the model can't read this script"
UNKNOWN_DIFFERENCE = "the texts differ in characters that the model can't read"

# Tokenizers know all of ASCII, but WordPiece gives up on a word of more than 100 characters.
_LONG_WORD = re.compile(r"(?<!\S)\S{101}")
# A Greek letter by itself is a symbol of English science, as in "5 μg".
_NOT_LATIN = regex.compile(
    r"(?!\p{Greek}(?!\p{Greek}))[\p{L}--\p{Latin}--\p{Common}][\p{L}\p{M}--\p{Latin}]*", regex.V1
)
_PICTURE = regex.compile(r"[[\p{So}--[\x00-\u22ff]]\p{Emoji_Modifier}\ufe0f\u200d]", regex.V1)
# An English vocabulary has single letters of many scripts, but next to no parts of their words.
_MIN_WORD_PIECES = 1000
_MIN_VOCABULARY_SHARE = 0.1  # for a script with a token per character, as Chinese has in BERT


class Readability:
    """A test of which texts a model can read, judged by its tokenizer's vocabulary."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        added = tokenizer.get_added_tokens_decoder().items()
        self._unknown_ids = {number for number, token in added if "unk" in token.content.lower()}

    def why_unread(self, first: str, second: str) -> str | None:
        """Say why the model can't judge this pair, or return None if it can."""
        both = f"{first} {second}"
        if both.isascii() and not (len(both) > 100 and _LONG_WORD.search(both)):
            return None
        (read1, unread1), (read2, unread2) = (self._divide(normalise(t)) for t in (first, second))
        words1, words2 = _letters(unread1), _letters(unread2)
        if len(words1) > len(_letters(read1)) or len(words2) > len(_letters(read2)):
            return UNKNOWN_SCRIPT
        if unread1 == unread2:
            return None
        # If the readable parts differ too, the rest matters only if each side has some of its own.
        nothing_else = _letters(read1).lower() == _letters(read2).lower()
        no_words = not (_letters(read1) and _letters(read2))
        on_both_sides = bool(set(unread1) - set(unread2) and set(unread2) - set(unread1))
        return UNKNOWN_DIFFERENCE if nothing_else or no_words or on_both_sides else None

    def _divide(self, text: str) -> tuple[str, str]:
        """Return the characters that the model can read, and those that it can't."""
        spans = [match.span() for match in _PICTURE.finditer(text)]
        spans += [
            match.span()
            for match in _NOT_LATIN.finditer(text)
            if _script(match[0][0]) not in self._scripts
        ]
        tokens = self._tokenizer.encode(text, add_special_tokens=False)
        spans += [
            span
            for token_id, span in zip(tokens.ids, tokens.offsets, strict=True)
            if token_id in self._unknown_ids
        ]
        unread = {place for start, stop in spans for place in range(start, stop)}
        return (
            "".join(char for place, char in enumerate(text) if place not in unread),
            "".join(text[place] for place in sorted(unread) if not text[place].isspace()),
        )

    @cached_property
    def _scripts(self) -> set[str]:
        """Return the scripts, other than Latin, that the vocabulary covers well."""
        vocabulary = self._tokenizer.get_vocab()
        # A byte-level vocabulary spells every script in Latin letters until it is decoded.
        pieces = self._tokenizer.decode_batch(
            [[token_id] for token, token_id in vocabulary.items() if not token.isascii()]
        )
        runs = [match[0] for piece in pieces if (match := _NOT_LATIN.search(piece))]
        tokens = _count_scripts(runs)
        word_pieces = _count_scripts(run for run in runs if len(run) > 1)
        return {
            script
            for script, count in tokens.items()
            if word_pieces[script] >= _MIN_WORD_PIECES
            or count >= _MIN_VOCABULARY_SHARE * len(vocabulary)
        }


def _count_scripts(runs: Iterable[str]) -> Counter[str]:
    return Counter(_script(run[0]) for run in runs)


def _script(letter: str) -> str:
    """Return the first word of a letter's Unicode name, such as CYRILLIC, THAI or CJK."""
    return unicodedata.name(letter, "").partition(" ")[0]


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))
