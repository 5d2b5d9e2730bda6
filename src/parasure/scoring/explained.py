"""The `explanation` and `evidence` columns."""

from functools import cache

import polars as pl

EVIDENCE = pl.Struct(
    {"sentence": pl.Int64, "start": pl.Int64, "end": pl.Int64, "kind": pl.String, "text": pl.String}
)
EXPLANATION_SCHEMA = pl.Schema({"explanation": pl.String(), "evidence": pl.List(EVIDENCE)})


def with_explanations(results: pl.DataFrame, first: pl.Series, second: pl.Series) -> pl.DataFrame:
    """`first` and `second` are the rows' sentences. A rejected row gets nulls."""
    from parasure.explain.grounded import doubts, explain

    explained = cache(explain)  # for repeated pairs
    texts: list[str | None] = []
    spans: list[dict[str, object]] = []
    rows = results.select("status", "prediction", "prediction_set", "truncated").iter_rows()
    for number, (one, other, row) in enumerate(zip(first, second, rows, strict=True)):
        status, prediction = row[:2]
        if status == "rejected":
            texts.append(None)
            continue
        text, evidence = explained(one, other, prediction)
        texts.append(text + doubts(*row))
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
    return results.hstack(table.select("explanation", evidence=evidence_or_none))
