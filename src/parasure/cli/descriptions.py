"""The results of `compare` and `evaluate`, for a person to read."""

from itertools import groupby
from typing import Any

import typer

from parasure.common.console import printable
from parasure.common.errors import DataError
from parasure.conformal.predictors import is_cross
from parasure.conformal.significance import Significance, spelt
from parasure.runtime.manifest import Manifest

_NOTES: dict[str | None, list[str]] = {
    "generated": ["(A model wrote this, and may be wrong about which sentence says what.)"],
    "grounded": ["(The generated text failed its checks, so this is the grounded one.)"],
}


def describe_pair(
    result: dict[str, Any], manifest: Manifest, significance: Significance, cross: bool = False
) -> str:
    if result["status"] == "rejected":
        raise DataError(f"There is {result['reason']}. Give two sentences.")
    lines = [
        f"{result['prediction']} ({result['status']})",
        f"Prediction set at significance {spelt(significance)}: "
        + (", ".join(result["prediction_set"]) or "empty"),
        "",
        *(_explanation(result) if "explanation" in result else ()),
        f"{'label':<16}{'probability':>11}{'p-value':>10}",
    ]
    for label in sorted(manifest.labels, key=lambda label: -result[f"prob_{label}"]):
        lines.append(f"{label:<16}{result[f'prob_{label}']:>11.3f}{result[f'p_{label}']:>10.3f}")
    lines.append("")
    if result["reason"]:
        lines.append(f"The set has every label, because {result['reason']}.")
    if result["truncated"]:
        lines.append(f"The model saw only {manifest.max_length} tokens of this pair.")
    like = f"pairs like the calibration pairs (corpus: {manifest.calibrated_on})"
    if cross:
        lines.append(f"Cross-conformal sets guarantee twice the significance, for {like}.")
    else:
        lines.append(f"The error rate holds for {like}.")
    return "\n".join(lines)


def _explanation(result: dict[str, Any]) -> list[str]:
    differing = [each for each in result["evidence"] if each["kind"] != "shared"]
    marked = (
        f"{side}: "
        + _marked(result[f"sentence{side}"], [e for e in differing if e["sentence"] == side])
        for side in (1, 2)
    )
    return [*marked, "", result["explanation"], *_NOTES.get(result.get("explained_by"), ()), ""]


def _marked(text: str, evidence: list[dict[str, Any]]) -> str:
    """In brackets, and on a terminal also in colour."""
    inside = {place for each in evidence for place in range(each["start"], each["end"])}
    pieces = []
    for is_inside, places in groupby(range(len(text)), inside.__contains__):
        piece = "".join(printable(text[place]) or " " for place in places)
        pieces.append(typer.style(f"[{piece}]", fg="yellow", bold=True) if is_inside else piece)
    return "".join(pieces)


def describe_figures(found: dict[str, Any]) -> str:
    intervals, baseline, classes = found["intervals"], found["majority_baseline"], found["classes"]
    lines = [f"{found['rows']:,} pairs, with 95% intervals. Back end: {found['backend']}."]
    for key, name in (("accuracy", "Accuracy"), ("macro_f1", "Macro F1")):
        estimate = _estimate(found[key], intervals[key])
        lines.append(f"{name} {estimate}; the majority baseline has {baseline[key]:.3f}.")
    width = max(10, *map(len, classes)) + 1
    lines += ["", f"{'label':<{width}}    rows     F1  significance  {'error':<24}set size"]
    for label, own in [*classes.items(), ("all rows", found)]:
        f1 = f"{found['f1'][label]:.3f}" if own is not found else ""
        error = _estimate(own["error"], own["error_interval"])
        lines.append(
            f"{label:<{width}}{own['rows']:>8,}{f1:>7}{own.get('significance', ''):>14}  "
            f"{error:<24}{own['set_size']:>8.2f}"
        )
    sizes = (f"{n:,} of {size}" for size, n in enumerate(found["set_sizes"]) if n)
    lines += ["", f"Sets by their number of labels: {', '.join(sizes)}.", _verdict(found)]
    if found["predicts_one_label"] and len(classes) > 1:
        lines.append("The model gives every pair one label, so it is no better than the baseline.")
    return "\n".join(lines)


def _verdict(found: dict[str, Any]) -> str:
    judged = {**found["classes"], "all rows together": found}
    limits = {name: own for name, own in judged.items() if own["noise_limit"] is not None}
    if over := [name for name, own in limits.items() if own["error"] > own["noise_limit"]]:
        slack = " Cross-conformal sets may err twice as often." * is_cross(found["predictor"])
        return (
            f"The error is ABOVE the significance, by more than chance, for: {', '.join(over)}."
            f"{slack} Give other labelled rows of this kind to `parasure calibrate`."
        )
    if found["noise_limit"] is None:
        return "No class's error is above its significance by more than chance."
    return (
        "The error over all rows is not above the significance by more than chance. "
        f"With {found['predictor']} calibration, no class's own error is bounded."
    )


def _estimate(value: float, interval: dict[str, float]) -> str:
    return f"{value:.3f} ({interval['low']:.3f} to {interval['high']:.3f})"
