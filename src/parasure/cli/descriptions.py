"""The results of `compare` and `evaluate`, for a person to read."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import typer

from parasure.common.console import printable
from parasure.conformal.groups import GROUP_CAVEAT
from parasure.conformal.predictors import is_cross
from parasure.conformal.significance import Significance, format_significance
from parasure.runtime.bundle import Bundle
from parasure.text.changes import Change, Pieces, pieces

if TYPE_CHECKING:
    from parasure.reports.comparison import DocumentComparison

_COLOURS = {"contradiction": "yellow", "removed": "red", "added": "green"}
_SIDES = {"first": "the first text", "second": "the second text", "both": "each text"}
_NOTES: dict[str | None, list[str]] = {
    "generated": ["(A model wrote this, and may be wrong about which sentence says what.)"],
    "grounded": ["(The generated text failed its checks, so this is the grounded one.)"],
}


def describe_pair(
    result: dict[str, Any], bundle: Bundle, significance: Significance, is_long: bool
) -> str:
    """Lay out one scored pair: its prediction, its explanation and each label's figures."""
    manifest = bundle.manifest
    lines = [
        *_answer(result, significance),
        *(_explanation(result) if "explanation" in result else ()),
        f"{'label':<16}{'probability':>11}{'p-value':>10}",
    ]
    for label in sorted(manifest.labels, key=lambda label: -result[f"prob_{label}"]):
        lines.append(f"{label:<16}{result[f'prob_{label}']:>11.3f}{result[f'p_{label}']:>10.3f}")
    return "\n".join([*lines, "", *_small_print(result, bundle, is_long)])


def describe_comparison(
    comparison: "DocumentComparison", bundle: Bundle, significance: Significance, is_long: bool
) -> str:
    """Lay out the changes between two documents, the gravest first, each with its place."""
    from parasure.explain.passages import count_changes

    result = comparison.result
    counts = count_changes([Change.of(record) for record in result["changes"]])
    lines = _answer(result, significance)
    for number, change in enumerate(comparison.changes, 1):
        lines.append(typer.style(f"{number}. {change.title}", _COLOURS[change.kind], bold=True))
        for sign, side, quote in zip("-+", comparison.sides, change.quotes, strict=True):
            if quote:
                heading = f", under “{quote.heading}”" if quote.heading else ""
                place = printable(f"{side.document.name}, {quote.place}{heading}")
                lines += [f"   {place}", f"   {sign} {_highlighted(quote.pieces)}"]
        lines.append("")
    doubt = " The prediction set leaves more possible." * bool(result["possible_changes"])
    return "\n".join([*lines, f"Found {counts}.{doubt}", *_small_print(result, bundle, is_long)])


def _answer(result: dict[str, Any], significance: Significance) -> list[str]:
    return [
        f"{result['prediction']} ({result['status']})",
        f"Prediction set at significance {format_significance(significance)}: "
        + (", ".join(result["prediction_set"]) or "empty"),
        *([f"Says more: {_SIDES[result['more_detail']]}"] if result.get("more_detail") else ()),
        "",
    ]


def _small_print(result: dict[str, Any], bundle: Bundle, is_long: bool) -> Iterator[str]:
    if result["reason"]:
        yield f"The set has every label, because {result['reason']}."
    if result["truncated"]:
        part = "some sentences" if is_long else "this pair"
        yield f"The model saw only {bundle.manifest.max_length} tokens of {part}."
    yield f"Model: {printable(bundle.name)}. {promise(bundle, is_long)}"


def promise(bundle: Bundle, is_long: bool) -> str:
    """Say what the error rate covers, for a pair of passages or a short pair."""
    if is_long and not bundle.knows_passages:
        return "It has no calibration for passages, and claims no error rate for them."
    if is_long:
        return (
            "The error rate is for the prediction set, and not for each change. It holds on "
            "passages like those that the model was calibrated on."
        )
    like = f"pairs like the calibration pairs (corpus: {bundle.manifest.calibrated_on})"
    if is_cross(bundle.record.predictor):
        return f"Cross-conformal sets guarantee twice the significance, for {like}."
    if bundle.record.groups:
        return GROUP_CAVEAT
    return f"The error rate holds for {like}."


def _explanation(result: dict[str, Any]) -> list[str]:
    differing = [span for span in result["evidence"] if span["kind"] != "shared"]
    highlighted = []
    for side in (1, 2):
        spans = [(span["start"], span["end"]) for span in differing if span["sentence"] == side]
        highlighted.append(f"{side}: {_highlighted(pieces(result[f'sentence{side}'], spans))}")
    return [
        *highlighted,
        "",
        result["explanation"],
        *_NOTES.get(result.get("explained_by"), ()),
        "",
    ]


def _highlighted(runs: Pieces) -> str:
    """Put the evidence in brackets, and on a terminal also in colour."""
    safe = (("".join(printable(char) or " " for char in run), is_in) for run, is_in in runs)
    return "".join(
        typer.style(f"[{run}]", "yellow", bold=True) if is_in else run for run, is_in in safe
    )


def describe_figures(figures: dict[str, Any]) -> str:
    """Lay out what `parasure evaluate` measured as a table, with a verdict below it."""
    intervals, baseline, classes = (
        figures["intervals"],
        figures["majority_baseline"],
        figures["classes"],
    )
    lines = [
        f"{figures['rows']:,} pairs, with 95% intervals. Model: {printable(figures['model'])}. "
        f"Back end: {figures['backend']}."
    ]
    for key, name in (("accuracy", "Accuracy"), ("macro_f1", "Macro F1")):
        estimate = _estimate(figures[key], intervals[key])
        lines.append(f"{name} {estimate}; the majority baseline has {baseline[key]:.3f}.")
    width = max(10, *map(len, classes)) + 1
    lines += ["", f"{'label':<{width}}    rows     F1  significance  {'error':<24}set size"]
    for label, part in [*classes.items(), ("all rows", figures)]:
        f1 = f"{figures['f1'][label]:.3f}" if part is not figures else ""
        error = _estimate(part["error"], part["error_interval"])
        lines.append(
            f"{label:<{width}}{part['rows']:>8,}{f1:>7}{part.get('significance', ''):>14}  "
            f"{error:<24}{part['set_size']:>8.2f}"
        )
    sizes = (f"{n:,} of {size}" for size, n in enumerate(figures["set_sizes"]) if n)
    lines += ["", f"Sets by their number of labels: {', '.join(sizes)}.", _verdict(figures)]
    if figures["predicts_one_label"] and len(classes) > 1:
        lines.append("The model gives every pair one label, so it is no better than the baseline.")
    return "\n".join(lines)


def _verdict(figures: dict[str, Any]) -> str:
    judged = {**figures["classes"], "all rows together": figures}
    limits = {name: part for name, part in judged.items() if part["noise_limit"] is not None}
    if over := [name for name, part in limits.items() if part["error"] > part["noise_limit"]]:
        slack = " Cross-conformal sets may err twice as often." * is_cross(figures["predictor"])
        return (
            f"The error is ABOVE the significance, by more than chance, for: {', '.join(over)}."
            f"{slack} Give other labelled rows of this kind to `parasure calibrate`."
        )
    if figures["noise_limit"] is None:
        return "No class's error is above its significance by more than chance."
    return (
        "The error over all rows is not above the significance by more than chance. "
        f"With {figures['predictor']} calibration, no class's own error is bounded."
    )


def _estimate(value: float, interval: dict[str, float]) -> str:
    return f"{value:.3f} ({interval['low']:.3f} to {interval['high']:.3f})"
