"""Finding a text word for word inside a longer one, which their embeddings don't show."""

from collections.abc import Sequence

import numpy as np
import polars as pl
import regex

from parasure.conformal.measures import Integers

_FEWEST_WORDS, _FEWEST_LETTERS = 6, 12  # a shorter phrase can be in any long text by chance
_PHRASES_AT_ONCE = 20_000  # which bounds the memory of the search
# In a script without spaces, each character counts as a word.
_WORD = regex.compile(r"(?V1)[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|[\w--\p{Han}--\p{Thai}]+")


def is_contained(one: str, other: str) -> bool:
    """Whether either text holds all the words of the other in a row, whatever their case."""
    shorter, longer = sorted((_words(one), _words(other)), key=len)
    return _is_long_enough(shorter) and shorter in longer


def containing(texts: Sequence[str], others: Sequence[str]) -> tuple[Integers, Integers]:
    """The positions of texts that contain one of `others` or are contained in it, and of that."""
    own, theirs = ([_words(text) for text in side] for side in (texts, others))
    inside, around = _found_in(own, theirs)
    their_inside, own_around = _found_in(theirs, own)
    return np.concatenate([inside, own_around]), np.concatenate([around, their_inside])


def _found_in(phrases: list[str], texts: list[str]) -> tuple[Integers, Integers]:
    """Positions of phrases and of texts that hold them: at least one pair for each of either."""
    sought = pl.DataFrame({"words": phrases}, {"words": pl.String}).with_row_index("phrase")
    sought = sought.filter(pl.Series(map(_is_long_enough, phrases), dtype=pl.Boolean))
    searched, pairs = pl.Series(texts, dtype=pl.String), [np.empty((0, 2), np.int64)]
    for some in sought.iter_slices(_PHRASES_AT_ONCE):
        found = searched.str.extract_many(some["words"].unique().to_list(), overlapping=True)
        hits = found.to_frame("words").with_row_index("text").explode("words").drop_nulls()
        hits = hits.filter(pl.col("words").is_first_distinct() | pl.col("text").is_first_distinct())
        pairs.append(some.join(hits, "words").select("phrase", "text").to_numpy().astype(np.int64))
    both = np.concatenate(pairs)
    return both[:, 0], both[:, 1]


def _is_long_enough(words: str) -> bool:
    spaces = words.count(" ")
    return spaces > _FEWEST_WORDS and len(words) - spaces >= _FEWEST_LETTERS


def _words(text: str) -> str:
    """With a space on both sides of each word."""
    return f" {' '.join(_WORD.findall(text.casefold()))} "
