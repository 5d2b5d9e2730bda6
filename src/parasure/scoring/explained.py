"""The `explanation` and `evidence` columns."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import polars as pl

from parasure.scoring.generated import GENERATED, GROUNDED, Asked

EVIDENCE = pl.Struct(
    {"sentence": pl.Int64, "start": pl.Int64, "end": pl.Int64, "kind": pl.String, "text": pl.String}
)
EXPLANATION_SCHEMA = pl.Schema({"explanation": pl.String(), "evidence": pl.List(EVIDENCE)})
GENERATED_SCHEMA = pl.Schema({**EXPLANATION_SCHEMA, "explained_by": pl.String()})

Generate = Callable[[Sequence[Asked]], dict[Asked, str]]


def with_explanations(
    results: pl.DataFrame, first: pl.Series, second: pl.Series, generate: Generate | None = None
) -> pl.DataFrame:
    """`first` and `second` are the rows' sentences. A rejected row gets nulls.

    With `generate`, its texts take the place of grounded ones, and `explained_by` says where.
    """
    from parasure.explain.grounded import doubts, explain

    explained = cache(explain)  # for repeated pairs
    reasons = results["reason"].to_list()
    labels = (None if why else p for p, why in zip(results["prediction"], reasons, strict=True))
    asked: list[Any] = list(zip(first, second, labels, strict=True))
    generated = generate([each for each in asked if each[2]]) if generate else {}
    texts: list[str | None] = []
    spans: list[dict[str, object]] = []
    rows = results.select("status", "prediction", "prediction_set", "truncated").iter_rows()
    for number, (one, other, row) in enumerate(zip(first, second, rows, strict=True)):
        status, prediction = row[:2]
        if status == "rejected":
            texts.append(None)
            continue
        if unread := reasons[number]:
            texts.append(f"No label can be ruled out, because {unread}.")
            continue
        text, evidence = explained(one, other, prediction)
        texts.append(generated.get(asked[number], text) + doubts(*row))
        spans += ({"number": number, **each} for each in evidence)
    # polars is slow to build lists of structs from Python's, and quick to group.
    flat = pl.DataFrame(spans, {"number": pl.get_index_type(), **EVIDENCE.to_schema()})
    grouped = flat.group_by("number").agg(evidence=pl.struct(*EVIDENCE.to_schema()))
    table = pl.DataFrame({"explanation": texts}, {"explanation": pl.String}).with_row_index(
        "number"
    )
    table = table.join(grouped, "number", "left", maintain_order="left")
    evidence_or_none = pl.when(pl.col("explanation").is_not_null()).then(
        pl.col("evidence").fill_null(pl.lit([], pl.List(EVIDENCE)))
    )
    table = table.select("explanation", evidence=evidence_or_none)
    if generate:
        by = [each[2] and (GENERATED if each in generated else GROUNDED) for each in asked]
        table = table.with_columns(explained_by=pl.Series(by, dtype=pl.String))
    return results.hstack(table)
