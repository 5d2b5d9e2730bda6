"""Texts that are copies of each other, and texts that stand word for word inside longer ones."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl
import regex

from parasure.conformal.measures import Integers
from parasure.text.normalise import composed

_TYPOGRAPHY = str.maketrans(
    {
        **dict.fromkeys("\u2018\u2019", "'"),
        **dict.fromkeys("\u201c\u201d", '"'),
        **dict.fromkeys("\u00ad\u200b\u2060\ufeff"),  # invisible, and brought along by pasting
    }
)
_QUOTED_SPACE = re.compile(
    r"""(?<=[(=\[,]["'])[ \t]+(?=["'])|(?<=[=,] ["'])[ \t]+(?=["'])"""
)  # in code

_FEWEST_WORDS, _FEWEST_LETTERS = 6, 12  # a shorter phrase can be in any long text by chance
# Characters of a phrase that go into the search automaton. A long, repetitive phrase would take
# quadratic time to add, so the rest of it is checked afterwards.
_SOUGHT = 2000
_PHRASES_AT_ONCE = 20_000  # which bounds the memory of the search
# In a script without spaces, each character counts as a word.
_WORD = regex.compile(r"(?V1)[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|[\w--\p{Han}--\p{Thai}]+")


def copy_key(text: str) -> str:
    """Return a key that two texts share only if nothing but typography tells them apart.

    It ignores the form of quotes, accents and line ends, and how wide a space is. Unlike the
    model's normalisation, it keeps indentation and whether there is a space at all, as in
    `rm -r / tmp` and `rm -r /tmp`.
    """
    if not text.isascii():
        text = composed(text.translate(_TYPOGRAPHY))
    text = _QUOTED_SPACE.sub(lambda found: ascii(found[0]).replace(" ", "\u2423"), text)
    lines = text.rstrip().lstrip("\r\n").splitlines()
    kept = (indentation(line) * (len(lines) > 1) + " ".join(line.split()) for line in lines)
    return "\n".join(line.rstrip() for line in kept)


def indentation(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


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
    for some in sought.with_columns(pl.col("words").str.head(_SOUGHT)).iter_slices(
        _PHRASES_AT_ONCE
    ):
        found = searched.str.extract_many(some["words"].unique().to_list(), overlapping=True)
        hits = found.to_frame("words").with_row_index("text").explode("words").drop_nulls()
        is_cut = pl.col("words").str.len_chars() == _SOUGHT
        cut = some.join(hits.filter(is_cut).unique(maintain_order=True), "words")
        is_whole = [phrases[phrase] in texts[text] for phrase, text in cut["phrase", "text"].rows()]
        whole = hits.filter(~is_cut).filter(
            pl.col("words").is_first_distinct() | pl.col("text").is_first_distinct()
        )
        for rows in (some.join(whole, "words"), cut.filter(pl.Series(is_whole, dtype=pl.Boolean))):
            pairs.append(rows.select("phrase", "text").to_numpy().astype(np.int64))
    both = np.concatenate(pairs)
    return both[:, 0], both[:, 1]


def _is_long_enough(words: str) -> bool:
    spaces = words.count(" ")
    return spaces > _FEWEST_WORDS and len(words) - spaces >= _FEWEST_LETTERS


def _words(text: str) -> str:
    """With a space on both sides of each word."""
    return f" {' '.join(_WORD.findall(text.casefold()))} "
