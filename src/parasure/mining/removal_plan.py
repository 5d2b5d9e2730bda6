"""Choosing which texts to remove, each in favour of a kept text that it was scored against."""

import numpy as np
import polars as pl

from parasure.mining.texts import UNUSABLE, Texts

IDENTICAL = "identical"
_SCHEMA = pl.Schema({"removed": pl.Int64, "kept": pl.Int64, "pair": pl.Int64, "reason": pl.String})

_Removals = dict[int, tuple[int, int | None, str]]  # `kept`, `pair` and `reason`, by `removed`


def choose_removals(links: pl.DataFrame, texts: Texts, against: bool) -> pl.DataFrame:
    """Go down the list, and remove each text that is linked to one that stays.

    Args:
        links: From `parasure.mining.links`. Those with a `doubt` remove nothing.
        texts: The list. Its exact copies are removed whether or not they are linked.
        against: Whether each link leads to another list, all of whose texts stay.

    Returns:
        A row for each removed text, in the list's order: the positions `removed` and `kept`, the
        row of the scored `pair` that justifies it, and the `reason`.
    """
    if against:
        return _as_table(_follow_links(links, against))
    return _with_copies(_sure_removals(links), links, texts)


def choose_for_review(links: pl.DataFrame) -> pl.DataFrame:
    """Return the further removals that doubtful links would justify among the texts that stay."""
    return _as_table(_doubtful_removals(links))


def choose_proposals(links: pl.DataFrame, texts: Texts) -> pl.DataFrame:
    """Return the removals of both `choose_removals` and `choose_for_review`."""
    return _with_copies(_sure_removals(links) | _doubtful_removals(links), links, texts)


def merge_removals(plans: list[pl.DataFrame], against: bool) -> pl.DataFrame:
    """Merge several sets of removals from one list, so that each `kept` text really stays."""
    merged = pl.concat(plans).unique("removed", keep="first").sort("removed")
    if against:
        return merged
    kept_for = dict(merged.select("removed", "kept").iter_rows())

    def survivor(text: int) -> int:
        while text in kept_for:  # this ends, as each step leads to an earlier text
            text = kept_for[text]
        return text

    return merged.with_columns(kept=pl.Series(map(survivor, merged["kept"]), dtype=pl.Int64))


def by_reason(removals: pl.DataFrame) -> str:
    """Count the removals for a summary, as in " (2 identical, 1 precise)"."""
    reasons = removals["reason"].value_counts().sort("reason").rows()
    return f" ({', '.join(f'{count:,} {reason}' for reason, count in reasons)})" if reasons else ""


def _sure_removals(links: pl.DataFrame) -> _Removals:
    return _follow_links(links.filter(~pl.col("same"), pl.col("doubt").is_null()), against=False)


def _doubtful_removals(links: pl.DataFrame) -> _Removals:
    """Follow the doubtful links, but spare removed texts and those that were kept for them."""
    sure = _sure_removals(links)
    keepers = [stays for stays, _, _ in sure.values()]
    is_removed = pl.any_horizontal(pl.col("position1", "position2").is_in(list(sure)))
    doubtful = links.drop_nulls("doubt").filter(~is_removed, ~pl.col("position2").is_in(keepers))
    return _follow_links(doubtful, against=False)


def _with_copies(removals: _Removals, links: pl.DataFrame, texts: Texts) -> pl.DataFrame:
    pairs = dict(links.filter("same").select("position2", "pair").iter_rows())
    # If a text is removed, its exact copies are removed in favour of the same kept text.
    is_copy = (texts.first != UNUSABLE) & (texts.first != np.arange(len(texts.first)))
    for copy in np.flatnonzero(is_copy).tolist():
        first = int(texts.first[copy])
        removals.setdefault(copy, removals.get(first) or (first, pairs.get(copy), IDENTICAL))
    return _as_table(removals)


def _follow_links(links: pl.DataFrame, against: bool) -> _Removals:
    removed, kept = ("position1", "position2") if against else ("position2", "position1")
    best_first = links.sort(
        removed, "same", "strength", kept, descending=[False, True, True, False]
    )
    removals: _Removals = {}
    for text, stays, pair, reason in best_first.select(removed, kept, "pair", "reason").iter_rows():
        if text not in removals and (against or stays not in removals):
            removals[text] = stays, pair, reason
    return removals


def _as_table(removals: _Removals) -> pl.DataFrame:
    rows = [(text, *why) for text, why in sorted(removals.items())]
    return pl.DataFrame(rows, _SCHEMA, orient="row")
