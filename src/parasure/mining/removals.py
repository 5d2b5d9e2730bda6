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
        links: From `parasure.mining.links`. Those with a `doubt` remove nothing.
        texts: The list. Its exact copies are removed whether or not they are linked.
        against: Whether each link leads to another list, all of whose texts stay.

    Returns:
        A row of `SCHEMA` for each removed text, in the order of the list.
    """
    if against:
        return _as_table(_along_links(links, against))
    return _with_copies(_beyond_doubt(links), links, texts)


def choose_for_review(links: pl.DataFrame) -> pl.DataFrame:
    """The further removals that the doubtful links would justify, among the texts that stay."""
    return _as_table(_in_doubt(links))


def choose_proposals(links: pl.DataFrame, texts: Texts) -> pl.DataFrame:
    """The removals of both `choose_removals` and `choose_for_review`."""
    return _with_copies(_beyond_doubt(links) | _in_doubt(links), links, texts)


def together(removals: list[pl.DataFrame]) -> pl.DataFrame:
    """Several sets of removals from one list, each removal for a text that really stays."""
    both = pl.concat(removals).unique("removed", keep="first").sort("removed")
    further = dict(both.select("removed", "kept").iter_rows())

    def staying(text: int) -> int:
        while text in further:  # each leads to an earlier text
            text = further[text]
        return text

    return both.with_columns(kept=pl.Series(map(staying, both["kept"]), dtype=pl.Int64))


def by_reason(removals: pl.DataFrame) -> str:
    """Their counts in brackets, for a summary."""
    reasons = removals["reason"].value_counts().sort("reason").rows()
    return f" ({', '.join(f'{count:,} {reason}' for reason, count in reasons)})" if reasons else ""


def _beyond_doubt(links: pl.DataFrame) -> _Removals:
    return _along_links(links.filter(~pl.col("same"), pl.col("doubt").is_null()), against=False)


def _in_doubt(links: pl.DataFrame) -> _Removals:
    """None touches a text that is gone already, or removes one that another has gone for."""
    gone = _beyond_doubt(links)
    keepers = [stays for stays, _, _ in gone.values()]
    is_gone = pl.any_horizontal(pl.col("position1", "position2").is_in(list(gone)))
    doubtful = links.drop_nulls("doubt").filter(~is_gone, ~pl.col("position2").is_in(keepers))
    return _along_links(doubtful, against=False)


def _with_copies(gone: _Removals, links: pl.DataFrame, texts: Texts) -> pl.DataFrame:
    pairs = dict(links.filter("same").select("position2", "pair").iter_rows())
    # The model sees a copy as it sees the first occurrence, so both go for the same kept text.
    is_copy = (texts.first != UNUSABLE) & (texts.first != np.arange(len(texts.first)))
    for copy in np.flatnonzero(is_copy).tolist():
        first = int(texts.first[copy])
        gone.setdefault(copy, gone.get(first) or (first, pairs.get(copy), IDENTICAL))
    return _as_table(gone)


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
