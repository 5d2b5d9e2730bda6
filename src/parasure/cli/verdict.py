"""One pair's result, for a person to read."""

from itertools import groupby
from typing import Any

import typer

from parasure.common.console import printable
from parasure.common.errors import DataError
from parasure.conformal.significance import Significance, spelt
from parasure.runtime.manifest import Manifest

_NOTES: dict[str | None, list[str]] = {
    "generated": ["(A model wrote this, and may be wrong about which sentence says what.)"],
    "grounded": ["(The generated text failed its checks, so this is the grounded one.)"],
}


def describe(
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
