"""The columns that scoring adds to a table. docs/scoring.md says what each means."""

from collections.abc import Sequence

import polars as pl

from parasure.common.labels import IMPRECISE

STATUSES = ("decided", "ambiguous", "outlier", "rejected")
# What may follow the results of mined pairs: why a pair awaits review, and that `select` chose it.
MINED_SCHEMA = pl.Schema({"doubt": pl.String(), "selected": pl.Boolean()})

EVIDENCE = pl.Struct(
    {"sentence": pl.Int64, "start": pl.Int64, "end": pl.Int64, "kind": pl.String, "text": pl.String}
)
CHANGE = pl.Struct(
    {
        "kind": pl.String,
        **{"text1": pl.String, "start1": pl.Int64, "end1": pl.Int64},
        **{"text2": pl.String, "start2": pl.Int64, "end2": pl.Int64},
    }
)
EXPLANATION_SCHEMA = pl.Schema(
    {
        **{"explanation": pl.String(), "evidence": pl.List(EVIDENCE)},
        **{"changes": pl.List(CHANGE), "possible_changes": pl.List(CHANGE)},
    }
)
GENERATED_SCHEMA = pl.Schema({**EXPLANATION_SCHEMA, "explained_by": pl.String()})


def result_schema(labels: Sequence[str]) -> pl.Schema:
    """Return the columns that scoring adds for a model with these labels."""
    has_imprecise = IMPRECISE in labels
    return pl.Schema(
        {
            "row": pl.Int64(),
            "prediction": pl.String(),
            **{f"prob_{label}": pl.Float64() for label in labels},
            **{f"p_{label}": pl.Float64() for label in labels},
            "prediction_set": pl.List(pl.String()),
            "forced_prediction": pl.String(),
            "confidence": pl.Float64(),
            "credibility": pl.Float64(),
            "status": pl.String(),
            "reason": pl.String(),
            "truncated": pl.Boolean(),
            **({"more_detail": pl.String()} if has_imprecise else {}),
        }
    )


def is_result_column(name: str) -> bool:
    """Tell whether scoring, explaining or mining adds a column of this name."""
    is_named = name in (*result_schema([IMPRECISE]), *GENERATED_SCHEMA, *MINED_SCHEMA)
    return is_named or name.startswith(("p_", "prob_"))
