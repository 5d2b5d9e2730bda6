"""The result of `compare`, for a program, a terminal and a notebook."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import polars as pl

from parasure.common.console import printable
from parasure.conformal.groups import GROUP_CAVEAT
from parasure.conformal.predictors import is_cross
from parasure.conformal.significance import Significance, format_significance
from parasure.runtime.bundle import Bundle
from parasure.tables.documents.document import Document
from parasure.text.changes import Change, Pieces, pieces

if TYPE_CHECKING:
    from parasure.reports.placed_changes import DocumentComparison

Style = Callable[[str, str], str]  # puts a text into a colour

_COLOURS = {"contradiction": "yellow", "removed": "red", "added": "green"}
_SIDES = {"first": "the first text", "second": "the second text", "both": "each text"}
_NOTES: dict[str | None, list[str]] = {
    "generated": ["(A model wrote this, and may be wrong about which sentence says what.)"],
    "grounded": ["(The generated text failed its checks, so this is the grounded one.)"],
}


@dataclass(frozen=True, repr=False)
class Comparison:
    """How two texts relate. It prints as `parasure compare` does, and has a notebook view.

    Attributes:
        row: The result row, with the columns of docs/scoring.md.
    """

    row: dict[str, Any]
    _documents: Sequence[Document]
    _bundle: Bundle
    _significance: Significance
    _is_long: bool
    _has_file: bool

    @property
    def prediction(self) -> str:
        """The most probable label."""
        return str(self.row["prediction"])

    @property
    def prediction_set(self) -> list[str]:
        """The labels that can't be ruled out at the significance."""
        return list(self.row["prediction_set"])

    @property
    def status(self) -> str:
        """`decided`, `ambiguous` or `outlier`."""
        return str(self.row["status"])

    @property
    def explanation(self) -> str | None:
        """Why the texts relate in this way, or None without `explain`."""
        return self.row.get("explanation")

    @property
    def labels(self) -> pl.DataFrame:
        """Each label's probability and p-value, the likeliest first."""
        rows = [
            (n, self.row[f"prob_{n}"], self.row[f"p_{n}"]) for n in self._bundle.manifest.labels
        ]
        rows.sort(key=lambda row: -row[1])
        return pl.DataFrame(rows, ["label", "probability", "p_value"], orient="row")

    @property
    def changes(self) -> list[dict[str, Any]]:
        """What changed in meaning, the gravest first, each with its texts and their places."""
        return list(self.to_dict().get("changes", []))

    def to_dict(self) -> dict[str, Any]:
        """Return the result row, with each change's places and the model's name."""
        row = self.placed.record() if "changes" in self.row else self.row
        return row | {"model": self._bundle.name}

    @cached_property
    def placed(self) -> "DocumentComparison":
        """The changes with their places in the two documents."""
        from parasure.reports.placed_changes import DocumentComparison  # a short pair needs none

        return DocumentComparison(self._documents, self.row, self._bundle.manifest.max_length)

    @property
    def promise(self) -> str:
        """What the error rate covers."""
        bundle = self._bundle
        if self._is_long and not bundle.knows_passages:
            return "It has no calibration for passages, and claims no error rate for them."
        if self._is_long:
            return (
                "The error rate is for the prediction set, and not for each change. It holds on "
                "passages like those that the model was calibrated on."
            )
        like = f"pairs like the calibration pairs (corpus: {bundle.manifest.calibrated_on})"
        if is_cross(bundle.record.predictor):
            return f"Cross-conformal sets guarantee twice the significance, for {like}."
        return GROUP_CAVEAT if bundle.record.groups else f"The error rate holds for {like}."

    def describe(self, style: Style = lambda text, _: text) -> str:
        """Lay out the answer, and then the changes between documents or each label's figures."""
        body = self._listed_changes(style) if self._lists_changes else self._figures(style)
        return "\n".join([*self._answer(), "", *body, *self._small_print()])

    def __repr__(self) -> str:
        return self.describe()

    def _repr_html_(self) -> str:
        from parasure.reports.html import render

        is_pair = "explanation" in self.row and not self._lists_changes
        return render(
            "comparison_cell.html",
            answer=self._answer(),
            sides=self._evidence() if is_pair else [],
            explanation=self._explained() if "explanation" in self.row else [],
            changes=self.placed.changes if self._lists_changes else [],
            labels=[] if self._lists_changes else self.labels.rows(),
            small_print=self._small_print(),
        )

    @property
    def _lists_changes(self) -> bool:
        return "changes" in self.row and (self._is_long or self._has_file)

    def _answer(self) -> list[str]:
        side = self.row.get("more_detail")
        return [
            f"{self.prediction} ({self.status})",
            f"Prediction set at significance {format_significance(self._significance)}: "
            + (", ".join(self.prediction_set) or "empty"),
            *([f"Says more: {_SIDES[side]}"] if side else ()),
        ]

    def _figures(self, style: Style) -> Iterator[str]:
        if "explanation" in self.row:
            for number, runs in enumerate(self._evidence(), 1):
                yield f"{number}: {_highlighted(runs, style)}"
            yield from ("", *self._explained(), "")
        yield f"{'label':<16}{'probability':>11}{'p-value':>10}"
        for label, probability, p_value in self.labels.rows():
            yield f"{label:<16}{probability:>11.3f}{p_value:>10.3f}"
        yield ""

    def _listed_changes(self, style: Style) -> Iterator[str]:
        from parasure.explain.passages import count_changes

        for number, change in enumerate(self.placed.changes, 1):
            yield style(f"{number}. {change.title}", _COLOURS[change.kind])
            for sign, document, quote in zip("-+", self._documents, change.quotes, strict=True):
                if quote:
                    heading = f", under “{quote.heading}”" if quote.heading else ""
                    yield "   " + printable(f"{document.name}, {quote.place}{heading}")
                    yield f"   {sign} {_highlighted(quote.pieces, style)}"
            yield ""
        counts = count_changes([Change.of(record) for record in self.row["changes"]])
        doubt = " The prediction set leaves more possible." * bool(self.row["possible_changes"])
        yield f"Found {counts}.{doubt}"

    def _evidence(self) -> list[Pieces]:
        """Cut each text into runs, which say whether they are where the two differ."""
        differing = [span for span in self.row["evidence"] if span["kind"] != "shared"]
        return [
            pieces(text.text, [(s["start"], s["end"]) for s in differing if s["sentence"] == side])
            for side, text in enumerate(self._documents, 1)
        ]

    def _explained(self) -> list[str]:
        return [self.row["explanation"], *_NOTES.get(self.row.get("explained_by"), ())]

    def _small_print(self) -> Iterator[str]:
        if self.row["reason"]:
            yield f"The set has every label, because {self.row['reason']}."
        if self.row["truncated"]:
            part = "some sentences" if self._is_long else "this pair"
            yield f"The model saw only {self._bundle.manifest.max_length} tokens of {part}."
        yield f"Model: {printable(self._bundle.name)}. {self.promise}"


def _highlighted(runs: Pieces, style: Style) -> str:
    """Put the evidence in brackets, and in colour."""
    safe = (("".join(printable(char) or " " for char in run), is_in) for run, is_in in runs)
    return "".join(style(f"[{run}]", "yellow") if is_in else run for run, is_in in safe)
