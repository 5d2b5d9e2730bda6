"""The few lines that end a run, and what a reader of its figures must be told."""

from collections.abc import Mapping
from typing import Any

from parasure.common.labels import LABELS


def summarise(metrics: Mapping[str, Any]) -> str:
    lines = [f"Corpus: {metrics['corpus']}. Verifiers: {', '.join(metrics['verifiers'])}."]
    results: dict[str, Any] = {task: metrics[task] for task in LABELS if task in metrics}
    if "fast" in metrics.get("spt", ()):
        results["spt --fast"] = metrics["spt"]["fast"]
    for name, result in results.items():
        conformal = result["conformal"]
        own, redraws = result["corpus_rows"], conformal["redraws"]
        f1 = f"macro F1 {result['macro_f1']:.3f}"
        if own["rows"] != result["rows"]:
            f1 += f" ({own['macro_f1']:.3f} on the corpus's own rows)"
        lines.append(
            f"models/{name}: {f1}. At significance {conformal['significance']}, over redraws: "
            f"worst class error {max(redraws['class_error'].values()):.3f}, "
            f"mean set size {redraws['N']:.2f}."
        )
    return "\n".join(lines)


def notices(provenance: Mapping[str, Any]) -> list[str]:
    found = []
    if (rule := provenance["split"]["rule"]) != "groups":
        found.append(
            f"Under split.rule: {rule}, test pairs are not drawn like calibration pairs, so the "
            "error on the test split is NOT guaranteed. Redraws mix the two, and can't show that."
        )
    if notice := provenance["corpus"]["notice"]:
        found.append(notice)
    return found
