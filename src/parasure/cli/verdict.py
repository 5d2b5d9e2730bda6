"""One pair's result, for a person to read."""

from typing import Any

from parasure.common.errors import DataError
from parasure.conformal.significance import Significance, spelt
from parasure.runtime.manifest import Manifest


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
        f"{'label':<16}{'probability':>11}{'p-value':>10}",
    ]
    for label in sorted(manifest.labels, key=lambda label: -result[f"prob_{label}"]):
        lines.append(f"{label:<16}{result[f'prob_{label}']:>11.3f}{result[f'p_{label}']:>10.3f}")
    lines.append("")
    if result["truncated"]:
        lines.append(f"The model saw only {manifest.max_length} tokens of this pair.")
    like = f"pairs like the calibration pairs (corpus: {manifest.calibrated_on})"
    if cross:
        lines.append(f"Cross-conformal sets guarantee twice the significance, for {like}.")
    else:
        lines.append(f"The error rate holds for {like}.")
    return "\n".join(lines)
