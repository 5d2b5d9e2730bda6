"""Finding a text word for word inside a longer one, which their embeddings don't show."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from parasure.conformal.measures import Integers

_FEWEST_WORDS = 8  # a shorter phrase can be in any long text by chance
_WORD = re.compile(r"\w+")


def is_contained(text: str, longer: str) -> bool:
    """Whether `longer` holds all the words of `text` in a row, whatever their case and spacing."""
    if len(text) >= len(longer):
        return False
    words = _words(text)
    return words.count(" ") > _FEWEST_WORDS and words in _words(longer)


def containing(texts: Sequence[str], others: Sequence[str]) -> tuple[Integers, Integers]:
    """The positions of the texts that one of `others` contains, and of the first such other."""
    own = pl.DataFrame({"words": list(map(_words, texts))}).with_row_index("own")
    own = own.filter(pl.col("words").str.count_matches(" ") > _FEWEST_WORDS)
    if own.is_empty():
        return np.empty(0, np.int64), np.empty(0, np.int64)
    phrases = own["words"].unique().to_list()
    found = pl.Series(list(map(_words, others))).str.extract_many(phrases, overlapping=True)
    hits = found.to_frame("words").with_row_index("other").explode("words")
    pairs = own.join(hits.unique("words", keep="first", maintain_order=True), "words")
    return pairs["own"].to_numpy().astype(np.int64), pairs["other"].to_numpy().astype(np.int64)


def _words(text: str) -> str:
    """With a space on both sides of each word."""
    return f" {' '.join(_WORD.findall(text.casefold()))} "
