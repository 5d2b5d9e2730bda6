"""The rows of a scored file that are most worth a look, kept in bounded memory."""

from collections.abc import Sequence
from itertools import chain, zip_longest
from typing import Any

import polars as pl

from parasure.explain.grounded import explain
from parasure.scoring.scored_files import ScoredFile
from parasure.tables.pairs import texts_in
from parasure.tables.values import as_text
from parasure.text.changes import Pieces, pieces

_LONGEST_SHOWN = 1000  # characters
_ID_COLUMNS = ("id", "id1", "id2", "pair_id")


class Shortlist:
    """The `most` rows that are most worth a look.

    Each reason for a look keeps its own ranking. The rankings take turns, so none fills the list.
    """

    def __init__(self, scored: ScoredFile, texts: tuple[str, str], most: int) -> None:
        self._scored = scored
        self._texts = texts
        self._most = most
        self._reasons = _reasons(scored.labels)
        self._kept: dict[str, list[dict[str, Any]]] = {why: [] for why in self._reasons}

    def add(self, table: pl.DataFrame) -> None:
        """Consider one more table of scored rows."""
        results = pl.DataFrame({c.name: c for c in table if c.name in self._scored.result_schema})
        for why, urgency in self._reasons.items():
            kept = self._kept[why]
            ranked = (
                results.with_row_index("at").with_columns(urgency=urgency).drop_nulls("urgency")
            )
            if kept and len(kept) == self._most:
                ranked = ranked.filter(pl.col("urgency") > kept[-1]["urgency"])
            best = ranked.sort("urgency", descending=True, maintain_order=True).head(self._most)
            kept += self._with_texts(best, table[best["at"]], why)
            kept[:] = sorted(kept, key=lambda row: -row["urgency"])[: self._most]

    def rows(self) -> list[dict[str, Any]]:
        """Return the chosen rows, each with a `note` and its `sentences` split for highlighting."""
        distinct: dict[int, dict[str, Any]] = {}
        for row in filter(None, chain.from_iterable(zip_longest(*self._kept.values()))):
            distinct.setdefault(row["row"], row)
        return list(map(_explained, list(distinct.values())[: self._most]))

    def _with_texts(
        self, best: pl.DataFrame, table: pl.DataFrame, why: str
    ) -> list[dict[str, Any]]:
        sentences = zip(*(texts_in(table, name).fill_null("") for name in self._texts), strict=True)
        ids = {c.name: as_text(c).str.head(80) for c in table if c.name.lower() in _ID_COLUMNS}
        return [
            row
            | {"why": why, "pair": pair, "ids": [(n, c[index]) for n, c in ids.items() if c[index]]}
            for index, (row, pair) in enumerate(zip(best.to_dicts(), sentences, strict=True))
        ]


def _reasons(labels: Sequence[str]) -> dict[str, pl.Expr]:
    """Map each reason for a look to a row's urgency, which is null if the reason doesn't apply."""
    probabilities = pl.concat_list(pl.col(f"prob_{label}") for label in labels)
    top_two = probabilities.list.sort(descending=True).list.head(2)
    margin = top_two.list.first() - top_two.list.last()
    is_unsure = pl.col("status").is_in(["ambiguous", "outlier"])
    reasons: dict[str, pl.Expr] = {
        "Unlike the calibration pairs": pl.when(status="outlier").then(-pl.col("credibility")),
        "A close call": pl.when(is_unsure).then(-margin),
        "Too long to be read whole": pl.when("truncated").then(0.0),
        "Unreadable to the model": pl.when(is_unsure, pl.col("reason").is_not_null()).then(0.0),
        "Rejected": pl.when(status="rejected").then(0.0),
        "The least typical of its label": pl.when(status="decided").then(-pl.col("credibility")),
    }
    if "contradiction" not in labels:
        return reasons
    sure = pl.when(prediction="contradiction").then("prob_contradiction")
    return {"A likely contradiction": sure, **reasons}


def _explained(row: dict[str, Any]) -> dict[str, Any]:
    first, second = row["pair"]
    note = row.get("explanation")
    evidence: Any = row.get("evidence")
    if row["reason"]:
        note, evidence = row["reason"], []
    elif evidence is None:
        note, evidence = explain(first, second, row["prediction"])
    differing = [span for span in evidence if span["kind"] != "shared"]
    sentences = [
        _pieces(text, [span for span in differing if span["sentence"] == side])
        for side, text in enumerate(row["pair"], 1)
    ]
    return row | {"note": _clipped(note or ""), "sentences": sentences}


def _pieces(text: str, evidence: list[dict[str, Any]]) -> Pieces:
    return pieces(_clipped(text), [(span["start"], span["end"]) for span in evidence])


def _clipped(text: str) -> str:
    return text if len(text) <= _LONGEST_SHOWN else text[:_LONGEST_SHOWN] + "…"
