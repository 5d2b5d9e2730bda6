"""Which scored pairs justify removing a text. Doubt goes the harmless way.

Within one list, a wrong removal loses a record, so a doubtful pair stays. Against another list, a
miss lets a leak through, so a doubtful pair counts as one.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import polars as pl

from parasure.common.errors import ParameterError
from parasure.common.labels import PARAPHRASE, PARAPHRASE_TYPES, PRECISE
from parasure.mining.copies import copy_key, is_contained
from parasure.mining.differences import visible_difference
from parasure.mining.removals import IDENTICAL
from parasure.tables.labelled import named_label
from parasure.text.normalise import normalise

# The least probability of the wanted labels for a removal. benchmarks/mining.md has its effect.
SURE = 0.85
# `same` marks exact copies, `strength` ranks a text's links, and `pair` is the scored pair's row.
LINKS_SCHEMA = pl.Schema(
    {
        **dict.fromkeys(("position1", "position2", "pair"), pl.Int64()),
        **{"same": pl.Boolean(), "strength": pl.Float64()},
        **dict.fromkeys(("doubt", "reason"), pl.String()),
    }
)


def duplicate_labels(names: Sequence[str] | None, labels: Sequence[str]) -> list[str]:
    """The labels that the user has named, or else all the model's labels for a paraphrase."""
    usual = [label for label in labels if label in (*PARAPHRASE_TYPES, PARAPHRASE)]
    if found := [named_label(name, labels) for name in names] if names else usual:
        return found
    raise ParameterError(f"Give --label the ones that mean a duplicate, of: {', '.join(labels)}.")


def links_in(
    scored: Iterable[pl.DataFrame], wanted: Sequence[str], is_named: bool, against: bool
) -> pl.DataFrame:
    """The links among scored pairs: of one list, or of one `against` another."""
    if against:
        return pl.concat(_leak_links(table, wanted) for table in scored)
    return pl.concat(_duplicate_links(table, wanted, is_named) for table in scored)


def _duplicate_links(pairs: pl.DataFrame, wanted: Sequence[str], is_named: bool) -> pl.DataFrame:
    """The pairs of one list that are copies or have a wanted label, each with any `doubt`.

    A link without a doubt justifies a removal. Only `precise` can be beyond doubt, unless the user
    has named the `wanted` labels.
    """
    same = pl.Series([copy_key(a) == copy_key(b) for a, b in _texts(pairs)], dtype=pl.Boolean)
    sure = wanted if is_named else [label for label in wanted if label == PRECISE]
    alike = pairs.with_columns(same=same).filter(pl.col("same") | _has_label(wanted))
    doubts = [_doubt(row, sure) for row in alike.iter_rows(named=True)]
    return _links(alike, wanted, pl.col("prediction")).with_columns(
        doubt=pl.Series(doubts, dtype=pl.String)
    )


def _leak_links(pairs: pl.DataFrame, wanted: Sequence[str]) -> pl.DataFrame:
    """The pairs between two lists that are a leak, or that the model couldn't clear."""
    texts = _texts(pairs)
    same = pl.Series([normalise(a) == normalise(b) for a, b in texts], dtype=pl.Boolean)
    contained = pl.Series([is_contained(a, b) for a, b in texts], dtype=pl.Boolean)
    reason = (
        pl.when(contained)
        .then(pl.lit("contained"))
        .when(pl.col("truncated") | (pl.col("status") == "rejected"))  # too long even to try
        .then(pl.lit("truncated"))
        .when(pl.col("reason").is_not_null())
        .then(pl.lit("unreadable"))
        .when(_has_label(wanted))
        .then("prediction")
    )
    leaks = pairs.with_columns(same=same, why=reason)
    return _links(leaks.filter(pl.col("same") | pl.col("why").is_not_null()), wanted, pl.col("why"))


def selected_links(pairs: pl.DataFrame) -> pl.DataFrame:
    """Every pair, since `select` has chosen them at a known error rate."""
    same = pl.Series([copy_key(a) == copy_key(b) for a, b in _texts(pairs)], dtype=pl.Boolean)
    return _links(pairs.with_columns(same=same), [], pl.col("prediction"))


def _doubt(pair: dict[str, Any], sure: Sequence[str]) -> str | None:
    if pair["same"]:
        return None
    if pair["truncated"]:
        return "too long for the model to read whole"
    if doubt := pair["reason"] or visible_difference(pair["sentence1"], pair["sentence2"]):
        return str(doubt)
    if pair["prediction"] not in sure:
        return "one text may have a detail that the other lacks"
    return "the model is not sure" if sum(pair[f"prob_{label}"] for label in sure) < SURE else None


def _links(pairs: pl.DataFrame, wanted: Sequence[str], reason: pl.Expr) -> pl.DataFrame:
    """With the columns of `LINKS_SCHEMA`."""
    strength = sum((pairs[f"prob_{label}"] for label in wanted), pl.zeros(len(pairs), eager=True))
    return pairs.select(
        "position1",
        "position2",
        "same",
        strength=strength,
        pair="row",
        doubt=pl.lit(None, pl.String),
        reason=pl.when("same").then(pl.lit(IDENTICAL)).otherwise(reason),
    )


def _has_label(labels: Sequence[str]) -> pl.Expr:
    return pl.col("prediction").is_in(labels)


def _texts(pairs: pl.DataFrame) -> list[tuple[str, ...]]:
    return pairs.select("sentence1", "sentence2").rows()
