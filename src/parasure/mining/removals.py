"""Which texts to remove as duplicates, each for one kept text that it was scored against."""

import numpy as np
import polars as pl

from parasure.mining.texts import UNUSABLE, Texts

IDENTICAL = "identical"
# `pair` is the row of the pairs that justifies the removal.
SCHEMA = pl.Schema({"removed": pl.Int64, "kept": pl.Int64, "pair": pl.Int64, "reason": pl.String})

_Removals = dict[int, tuple[int, int | None, str]]  # the rest of each row, by the removed text


def choose_removals(links: pl.DataFrame, texts: Texts, against: bool) -> pl.DataFrame:
    """Go down the list, and remove each text that is linked to one that stays.

    Args:
        links: The pairs that justify a removal, from `parasure.mining.links`.
        texts: The list. Its exact copies are removed whether or not they are linked.
        against: Whether each link leads to another list, all of whose texts stay.

    Returns:
        A row of `SCHEMA` for each removed text, in the order of the list.
    """
    if against:
        return _as_table(_along_links(links, against))
    gone = _along_links(links.filter(~pl.col("same")), against)
    pairs = dict(links.filter("same").select("position2", "pair").iter_rows())
    # The model sees a copy as it sees the first occurrence, so both go for the same kept text.
    is_copy = (texts.first != UNUSABLE) & (texts.first != np.arange(len(texts.first)))
    for copy in np.flatnonzero(is_copy).tolist():
        first = int(texts.first[copy])
        gone.setdefault(copy, gone.get(first) or (first, pairs.get(copy), IDENTICAL))
    return _as_table(gone)


def choose_for_review(links: pl.DataFrame, removals: pl.DataFrame) -> pl.DataFrame:
    """The further removals that the doubtful links would justify, among the texts that stay."""
    is_gone = pl.col("position1", "position2").is_in(removals["removed"].implode())
    return _as_table(_along_links(links.filter(~pl.any_horizontal(is_gone)), against=False))


def _along_links(links: pl.DataFrame, against: bool) -> _Removals:
    removed, kept = ("position1", "position2") if against else ("position2", "position1")
    best_first = links.sort(
        removed, "same", "strength", kept, descending=[False, True, True, False]
    )
    gone: _Removals = {}
    for text, stays, pair, reason in best_first.select(removed, kept, "pair", "reason").iter_rows():
        if text not in gone and (against or stays not in gone):
            gone[text] = stays, pair, reason
    return gone


def _as_table(gone: _Removals) -> pl.DataFrame:
    rows = [(text, *why) for text, why in sorted(gone.items())]
    return pl.DataFrame(rows, SCHEMA, orient="row")
