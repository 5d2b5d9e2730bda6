"""The rules for which scored pairs justify removing a text. Such a pair is called a link.

Within one list, a wrong removal loses a record, so a doubtful pair removes nothing. Against
another list, a miss lets a leak through, so a doubtful pair counts as a leak.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import polars as pl

from parasure.common.errors import ParameterError
from parasure.common.labels import PARAPHRASE, PARAPHRASE_TYPES, PRECISE
from parasure.mining.copies import copy_key, is_contained
from parasure.mining.differences import visible_difference
from parasure.mining.removal_plan import IDENTICAL
from parasure.tables.labelled import named_label
from parasure.text.normalise import normalise

# The least probability of the wanted labels for a removal. benchmarks/mining.md has its effect.
_LEAST_PROBABILITY = 0.85
# `same` is true of exact copies, `strength` ranks a text's links, and `pair` is a scored row.
LINKS_SCHEMA = pl.Schema(
    {
        **dict.fromkeys(("position1", "position2", "pair"), pl.Int64()),
        **{"same": pl.Boolean(), "strength": pl.Float64()},
        **dict.fromkeys(("doubt", "reason"), pl.String()),
    }
)


def duplicate_labels(names: Sequence[str] | None, labels: Sequence[str]) -> list[str]:
    """Return the labels that the user named, or else all the model's labels for a paraphrase."""
    usual = [label for label in labels if label in (*PARAPHRASE_TYPES, PARAPHRASE)]
    if wanted := [named_label(name, labels) for name in names] if names else usual:
        return wanted
    raise ParameterError(
        "This model has no label for a paraphrase. "
        f"Give --label the ones that mean a duplicate, of: {', '.join(labels)}."
    )


def links_in(
    scored: Iterable[pl.DataFrame], wanted: Sequence[str], user_chose_labels: bool, against: bool
) -> pl.DataFrame:
    """Return the links among the scored pairs of one list, or of one `against` another.

    `user_chose_labels` says that the user chose the `wanted` labels.
    """
    if against:
        return pl.concat(_leak_links(table, wanted) for table in scored)
    return pl.concat(_duplicate_links(table, wanted, user_chose_labels) for table in scored)


def selected_links(pairs: pl.DataFrame) -> pl.DataFrame:
    """Link every pair, since `select` has chosen them at a known error rate."""
    return _as_links(pairs.with_columns(same=_test_pairs(pairs, _are_copies)), [])


def _duplicate_links(
    pairs: pl.DataFrame, wanted: Sequence[str], user_chose_labels: bool
) -> pl.DataFrame:
    """Link the pairs of one list that are copies or have a wanted label, each with any `doubt`.

    A link without a doubt justifies a removal. Only `precise` can be beyond doubt, unless the user
    has named the `wanted` labels.
    """
    removing = [label for label in wanted if user_chose_labels or label == PRECISE]
    alike = pairs.with_columns(same=_test_pairs(pairs, _are_copies))
    alike = alike.filter(pl.col("same") | pl.col("prediction").is_in(wanted))
    doubts = [_doubt(row, removing) for row in alike.iter_rows(named=True)]
    return _as_links(alike, wanted).with_columns(doubt=pl.Series(doubts, dtype=pl.String))


def _leak_links(pairs: pl.DataFrame, wanted: Sequence[str]) -> pl.DataFrame:
    """Link the pairs between two lists that are a leak, or that the model couldn't clear."""
    same = _test_pairs(pairs, lambda first, second: normalise(first) == normalise(second))
    reason = (
        pl.when(_test_pairs(pairs, is_contained))
        .then(pl.lit("contained"))
        .when(pl.col("truncated") | (pl.col("status") == "rejected"))  # too long even to try
        .then(pl.lit("truncated"))
        .when(pl.col("reason").is_not_null())
        .then(pl.lit("unreadable"))
        .when(pl.col("prediction").is_in(wanted))
        .then("prediction")
    )
    leaks = pairs.with_columns(same=same, why=reason)
    return _as_links(leaks.filter(pl.col("same") | pl.col("why").is_not_null()), wanted, "why")


def _doubt(pair: dict[str, Any], removing: Sequence[str]) -> str | None:
    """Say why the pair should not remove a text, or return None if it may."""
    if pair["same"]:
        return None
    if pair["truncated"]:
        return "too long for the model to read whole"
    if doubt := pair["reason"] or visible_difference(pair["sentence1"], pair["sentence2"]):
        return str(doubt)
    if pair["prediction"] not in removing:
        return "one text may have a detail that the other lacks"
    if sum(pair[f"prob_{label}"] for label in removing) < _LEAST_PROBABILITY:
        return f"the probability of a duplicate is below {_LEAST_PROBABILITY}"
    return None


def _as_links(
    pairs: pl.DataFrame, wanted: Sequence[str], reason: str = "prediction"
) -> pl.DataFrame:
    """Give pairs the columns of `LINKS_SCHEMA`. `reason` names the column that has the reason."""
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


def _test_pairs(pairs: pl.DataFrame, test: Callable[[str, str], bool]) -> pl.Series:
    return pl.Series(list(map(test, pairs["sentence1"], pairs["sentence2"])), dtype=pl.Boolean)


def _are_copies(first: str, second: str) -> bool:
    return copy_key(first) == copy_key(second)
