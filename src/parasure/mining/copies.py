"""Finding exact copies, and texts that stand word for word inside longer ones."""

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
# In code, the width of a quoted space matters, as in split("  ").
_QUOTED_SPACE = re.compile(r"""(?<=[(=\[,]["'])[ \t]+(?=["'])|(?<=[=,] ["'])[ \t]+(?=["'])""")

# A shorter phrase can be in any long text by chance.
_FEWEST_WORDS = 6
_FEWEST_LETTERS = 12
# Characters of a phrase that go into the search automaton. A long, repetitive phrase would take
# quadratic time to add, so the rest of it is checked afterwards.
_SOUGHT_CHARACTERS = 2000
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
    text = _QUOTED_SPACE.sub(lambda match: ascii(match[0]).replace(" ", "\u2423"), text)
    lines = text.rstrip().lstrip("\r\n").splitlines()
    tidied = (indentation(line) * (len(lines) > 1) + " ".join(line.split()) for line in lines)
    return "\n".join(line.rstrip() for line in tidied)


def indentation(line: str) -> str:
    """Return the spaces and tabs that a line starts with."""
    return line[: len(line) - len(line.lstrip(" \t"))]


def is_contained(one: str, other: str) -> bool:
    """Return whether either text holds all the words of the other in a row, in any case."""
    shorter, longer = sorted((_words(one), _words(other)), key=len)
    return _is_long_enough(shorter) and shorter in longer


def containing(texts: Sequence[str], others: Sequence[str]) -> tuple[Integers, Integers]:
    """Return positions in `texts` and in `others` of pairs in which one contains the other."""
    words, other_words = ([_words(text) for text in side] for side in (texts, others))
    pairs = np.concatenate(
        [_find_phrases(words, other_words), _find_phrases(other_words, words)[:, ::-1]]
    )
    return pairs[:, 0], pairs[:, 1]


def _find_phrases(phrases: list[str], texts: list[str]) -> Integers:
    """Return rows of a phrase and a text that holds it: at least one for each of either."""
    sought = pl.DataFrame({"words": phrases}, {"words": pl.String}).with_row_index("phrase")
    sought = sought.filter(pl.Series(map(_is_long_enough, phrases), dtype=pl.Boolean))
    sought = sought.with_columns(pl.col("words").str.head(_SOUGHT_CHARACTERS))
    searched = pl.Series(texts, dtype=pl.String)
    pairs = [np.empty((0, 2), np.int64)]
    for batch in sought.iter_slices(_PHRASES_AT_ONCE):
        matches = searched.str.extract_many(batch["words"].unique().to_list(), overlapping=True)
        hits = matches.to_frame("words").with_row_index("text").explode("words").drop_nulls()
        is_cut = pl.col("words").str.len_chars() == _SOUGHT_CHARACTERS
        cut = batch.join(hits.filter(is_cut).unique(maintain_order=True), "words")
        is_whole = [phrases[phrase] in texts[text] for phrase, text in cut["phrase", "text"].rows()]
        whole = hits.filter(~is_cut).filter(
            pl.col("words").is_first_distinct() | pl.col("text").is_first_distinct()
        )
        for rows in (batch.join(whole, "words"), cut.filter(pl.Series(is_whole, dtype=pl.Boolean))):
            pairs.append(rows.select("phrase", "text").to_numpy().astype(np.int64))
    return np.concatenate(pairs)


def _is_long_enough(words: str) -> bool:
    spaces = words.count(" ")
    return spaces > _FEWEST_WORDS and len(words) - spaces >= _FEWEST_LETTERS


def _words(text: str) -> str:
    """Return the words in lower case, with a space on both sides of each."""
    return f" {' '.join(_WORD.findall(text.casefold()))} "
