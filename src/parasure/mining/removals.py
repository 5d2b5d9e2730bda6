"""Which texts to remove as duplicates, each for one kept text that it was scored against."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from parasure.common.errors import ParameterError
from parasure.common.labels import PARAPHRASE, PARAPHRASE_TYPES
from parasure.labelling.spelling import named_label
from parasure.mining.texts import UNUSABLE, Texts
from parasure.runtime.normalise import normalise

IDENTICAL = "identical"
# `pair` is the row of the pairs that justifies the removal.
SCHEMA = pl.Schema({"removed": pl.Int64, "kept": pl.Int64, "pair": pl.Int64, "reason": pl.String})


def duplicate_labels(names: Sequence[str] | None, labels: Sequence[str]) -> list[str]:
    usual = [label for label in labels if label in (*PARAPHRASE_TYPES, PARAPHRASE)]
    if found := [named_label(name, labels) for name in names] if names else usual:
        return found
    raise ParameterError(f"Give --label the ones that mean a duplicate, of: {', '.join(labels)}.")


def links_in(pairs: pl.DataFrame, wanted: Sequence[str] | None) -> pl.DataFrame:
    """The scored pairs that may justify a removal, with what `choose_removals` needs.

    Without `wanted`, all may. A pair that the model saw only in part is no duplicate by its word.
    """
    sentences = pairs.select("sentence1", "sentence2").rows()
    same = pl.Series([normalise(a) == normalise(b) for a, b in sentences], dtype=pl.Boolean)
    if wanted is None:
        fits, strength = pl.lit(True), pl.lit(1.0)
    else:
        fits = pl.col("prediction").is_in(wanted) & ~pl.col("truncated")
        strength = pl.sum_horizontal(pl.lit(pairs[f"prob_{label}"]) for label in wanted)
    return (
        pairs.with_columns(same=same, strength=strength)
        .filter(pl.col("same") | fits)
        .select(
            "position1",
            "position2",
            "same",
            "strength",
            pair="row",
            reason=pl.when("same").then(pl.lit(IDENTICAL)).otherwise("prediction"),
        )
    )


def choose_removals(links: pl.DataFrame, texts: Texts, against: bool) -> pl.DataFrame:
    """By position. Going down the list, a text goes if it is linked to one that stays.

    With `against`, the kept texts are the other list's, and all of them stay.
    """
    removed, kept = ("position1", "position2") if against else ("position2", "position1")
    best_first = links.sort(
        removed, "same", "strength", kept, descending=[False, True, True, False]
    )
    gone: dict[int, tuple[int, int | None, str]] = {}
    of_copies: dict[int, int] = {}
    for text, stays, pair, same, reason in best_first.select(
        removed, kept, "pair", "same", "reason"
    ).iter_rows():
        if same and not against:
            of_copies[text] = pair
        elif text not in gone and (against or stays not in gone):
            gone[text] = stays, pair, reason
    if not against:
        _add_copies(gone, of_copies, texts)
    rows = [(text, *why) for text, why in sorted(gone.items())]
    return pl.DataFrame(rows, SCHEMA, orient="row")


def _add_copies(
    gone: dict[int, tuple[int, int | None, str]], pairs: dict[int, int], texts: Texts
) -> None:
    """The model sees a copy as it sees its first, so it follows that one, for the same reason."""
    is_copy = (texts.first != UNUSABLE) & (texts.first != np.arange(len(texts.first)))
    for copy in np.flatnonzero(is_copy).tolist():
        first = int(texts.first[copy])
        gone.setdefault(copy, gone.get(first) or (first, pairs.get(copy), IDENTICAL))
